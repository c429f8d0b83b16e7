package sniff

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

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
