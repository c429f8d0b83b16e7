package sniff

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
	"sort"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// fileFault is the cause of an error that Read returned. It keeps that error as it
// was before COPY added its own context.
type fileFault struct{ err *pgerr.Error }

func (f fileFault) Error() string { return f.err.Error() }

// Read returns the table's rows as UTF-8 CSV, without a header.
func (f *File) Read(p []byte) (int, error) {
	if f.sent == len(f.out) && f.err == nil {
		f.out, f.sent = f.out[:0], 0
		for f.err == nil && len(f.out) < readSize/2 {
			f.err = f.advance(f.splitter)
		}
		if e, ok := errors.AsType[*pgerr.Error](f.err); ok {
			f.err = pgerr.Because(e, fileFault{e})
		}
	}
	n := copy(p, f.out[f.sent:])
	f.sent += n
	if f.sent < len(f.out) {
		return n, nil
	}
	return n, f.err
}

func (f *File) pastEnd(s *splitter) bool {
	return f.options.LastLine > 0 && s.line >= f.options.LastLine
}

// advance outputs a run of clean lines, and the record after them.
func (f *File) advance(s *splitter) error {
	start := len(f.out)
	f.passClean(s)
	f.keepLastRow(f.out[start:])
	if f.pastEnd(s) {
		return io.EOF
	}
	line := s.line + 1
	switch err := s.next(); {
	case errors.Is(err, io.EOF):
		return cmp.Or(f.checkLastRow(), err)
	case err != nil:
		return err
	case s.blank():
		f.blankLines++
	case f.repeatsHeader(s.fields):
		f.repeatedHeaders++
	default:
		start = len(f.out)
		if err := f.rewrite(s.fields, line); err != nil {
			f.out = f.out[:start] // a row is output whole, or not at all
			return err
		}
		f.lines.addRow(line, f.out[start:])
		f.keepLastRow(f.out[start:])
	}
	return nil
}

// repeatsHeader reports whether a record is the header again, as where files
// were joined. In a table of text alone, that could be data.
func (f *File) repeatsHeader(fields []field) bool {
	return slices.EqualFunc(fields, f.header, func(f field, name string) bool { return string(bytes.TrimSpace(f.text)) == name }) &&
		slices.ContainsFunc(f.columns, func(c *column) bool { return c.typ() != slot.Text && isWord(c.name) })
}

// checkWidth refuses a row with another number of fields than the others have. Even
// if only an empty field is extra, a stray delimiter may have shifted the values.
func (f *File) checkWidth(n int, line int64) error {
	if f.options.Pad || f.minFields <= n && n <= len(f.fields) {
		return nil
	}
	e := pgerr.New(pgerr.BadCopyFileFormat, "the table has %d fields, and this row has %d", len(f.fields), n)
	switch {
	case n > len(f.fields):
		e = e.WithHint("A value that contains the delimiter must be in quotes. If the row only ends in empty fields, use --pad.")
	case f.lines.lines == 0:
		e = e.WithHint("If the rest are empty, use --pad. If the table starts below this line, use --skip %d.", line)
	default:
		e = e.WithHint("If the rest are empty, use --pad. If the table ends above this line, use --last-line %d.", line-1)
		return cmp.Or(f.checkLastRow(), atLine(line, e))
	}
	return atLine(line, e)
}

func (f *File) rewrite(fields []field, line int64) error {
	if err := f.checkWidth(len(fields), line); err != nil {
		return err
	}
	for len(fields) < len(f.fields) {
		fields = append(fields, field{})
	}
	for i, field := range fields {
		switch {
		case i < len(f.fields) && f.fields[i] != nil:
			if c := f.fields[i]; !c.ignored {
				if err := f.appendField(c, field, line); err != nil {
					return err
				}
				f.out = append(f.out, f.delimiter)
			}
		case len(bytes.TrimSpace(field.text)) > 0:
			return atLine(line, pgerr.New(pgerr.BadCopyFileFormat, "field %d, %s, belongs to no column", i+1, excerpt(string(field.text))).
				WithHint("A value that contains the delimiter must be in quotes. If the header is wrong, see --skip, --header and --columns."))
		}
	}
	f.out[len(f.out)-1] = '\n'
	return nil
}

