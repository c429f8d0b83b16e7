package psql

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/tamsim/tamsim/slot"
)

// The aligned format. A plus sign marks a cell that goes on in the next line.
//
//	 id | note
//	----+-------
//	  1 | two  +
//	    | lines

var numberTypes = []slot.Type{slot.Int2, slot.Int4, slot.Int8, slot.Float4, slot.Float8, slot.Numeric}

func (r *result) appendAligned(text []byte, names []string, withHeader bool) []byte {
	for _, cells := range append(r.held, names) {
		r.measure(cells)
	}
	if withHeader {
		rules := make([]string, len(r.widths))
		for i, w := range r.widths {
			rules[i] = strings.Repeat("-", w)
		}
		text = fmt.Appendf(r.appendRow(text, names, true), "-%s-\n", strings.Join(rules, "-+-"))
	}
	for _, cells := range r.held {
		text = r.appendRow(text, cells, false)
	}
	return text
}

// measure makes the cells printable, and the columns wide enough for them.
func (r *result) measure(cells []string) {
	for i := range cells {
		cells[i] = printable(cells[i])
		for line := range strings.SplitSeq(cells[i], "\n") {
			r.widths[i] = max(r.widths[i], displayWidth(line))
		}
	}
}

// appendRow appends the lines of one row, using up its cells.
func (r *result) appendRow(text []byte, cells []string, header bool) []byte {
	for unfinished := len(cells) > 0; unfinished; text = append(text, '\n') {
		unfinished = false
		for i := range cells {
			line, rest, goesOn := strings.Cut(cells[i], "\n")
			cells[i], unfinished = rest, unfinished || goesOn
			before, after := r.padding(i, line, header)
			text = append(append(text, strings.Repeat(" ", 1+before)...), line...)
			last := i == len(cells)-1
			if goesOn {
				text = append(append(text, strings.Repeat(" ", after)...), '+')
			} else if header || !last {
				text = append(text, strings.Repeat(" ", after+1)...)
			}
			if !last {
				text = append(text, '|')
			}
		}
	}
	return text
}

// padding centres a name, and puts a number on the right and text on the left.
func (r *result) padding(column int, line string, header bool) (before, after int) {
	spare := r.widths[column] - displayWidth(line)
	switch {
	case header:
		before = spare / 2
	case slices.Contains(numberTypes, r.columns[column].Type.Base()):
		before = spare
	}
	return before, spare - before
}

// printable expands tabs and spells out the other control characters, so that
// data cannot break the table or command the terminal. Newlines stay.
func printable(cell string) string {
	if !strings.ContainsFunc(cell, unicode.IsControl) {
		return cell
	}
	var b strings.Builder
	column := 0
	for _, c := range cell {
		shown := string(c)
		switch {
		case c == '\n':
			column = -1
		case c == '\t':
			shown = strings.Repeat(" ", 8-column%8)
		case c == '\r':
			shown = `\r`
		case unicode.IsControl(c) && c < utf8.RuneSelf:
			shown = fmt.Sprintf(`\x%02X`, c)
		case unicode.IsControl(c):
			shown = fmt.Sprintf(`\u%04X`, c)
		}
		b.WriteString(shown)
		column += displayWidth(shown)
	}
	return b.String()
}

// displayWidth returns the number of terminal cells that s takes.
func displayWidth(s string) int {
	n := 0
	for _, c := range s {
		if c < utf8.RuneSelf {
			n++
		} else if kind := width.LookupRune(c).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n += 2
		} else if !unicode.In(c, unicode.Mn, unicode.Me, unicode.Cf) {
			n++
		}
	}
	return n
}
