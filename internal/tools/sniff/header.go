package sniff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

// maxTitleRows is how far down a header is looked for.
const maxTitleRows = 50

// layout is what the lower half of the top rows, which is surely data, looks like.
type layout struct {
	*sample
	typed []bool // for each field: most of its cells are numbers, dates or the like
	full  int    // the most cells that a row of the usual width fills
}

func newLayout(s *sample) layout {
	l, data := layout{sample: s, typed: make([]bool, s.width)}, s.rows[len(s.rows)/2:]
	for i := range l.typed {
		l.typed[i] = 2*count(data, func(r row) bool { return isValue(r.cell(i)) }) > count(data, func(r row) bool { return isWord(r.cell(i)) })
	}
	for _, r := range s.rows {
		if len(r.cells) == s.width {
			l.full = max(l.full, r.filled())
		}
	}
	return l
}

func (l layout) allText() bool { return !slices.Contains(l.typed, true) }

// isWord reports whether a cell could be a name.
func isWord(cell string) bool { return cell != "" && !isValue(cell) && !isNullWord([]byte(cell)) }

// spans reports whether r is wide enough to be part of the table. A header may
// leave its first cell empty, above the rows' numbers.
func (l layout) spans(r row) bool {
	return 2*r.filled() > l.full || l.width == 2 && r.cell(0) == "" && r.cell(1) != ""
}

// aboveValues counts r's words and values in the fields where the data has values.
func (l layout) aboveValues(r row) (words, values int) {
	for j, typed := range l.typed {
		if c := r.cell(j); typed && isWord(c) {
			words++
		} else if typed && isValue(c) {
			values++
		}
	}
	return words, values
}

func (l layout) next(i int) row { return l.rows[min(i+1, len(l.rows)-1)] }

// setOff reports whether a blank line comes before row i.
func (l layout) setOff(i int) bool { return i > 0 && l.rows[i].line > l.rows[i-1].lastLine+1 }

// looksLikeHeader judges row i by how it differs from the data.
func (l layout) looksLikeHeader(i int) bool {
	r, next := l.rows[i], l.next(i)
	if !l.spans(r) {
		return false
	}
	if l.allText() {
		return !l.sharesCells(i) && !slices.ContainsFunc(r.cells, func(c string) bool { return len(c) > sql.MaxNameBytes })
	}
	words, values := l.aboveValues(r)
	aboveRowNumbers := r.cell(0) == "" && values == 0 && (next.cell(0) == "0" || next.cell(0) == "1")
	return words > values || aboveRowNumbers || listsYears(r) && !listsYears(next)
}

// sharesCells reports whether a later row, other than a repeat of it, has one
// of row i's cells in the same place.
func (l layout) sharesCells(i int) bool {
	return slices.ContainsFunc(l.rows[i+1:], func(other row) bool {
		for j, c := range l.rows[i].cells {
			if c != "" && c == other.cell(j) {
				return !slices.Equal(other.cells, l.rows[i].cells)
			}
		}
		return false
	})
}

// listsYears reports whether r is like "country, 2015, 2020".
func listsYears(r row) bool {
	years := slices.DeleteFunc(slices.Clone(r.cells), func(c string) bool { return !isValue(c) })
	return len(years) > 1 && !isValue(r.cells[0]) && slices.IsSorted(years) &&
		!slices.ContainsFunc(years, func(c string) bool { return len(c) != 4 || c < "1900" || c > "2100" })
}

// isRemark reports whether row i is written as a remark, such as "Printed:,today"
// or "Stock, by item", and not as the table's rows are.
func (l layout) isRemark(i int) bool {
	r := l.rows[i]
	return strings.HasSuffix(r.cells[0], ":") || r.spaced && !l.rows[len(l.rows)-1].spaced ||
		len(r.cells[0]) > 1 && r.cells[0][0] == '#' && len(r.cells) != l.width
}

// mayBeRow reports whether row i, above the header, could be data. Where every
// column is text, the header itself is a guess, so a title must be plain.
func (l layout) mayBeRow(i, header int) bool {
	r := l.rows[i]
	words, values := l.aboveValues(r)
	switch {
	case l.isRemark(i), len(r.cells) == 1 && l.width > 1:
		return false
	case l.allText():
		return r.filled() > 1 || !l.setOff(header)
	}
	narrowBlock := l.setOff(header) && r.filled() < l.full && values == 0 && r.cells[0] != l.rows[header].cells[0]
	return words == 0 && r.filled() > 1 && !narrowBlock
}

// outranks reports whether row i is a likelier header than an earlier one: it is
// fuller, or follows a blank line. Among words alone it must be both.
func (l layout) outranks(i, earlier int) bool {
	more := l.rows[i].filled() - l.rows[earlier].filled()
	if l.allText() {
		return more > 0 && l.setOff(i)
	}
	return more > 0 || more == 0 && l.setOff(i)
}