func (f *File) appendField(c *column, field field, line int64) (err error) {
	v, isText := field.text, c.typ() == slot.Text
	if !isText || f.trim && !field.quoted {
		v = bytes.TrimSpace(v)
	}
	switch {
	case isText && field.quoted && (len(v) > 0 || f.null != emptyQuotes):
	case len(v) == 0 || string(v) == f.null:
		return nil
	case c.given != 0 && c.typ() == slot.Numeric && string(v) == "nan": // which the type holds
	case !isText && f.options.Null == nil && isNullWord(v):
		c.nulls++
		return nil
	case !isText:
		var clean bool
		f.out, clean = c.appendIfClean(f.out, v)
		if clean {
			return nil
		}
		v, err = f.convert(c, v, line)
		if err != nil {
			return err
		}
	}
	f.out = appendCSV(f.out, v, f.delimiter)
	return nil
}

// convert respells a value. Until the columns are settled, it also widens them.
func (f *File) convert(c *column, v []byte, line int64) ([]byte, error) {
	spelt, ok := c.read(v, line)
	switch {
	case c.settled == 0:
		if !ok && c.given == 0 {
			c.becomeText(&occurrence{line, string(v)})
		}
		return v, nil
	case !ok:
		return nil, c.misfit(v, line, slot.Text)
	case c.inDoubt():
		if err := f.resolveDoubt(c); err != nil {
			return nil, err
		}
	}
	if c.typ() != c.settled || c.mayBeCodes() {
		return nil, c.misfit(v, line, c.loadedAs())
	}
	if c.exact && !holdsExactly(c.given, spelt) {
		return nil, c.at(line, pgerr.New(pgerr.DataException, "the type %s would keep only part of %s", c.given, excerpt(string(v))).
			WithHint("Use --round to store what the type keeps, as COPY does."))
	}
	return spelt, nil
}

func appendCSV(dst, v []byte, delimiter byte) []byte {
	if len(v) > 0 && !slices.ContainsFunc(v, func(c byte) bool { return c == delimiter || c == '"' || c == '\n' || c == '\r' }) {
		return append(dst, v...)
	}
	dst = append(dst, '"')
	for _, c := range v {
		if c == '"' {
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}

// lineMap turns COPY's line numbers into the file's. It notes each place where
// the two drift apart, and forgets those that COPY must be long past.
type lineMap struct {
	lines int64 // as COPY has counted them
	marks []lineMark
}

type lineMark struct{ from, drift int64 }

const maxLineMarks = 1 << 20

// add notes rows that start on consecutive lines of the file, and of which the
// first takes height lines in COPY's count. COPY names a row by its last.
func (m *lineMap) add(line, height, rows int64) {
	if rows == 0 {
		return
	}
	mark := lineMark{m.lines + height, line - m.lines - height}
	if len(m.marks) == maxLineMarks {
		m.marks = slices.Delete(m.marks, 0, maxLineMarks/2)
	}
	if len(m.marks) == 0 || m.marks[len(m.marks)-1].drift != mark.drift {
		m.marks = append(m.marks, mark)
	}
	m.lines += height + rows - 1
}

// addRow notes one rewritten row. Until COPY has seen a line end, the character
// that it counts inside quotes is CR.
func (m *lineMap) addRow(line int64, row []byte) {
	height := countLF(row)
	if m.lines == 0 {
		height = 1 + int64(bytes.Count(row, []byte{'\r'}))
	}
	m.add(line, height, 1)
}

func (m *lineMap) fileLine(line int64) int64 {
	after := sort.Search(len(m.marks), func(i int) bool { return m.marks[i].from > line })
	if after == 0 {
		return line
	}
	return line + m.marks[after-1].drift
}

// totalsLabel matches the start of a spreadsheet's row of totals, which fits the
// columns, and would double every sum.
var totalsLabel = regexp.MustCompile(`(?i)^[\t,;|" ]*(grand |sub)?(total|sum)s?[:" ]*[\t,;|]`)

// keepLastRow keeps the start of the last of some rows of the output.
func (f *File) keepLastRow(rows []byte) {
	if len(rows) > 0 {
		last := rows[bytes.LastIndexByte(rows[:len(rows)-1], '\n')+1:]
		f.lastRow = append(f.lastRow[:0], last[:min(len(last), 64)]...)
	}
}

// checkLastRow refuses a row of totals, unless the user has said where the table ends.
func (f *File) checkLastRow() error {
	hasNumbers := slices.ContainsFunc(f.columns, func(c *column) bool { return slices.Contains(numbers, c.typ()) })
	if f.options.LastLine > 0 || f.lines.lines < 2 || !hasNumbers || !totalsLabel.Match(f.lastRow) {
		return nil
	}
	line := f.lines.fileLine(f.lines.lines)
	return atLine(line, pgerr.New(pgerr.BadCopyFileFormat, "the table seems to end in a row of totals").
		WithHint("Use --last-line %d to leave it out, or --last-line %d if it is data.", line-1, line))
}
