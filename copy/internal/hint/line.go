package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// The rules here are about how the line is cut into fields.

func (s *Scene) strayQuote() string {
	unclosed := s.QuoteLine > 0 && (s.is(scan.ErrOpenQuote) || s.Err.Code == pgerr.ProgramLimitExceeded)
	quote, line, at := string(s.Quote), s.QuoteLine, s.quoteInMidField()
	switch {
	case !s.CSV || !unclosed && at < 0:
		return ""
	case !unclosed:
		line = max(1, s.Err.Line-int64(strings.Count(s.Line[at:], "\n")))
	}
	if s.Escape == s.Quote && matches(`\\"[^,;\t|"\r\n]`, firstLine(s.Line)) {
		return fmt.Sprintf(`Line %d has a backslash before a quote. If that is how the file writes quotes, use ESCAPE '\'.`, line)
	}
	return fmt.Sprintf("A quote opened on line %d and took in what follows. If it is meant as text, put its whole field in quotes and double it (%s), or use tamsim load.",
		line, quote+quote)
}

// quoteInMidField returns the place of a quote that opens in the middle of a
// field and so hides a delimiter or a line end, or -1.
func (s *Scene) quoteInMidField() int {
	// One line with the right number of fields has no quote to blame.
	if s.Escape != s.Quote || firstLine(s.Line) == s.Line && len(s.fields(s.Line)) == len(s.Columns) {
		return -1
	}
	at := 0
	parts := strings.Split(s.Line, string(s.Quote))
	for i := 0; i+1 < len(parts); i += 2 {
		before, inside := strings.TrimRight(parts[i], " "), parts[i+1]
		at += len(parts[i])
		midField := before != "" && !strings.ContainsAny(before[len(before)-1:], ",;\t|"+string(s.Delimiter))
		if midField && strings.ContainsAny(inside, "\r\n"+string(s.Delimiter)) {
			return at
		}
		at += len(inside) + 2
	}
	return -1
}

func (s *Scene) notARow() string {
	switch {
	case !s.Whole || s.Head == "":
	case s.CSV && s.Line == `\.`:
		return `In CSV, \. is data and does not end the input as it does in a dump. Remove the line.`
	case s.Line == "\x1a":
		return "The file ends in a Ctrl-Z, as old DOS files do. Remove it, or use tamsim load."
	case strings.Trim(s.Line, " ") == "":
		return fmt.Sprintf("Line %d is blank, and COPY reads even a blank last line as a row. Remove it, or use tamsim load.", s.Err.Line)
	}
	return ""
}

// quotedRow knows what a spreadsheet saves when it has read each line into one cell.
func (s *Scene) quotedRow() string {
	quote := cmp.Or(s.Quote, '"')
	inner, opened := strings.CutPrefix(s.Line, string(quote))
	inner, closed := strings.CutSuffix(inner, string(quote))
	doubled := string([]byte{quote, quote})
	if !s.Whole || len(s.Columns) < 2 || !opened || !closed || strings.IndexByte(strings.ReplaceAll(inner, doubled, ""), quote) >= 0 {
		return ""
	}
	for _, d := range []byte{s.Delimiter, ',', ';'} {
		if fields := split(strings.ReplaceAll(inner, doubled, string(quote)), d, quote); s.loads(fields) || len(fields) == len(s.Columns) && s.namesIn(fields) {
			return "The whole row is inside one pair of quotes, which makes it a single field. Remove that pair and undouble the quotes within it, or export the file again with a cell for each value."
		}
	}
	return ""
}

// delimiterOption returns what to add to a list of options to get a delimiter.
func delimiterOption(delimiter byte, csv bool) string {
	switch {
	case csv && delimiter == ',':
		return ""
	case delimiter == '\t':
		return `, DELIMITER E'\t'`
	}
	return fmt.Sprintf(", DELIMITER '%c'", delimiter)
}

func (s *Scene) otherDelimiter() string {
	if !s.Whole || len(s.Columns) < 2 {
		return ""
	}
	if csv := split(s.Line, s.Delimiter, '"'); !s.CSV && strings.Contains(s.Line, `"`) && s.loads(csv) && !s.loads(s.fields(s.Line)) {
		return "The file has quoted fields, which the text format does not know. Use FORMAT csv" + delimiterOption(s.Delimiter, true) + "."
	}
	names := map[byte]string{',': "commas", ';': "semicolons", '\t': "tabs", '|': "bars"}
	for _, d := range []byte{'\t', ';', '|', ','} {
		// The first line must agree, or this one merely has such a value in it.
		first := firstLine(s.Head)
		if d == s.Delimiter || len(split(s.Line, d, '"')) != len(s.Columns) || strings.IndexByte(first, d) < 0 || len(s.fields(first)) == len(s.Columns) && s.Err.Line > 1 {
			continue
		}
		if len(s.fields(s.Line)) == len(s.Columns) && strings.IndexByte(s.Value, d) < 0 {
			continue
		}
		if s.CSV {
			return fmt.Sprintf("The fields are separated by %s. Use %s.", names[d], delimiterOption(d, false)[len(", "):])
		}
		return fmt.Sprintf("The file seems to be CSV, separated by %s, but is being read in the text format. Use FORMAT csv%s.", names[d], delimiterOption(d, true))
	}
	return ""
}

