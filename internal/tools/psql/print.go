package psql

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/slot"
)

// heldBytes is how much of a result is held back, to size its columns and to
// print nothing if it fails. A longer one is printed in pieces of this size, as
// with psql's FETCH_COUNT.
const heldBytes = 8 << 20

// printer prints the results of one query.
type printer struct {
	Options
	out io.Writer

	result  *result // nil unless the statement returns rows
	copying bool    // the statement's output is its data
}

// result is the rows of one statement.
type result struct {
	columns []slot.Column
	widths  []int
	held    [][]string
	size    int // of held
	rows    int
	headed  bool
}

func (p *printer) begin(columns []slot.Column) error {
	p.result = &result{columns: columns, widths: make([]int, len(columns))}
	return nil
}

func (p *printer) row(fields [][]byte) error {
	const overhead = 32 // of a string or a slice
	r, cells := p.result, make([]string, len(fields))
	for i, f := range fields {
		cells[i] = string(f)
		r.size += len(f) + overhead
	}
	r.held, r.size, r.rows = append(r.held, cells), r.size+overhead, r.rows+1
	if r.size < heldBytes {
		return nil
	}
	_, err := p.out.Write(p.takeHeld())
	return err
}

func (p *printer) copyOut(tamsim.CopyInfo) (io.Writer, error) {
	p.copying = true
	return p.out, nil
}

func (p *printer) done(r tamsim.Result) error {
	var text []byte
	if p.result != nil {
		text = p.appendFooter(p.takeHeld())
	}
	rowsSayAll := p.result != nil && !strings.HasPrefix(r.Tag, "INSERT")
	if !p.Quiet && !p.copying && !rowsSayAll && r.Tag != "" {
		text = fmt.Appendln(text, r.Tag)
	}
	p.result, p.copying = nil, false
	_, err := p.out.Write(text)
	return err
}

// takeHeld returns the rows held so far, the first time under the header.
func (p *printer) takeHeld() (text []byte) {
	r := p.result
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	withHeader := !r.headed && !p.TuplesOnly
	if len(names) == 0 {
		r.held = nil // rows without columns are only counted
	}
	if p.Unaligned {
		if withHeader {
			r.held = slices.Insert(r.held, 0, names)
		}
		for _, cells := range r.held {
			text = append(append(text, strings.Join(cells, p.Separator)...), '\n')
		}
	} else {
		text = r.appendAligned(text, names, withHeader)
	}
	r.held, r.size, r.headed = nil, 0, true
	return text
}

func (p *printer) appendFooter(text []byte) []byte {
	switch {
	case p.TuplesOnly:
	case p.result.rows == 1:
		text = append(text, "(1 row)\n"...)
	default:
		text = fmt.Appendf(text, "(%d rows)\n", p.result.rows)
	}
	if !p.Unaligned {
		text = append(text, '\n')
	}
	return text
}

// The aligned format. A plus sign marks a cell that goes on in the next line.
//
//	 id | note
//	----+-------
//	  1 | two  +
//	    | lines

var numberTypes = []slot.Type{slot.Int2, slot.Int4, slot.Int8, slot.Float4, slot.Float8, slot.Numeric}

// appendAligned makes the cells printable and the columns wide enough, and appends them.
func (r *result) appendAligned(text []byte, names []string, withHeader bool) []byte {
	for _, cells := range append(r.held, names) {
		for i := range cells {
			cells[i] = printable(cells[i])
			for line := range strings.SplitSeq(cells[i], "\n") {
				r.widths[i] = max(r.widths[i], displayWidth(line))
			}
		}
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