// findHeader returns the index of the header, or -1. The search ends where the
// data has begun.
func (l layout) findHeader() int {
	best := -1
	for i, r := range l.rows[:min(len(l.rows), maxTitleRows)] {
		switch header := l.looksLikeHeader(i); {
		case l.isRemark(i) && i+1 < len(l.rows):
		case header && (best < 0 || l.outranks(i, best)):
			best = i
		case l.spans(r) && (best >= 0 || l.isData(i)):
			return best
		}
	}
	return best
}

// isData reports whether row i and the next are both like the rows below. One alone
// may be a title, such as "Year,2024".
func (l layout) isData(i int) bool {
	words, _ := l.aboveValues(l.rows[i])
	soon := slices.IndexFunc(l.rows[i:min(len(l.rows), i+5)], func(r row) bool { w, v := l.aboveValues(r); return w > 0 && v == 0 })
	return l.allText() || words == 0 && (soon < 0 || !l.setOff(i+soon) && len(l.rows[i].cells) >= l.width)
}

// findNames returns the index of the first row that mostly holds names of the
// target's columns, or -1.
func (f *File) findNames(l layout) int {
	if f.options.Target == nil {
		return -1
	}
	match := columnMatcher(f.options.Target)
	return slices.IndexFunc(l.rows[:min(len(l.rows), maxTitleRows)], func(r row) bool {
		return l.spans(r) && 2*count(r.cells, func(c string) bool { return match(c) >= 0 }) >= r.filled()
	})
}

// locateTable returns the index of the table's first row, and whether that is a
// header. What it skips above a header cannot be a row, and without a header it
// skips only words that stand where the data has values.
func (f *File) locateTable(l layout) (first int, header bool, err error) {
	o, at := &f.options, f.findNames(l)
	// For an existing table, a first row of words is not a header by default.
	if at < 0 && (o.Target == nil || o.Columns != nil || !l.allText()) {
		at = l.findHeader()
	}
	if o.Header != nil && !*o.Header {
		at = -1
	}
	if at < 0 && l.typed[0] && l.width > 1 {
		first = slices.IndexFunc(l.rows, func(r row) bool { return len(r.cells) > 1 || !isWord(r.cells[0]) })
	}
	for first < at && !l.mayBeRow(first, at) {
		first++
	}
	if o.Skip != nil {
		first = 0
	}
	switch {
	case o.Header != nil:
		return first, *o.Header, nil
	case first < at && o.Skip == nil && !o.Pad:
		return 0, false, atLine(l.rows[first].line, pgerr.New(pgerr.BadCopyFileFormat, "%s could be a row, but line %d looks like the header", l.rows[first].excerpt(), l.rows[at].line).
			WithHint("If the table starts with that header, use --skip %d. If it starts here, use --skip %d, with --pad for short rows.", l.rows[at].line-1, l.rows[first].line-1))
	}
	return first, first == at, nil
}

// isRule reports whether r is the line of dashes under a header in Markdown.
func (l layout) isRule(r row) bool {
	return l.delimiter == '|' && !slices.ContainsFunc(r.cells, func(c string) bool { return c != "" && (len(c) < 3 || strings.Trim(c, ":-") != "") })
}

// checkUnderHeader refuses a first row that may be more of the header: one of units,
// such as ",kg,$", or of years.
func (l layout) checkUnderHeader(header int) error {
	r := l.next(header)
	words, values := l.aboveValues(r)
	texts := count(r.cells, isWord) - words
	units := values == 0 && !l.allText() && (texts == 0 || words > 1) && r.filled() > count(r.cells, isBoolean)
	if header+2 >= len(l.rows) || !units && (r.cells[0] != "" || !listsYears(r) || listsYears(l.next(header+1))) {
		return nil
	}
	return atLine(r.line, pgerr.New(pgerr.BadCopyFileFormat, "%s could be a row, or more of the header", r.excerpt()).
		WithHint("If it is a row, use --skip %d. If not, use --skip %d --header=false --columns=%s.",
			l.rows[header].line-1, r.lastLine, shellWord(strings.Join(l.rows[header].cells, ","))))
}

// warnOfGuesses notes what no value can confirm. Neither guess loses a cell.
func (f *File) warnOfGuesses(l layout, first int) {
	warn := func(message, hint string) {
		f.Warnings = append(f.Warnings, pgerr.Notice(pgerr.SeverityWarning, pgerr.Warning, "%s", message).WithHint("%s", hint))
	}
	if l.allText() && f.options.Header == nil && f.findNames(l) != first {
		kind := map[bool]string{true: "the header", false: "a row"}[f.header != nil]
		warn(fmt.Sprintf("every column is text, so it is a guess that line %d is %s", l.rows[first].line, kind),
			"Use --header if it holds names, or --header=false if it does not.")
	}
	for _, c := range []byte("\t;|,#~^ ") {
		lacksIt := func(r row) bool { return strings.IndexByte(r.cells[0], c) < 1 }
		if l.delimiter == none && f.options.Delimiter == "" && !slices.ContainsFunc(l.rows, lacksIt) {
			warn(fmt.Sprint("the file is loaded as one column, though every line has a ", characterName(c)),
				fmt.Sprintf("If that sets fields apart, use --delimiter %s, and take any quotes off whole lines. If not, use --delimiter none.", characterName(c)))
			return
		}
	}
}
