package sniff

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

const (
	sampleBytes = 1 << 20 // Detect judges by so much of a file
	topRows     = 200     // the header is looked for among so many
)

// row is a record at the top of the file that is not blank.
type row struct {
	line, lastLine int64
	cells          []string // without surrounding spaces
	padded         int      // how many had some
	quoted         bool     // every cell is
	spaced         bool     // each delimiter has a space after it
}

func newRow(s *splitter, line int64) row {
	r := row{line: line, lastLine: s.line, quoted: true, spaced: len(s.fields) > 1}
	for i, f := range s.fields {
		cell := strings.TrimSpace(string(f.text))
		if len(cell) < len(f.text) && !f.quoted {
			r.padded++
		}
		r.quoted = r.quoted && f.quoted
		r.spaced = r.spaced && (i == 0 || f.quoted || len(f.text) == 0 || f.text[0] == ' ')
		r.cells = append(r.cells, cell)
	}
	r.spaced = r.spaced && r.padded > 0
	return r
}

func (r row) filled() int {
	return count(r.cells, func(cell string) bool { return cell != "" })
}

func (r row) cell(i int) string {
	if i < len(r.cells) {
		return r.cells[i]
	}
	return ""
}

func count[T any](all []T, matches func(T) bool) (n int) {
	for _, one := range all {
		if matches(one) {
			n++
		}
	}
	return n
}

// sample is the file up to the limit, as one dialect reads it.
type sample struct {
	dialect
	rows      []row    // the top ones
	cells     []string // of those
	lastValue []int64  // for each field, the last line on which it has a value
	badQuotes int
	cutQuotes int64   // a line on which the delimiter cuts a quoted field, or 0
	width     int     // the commonest number of fields above one, or 1
	fit       float64 // the share of rows that have it
}