func (s *Scene) columnNamed(name string) int {
	return slices.IndexFunc(s.Columns, func(c slot.Column) bool { return strings.EqualFold(c.Name, strings.TrimSpace(name)) })
}

// namesIn reports whether most of the fields are names of columns.
func (s *Scene) namesIn(fields []string) bool {
	names := slices.DeleteFunc(slices.Clone(fields), func(f string) bool { return s.columnNamed(f) < 0 })
	return 2*len(names) > len(fields)
}

// wordsForValues reports whether there are several columns that are not text,
// and each has been given a word.
func (s *Scene) wordsForValues(fields []string) bool {
	typed := slices.DeleteFunc(slices.Clone(s.Columns), func(c slot.Column) bool { return isText(c.Type) })
	return len(typed) > 1 && slices.EqualFunc(fields, s.Columns, func(f string, c slot.Column) bool {
		return isText(c.Type) || !accepts(c.Type, f) && matches(`^\pL`, f)
	})
}

func (s *Scene) header() string {
	if !s.Whole || s.is(scan.ErrHeaderName) || s.is(scan.ErrHeaderFields) {
		return ""
	}
	fields := s.fields(s.Line)
	switch {
	case s.Err.Line == 1 && !s.Header && (s.namesIn(fields) || s.wordsForValues(fields) && s.loads(s.fields(s.nextLine()))):
		return "The first line is a header. Add the option HEADER."
	case s.Err.Line > 1 && s.namesIn(fields) && len(fields) > 1:
		return fmt.Sprintf("Line %d is a header, but HEADER skips only the first line. Remove what is not data, or use tamsim load.", s.Err.Line)
	case s.Err.Line <= 2 && len(fields) < len(s.Columns) && s.namesIn(s.fields(s.nextLine())):
		return "The file has a title above its header. Remove the title, or use tamsim load."
	}
	return s.headerInOtherOrder(fields)
}

func (s *Scene) headerInOtherOrder(fields []string) string {
	names := s.fields(firstLine(strings.TrimPrefix(s.Head, BOM)))
	if !s.Header || len(names) != len(fields) || len(names) != len(s.Columns) {
		return ""
	}
	reordered := make([]string, len(fields))
	for i, name := range names {
		at := s.columnNamed(name)
		if at < 0 {
			return ""
		}
		reordered[at], names[i] = fields[i], s.Columns[at].Name
	}
	if slices.Equal(reordered, fields) || !s.loads(reordered) {
		return ""
	}
	return fmt.Sprintf("The header has the columns in another order, and COPY goes by position. List them after the table's name: (%s).", strings.Join(names, ", "))
}

func (s *Scene) extraField() string {
	fields := s.fields(s.Line)
	switch {
	case !s.is(scan.ErrExtraField) || len(fields) <= len(s.Columns):
		return ""
	case strings.Join(fields[len(s.Columns):], "") == "":
		return "The line ends in a delimiter, which starts one more field. Remove it, or use tamsim load."
	case len(fields) > len(s.Columns)+1:
		return ""
	}
	joined := func(i int, with string) []string {
		return slices.Concat(fields[:i], []string{fields[i] + with + fields[i+1]}, fields[i+2:])
	}
	for i, c := range s.Columns {
		if s.Delimiter == ',' && isFractional(c.Type) && matches(`^-?\d+,\d+$`, joined(i, ",")[i]) && s.loads(joined(i, ".")) {
			return fmt.Sprintf("If %s is one number, its comma splits it in two. Write it with a decimal point, and without a mark between thousands.", joined(i, ",")[i])
		}
	}
	for i, c := range s.Columns {
		// Any two fields fit a text column; there must be a sign that they are one.
		if isText(c.Type) && (strings.HasPrefix(fields[i+1], " ") || !s.loads(fields[:len(s.Columns)])) && s.loads(joined(i, " ")) {
			cure := map[bool]string{true: "Put the value in quotes.", false: "Put a backslash before it."}[s.CSV]
			return fmt.Sprintf("The value for column %q seems to contain the delimiter. %s", c.Name, cure)
		}
	}
	return ""
}

func (s *Scene) missingField() string {
	if !s.is(scan.ErrMissingField) {
		return ""
	}
	if next := s.nextLine(); next != "" && s.loads(s.fields(s.Line+" "+next)) && len(s.fields(next)) > 1 && !s.loads(s.fields(next)) {
		cure := map[bool]string{true: "Put the value in quotes.", false: `Write the break as \n.`}[s.CSV]
		return "The row seems to go on in the next line, so a value contains a line break. " + cure
	}
	if s.Delimiter == '\t' && s.Err.Line > 1 && len(s.fields(s.Line)) == len(s.Columns)-1 {
		return "If the last field is empty, the tab before it is still needed, and editors trim such tabs. Put it back, or use tamsim load --pad."
	}
	return ""
}
