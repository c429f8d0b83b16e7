package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Sheet lays out plain text in so many columns.
type Sheet int

// Terminal leaves the last column free.
const Terminal Sheet = 79

// Wrap folds text after a prefix, and indents later lines as far as the first.
func (s Sheet) Wrap(prefix, text string) string {
	room := int(s) - width(prefix)
	lines := fold(strings.Fields(text), room)
	for i, line := range lines {
		lines[i] = clip(line, room)
	}
	return prefix + strings.Join(lines, "\n"+strings.Repeat(" ", width(prefix)))
}

// fold joins words into lines.
func fold(words []string, room int) (lines []string) {
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && width(lines[last])+1+width(word) <= room {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func width(s string) int { return utf8.RuneCountInString(s) }

func clip(s string, room int) string {
	if width(s) <= room {
		return s
	}
	return string([]rune(s)[:room-1]) + "~"
}

func (s Sheet) heading(text string) string {
	return s.Wrap("", text) + "\n" + strings.Repeat("=", min(width(text), int(s)))
}

var plainWord = regexp.MustCompile(`^[\w./=,:+@-]+$`)

// command returns a command as a shell would take it, so it cuts no argument.
func (s Sheet) command(args []string) string {
	words := slices.Clone(args)
	for i, arg := range args {
		if !plainWord.MatchString(arg) {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(fold(words, int(s)-len(`   \`)), " \\\n  ")
}

// legend returns a paragraph that explains some names, or "" if none needs it.
func (s Sheet) legend(entries []Contender) (text string) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(c Contender) bool { return c.About == "" })
	if len(entries) == 0 {
		return ""
	}
	longest := 0
	for _, c := range entries {
		longest = min(max(longest, width(c.Name)), int(s)/3)
	}
	for _, c := range entries {
		text += s.Wrap(fmt.Sprintf("  %-*s  ", longest, clip(c.Name, longest)), c.About) + "\n"
	}
	return text + "\n"
}

// table returns a table as a paragraph.
func (s Sheet) table(t Table) string {
	var lines []string
	if t.Caption != "" {
		lines = append(lines, s.Wrap("", t.Caption+":"))
	}
	l := s.layOut(t)
	for _, g := range append([]Group{{Rows: l.headings()}}, t.Groups...) {
		if g.Heading != "" {
			lines = append(lines, s.Wrap("", g.Heading))
		}
		for _, row := range g.Rows {
			lines = append(lines, strings.TrimRight(l.padded(row), " "))
		}
	}
	return strings.Join(lines, "\n") + "\n\n"
}

// layout is how a table's columns share a line.
type layout struct {
	columns []Column
	widths  []int
	gap     string
}

// layOut fits a table to the sheet. It gives up, in this order: headings on one
// line, the second space between columns, the ends of long names, and those of the longest cells.
func (s Sheet) layOut(t Table) layout {
	cells := make([]int, len(t.Columns))
	for _, g := range t.Groups {
		for _, row := range g.Rows {
			for i, cell := range row {
				cells[i] = max(cells[i], width(cell))
			}
		}
	}
	l := layout{columns: t.Columns, gap: "  "}
	fits := func() bool { return width(l.padded(make([]string, len(cells)))) <= int(s) }
	for room := int(s); room > 0; room /= 2 {
		l.widths = slices.Clone(cells)
		for i, c := range t.Columns {
			for _, line := range fold(strings.Fields(c.Name), room) {
				l.widths[i] = max(l.widths[i], width(line))
			}
		}
		if fits() {
			return l
		}
	}
	l.gap = " "
	for !fits() && l.widths[0] > int(s)/5 {
		l.widths[0]--
	}
	for !fits() && slices.Max(l.widths) > 6 { // a number is never cut
		l.widths[slices.Index(l.widths, slices.Max(l.widths))]--
	}
	return l
}

// headings folds each heading to its column, and aligns them at the bottom.
func (l layout) headings() (rows [][]string) {
	for i, c := range l.columns {
		folded := fold(strings.Fields(c.Name), l.widths[i])
		for len(rows) < len(folded) {
			rows = slices.Insert(rows, 0, make([]string, len(l.columns)))
		}
		for j, part := range folded {
			rows[len(rows)-len(folded)+j][i] = part
		}
	}
	return rows
}

func (l layout) padded(row []string) string {
	cells := make([]string, len(row))
	for i, cell := range row {
		pad := l.widths[i]
		if !l.columns[i].Number {
			pad = -pad
		}
		cells[i] = fmt.Sprintf("%*s", pad, clip(cell, l.widths[i]))
	}
	return "  " + strings.Join(cells, l.gap)
}