func (f *File) takeSample(d dialect) (*sample, error) {
	s, err := newSplitter(&f.source, d, f.skip, false)
	out := &sample{dialect: d}
	for err == nil && (s.consumed() < f.limit || len(out.rows) < 3) && !f.pastEnd(s) {
		line := s.line + 1
		err = s.next()
		if _, bad := errors.AsType[quoteError](err); bad {
			out.badQuotes++
			err = s.skipLine()
			if out.badQuotes == topRows { // each may cost a search to the end of the file
				break
			}
		}
		if err == nil && !s.blank() {
			out.add(s, line)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	out.measure()
	return out, nil
}

func (s *sample) add(record *splitter, line int64) {
	for i, f := range record.fields {
		if i == len(s.lastValue) {
			s.lastValue = append(s.lastValue, 0)
		}
		if len(bytes.TrimSpace(f.text)) > 0 {
			s.lastValue[i] = line
		}
	}
	if len(s.rows) < topRows {
		r := newRow(record, line)
		s.rows, s.cells = append(s.rows, r), append(s.cells, r.cells...)
		if s.cutQuotes == 0 && record.cutsQuotes() {
			s.cutQuotes = line
		}
	}
}

// isEmpty reports whether a field has no value below a line.
func (s *sample) isEmpty(field int, line int64) bool {
	return field >= len(s.lastValue) || s.lastValue[field] <= line
}

// measure sets width and fit. A delimiter does not fit at all if, from its
// first use on, most rows do without it.
func (s *sample) measure() {
	s.width = 1
	counts, split := map[int]int{}, 0
	for _, r := range s.rows {
		if n := len(r.cells); n > 1 {
			split++
			counts[n]++
			if counts[n] > counts[s.width] {
				s.width = n
			}
		}
	}
	first := slices.IndexFunc(s.rows, func(r row) bool { return len(r.cells) > 1 })
	if first == 0 && 2*split >= len(s.rows) || first > 0 && split > 1 && 2*split > len(s.rows)-first {
		s.fit = float64(counts[s.width]) / float64(len(s.rows)+s.badQuotes)
	}
}

// commasAreData reports whether the rows under a one-word first row may be one
// column: of "Smith, John", or of numbers such as 1,5.
func (s *sample) commasAreData() bool {
	if s.delimiter != ',' || len(s.rows) < 2 || len(s.rows[0].cells) > 1 || s.rows[1].line > s.rows[0].lastLine+1 {
		return false
	}
	prose := !slices.ContainsFunc(s.rows, func(r row) bool {
		return len(r.cells) > 1 && (!r.spaced || slices.ContainsFunc(r.cells, isValue))
	})
	return prose || !slices.ContainsFunc(s.rows[1:], func(r row) bool { return !isNumber(strings.Join(r.cells, ",")) })
}

// beats compares two delimiters. The wrong one spoils numbers, which tells
// 1,a;b,3 from a;1,5.
func (s *sample) beats(other *sample) bool {
	numbers := func(cells []string) float64 { return float64(count(cells, isNumber)) / float64(len(cells)) }
	return s.fit > other.fit || s.fit == other.fit && numbers(s.cells) > numbers(other.cells)
}

// singleQuoted reports whether most words are wrapped in single quotes.
func (s *sample) singleQuoted() bool {
	wrapped := count(s.cells, func(c string) bool { return len(c) > 1 && c[0] == '\'' && c[len(c)-1] == '\'' })
	return wrapped > 0 && 2*wrapped > count(s.cells, isWord)
}

// detectDialect returns the sample that reads best. Of delimiters that do
// equally well, the comma comes last: it is the one that data is full of.
func (f *File) detectDialect() (best *sample, err error) {
	if delimiter, given := character(f.options.Delimiter); given {
		return f.detectQuoting(delimiter)
	}
	candidates, err := f.delimiters()
	if err != nil {
		return nil, err
	}
	var objection error // stands unless another delimiter fits
	for _, delimiter := range candidates {
		s, err := f.detectQuoting(delimiter)
		switch {
		case err != nil && pgerr.From(err).Code == pgerr.TooManyColumns:
			objection = err
		case err != nil:
			return nil, err
		case s.fit == 0:
		case s.cutQuotes > 0:
			objection = unknownDelimiter(s.cutQuotes, "a %s stands between quotes that do not start a field", delimiter)
		case s.commasAreData():
			if isValue(s.rows[1].cells[0]) && !slices.ContainsFunc(s.rows[1:], func(r row) bool { return len(r.cells) != s.width }) {
				objection = unknownDelimiter(s.rows[1].line, "the %s in each row could be part of one number", delimiter)
			}
		case best == nil || s.beats(best):
			best = s
		}
	}
	switch {
	case best != nil:
		return best, nil
	case objection != nil:
		return nil, objection
	}
	return f.detectQuoting(none)
}

func unknownDelimiter(line int64, format string, candidate byte) error {
	return atLine(line, pgerr.New(pgerr.BadCopyFileFormat, format, characterName(candidate)).
		WithHint("Name the delimiter, as in --delimiter %s, or --delimiter none for one column.", characterName(candidate)))
}

// delimiters returns those that the file's start has. If its last line is very
// long and full of one, then only those in that line are worth trying: any other
// would read millions of fields as one.
func (f *File) delimiters() ([]byte, error) {
	head, err := f.source.head(f.source.text, sampleBytes)
	all := []byte{'\t', ';', '|', ','}
	last := head[strings.LastIndexAny(head, "\r\n")+1:]
	if slices.ContainsFunc(all, func(c byte) bool { return strings.Count(last, string(c)) >= sampleBytes/4 }) {
		head = last
	}
	return slices.DeleteFunc(all, func(c byte) bool { return strings.IndexByte(head, c) < 0 }), err
}

func (f *File) detectQuoting(delimiter byte) (*sample, error) {
	quote, _ := character(cmp.Or(f.options.Quote, `"`))
	escape, escapeGiven := character(f.options.Escape)
	s, err := f.takeSample(dialect{delimiter, quote, cmp.Or(escape, quote)})
	var other dialect
	switch {
	case err != nil:
		return nil, err
	case s.badQuotes > 0 && !escapeGiven:
		other = dialect{delimiter, quote, '\\'}
	case f.options.Quote == "" && s.singleQuoted():
		other = dialect{delimiter, '\'', cmp.Or(escape, '\'')}
	default:
		return s, nil
	}
	if alternative, err := f.takeSample(other); err != nil || alternative.badQuotes == 0 {
		return alternative, err
	}
	return s, nil
}
