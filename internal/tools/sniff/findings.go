package sniff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/slot"
)

func (f *File) note(topic, flag, format string, args ...any) {
	line := fmt.Sprintf("%-11s%s", topic+":", fmt.Sprintf(format, args...))
	if flag != "" {
		line += " (" + flag + ")"
	}
	f.Findings = append(f.Findings, line)
}

func (r row) excerpt() string { return excerpt(strings.TrimSpace(strings.Join(r.cells, " "))) }

func (f *File) noteTable(titles []row, first row) {
	d := f.dialect
	if f.source.gzip {
		f.note("packing", "", "gzip")
	}
	f.note("delimiter", "--delimiter", "%s", characterName(d.delimiter))
	if d.quote != '"' || d.escape != '"' {
		f.note("quote", "--quote, --escape", "%s, escaped by %s", characterName(d.quote), characterName(d.escape))
	}
	for _, r := range titles {
		f.note("title", "--skip", "line %d, %s", r.line, r.excerpt())
	}
	if f.header != nil {
		f.note("header", "--header=false", "line %d", first.line)
	} else {
		f.note("header", "--header", "none; the data starts on line %d", first.line)
	}
	if f.trim {
		f.note("spaces", "--trim=false", "taken off around values")
	}
	if f.null != "" {
		f.note("NULL", "--null", "%s", f.null)
	}
	if f.options.Null == nil && f.null == `\N` && d.delimiter == '\t' {
		f.note("escapes", "", "other backslashes are kept as text; COPY reads PostgreSQL's own format")
	}
}

// noteColumns reports the styles that mattered, and the types that one value
// spoiled.
func (f *File) noteColumns() {
	users := map[string][]string{}
	for _, c := range f.columns {
		if len(c.ways) == 1 && (c.settled == slot.Numeric || c.doubt != nil || slices.Contains(dates, c.settled)) {
			convention := c.convention(c.ways[0].style)
			users[convention] = append(users[convention], fmt.Sprintf("%q", c.name))
		}
	}
	for _, convention := range slices.Sorted(maps.Keys(users)) {
		topic, flag := "dates", "--date-order"
		if strings.HasPrefix(convention, "decimal") {
			topic, flag = "numbers", "--decimal"
		}
		f.note(topic, flag, "%s in %s", convention, strings.Join(users[convention], ", "))
	}
	for _, c := range f.columns {
		if s := c.spoiler; s != nil {
			f.note("type", "--type", "%q is text, because of %s on line %d", c.name, excerpt(s.value), s.line)
		}
	}
}

// Omissions says, once the file has been read, what was not loaded as written.
func (f *File) Omissions() []string {
	var lines []string
	if f.blankLines > 0 {
		lines = append(lines, fmt.Sprintf("blank rows skipped: %d", f.blankLines))
	}
	if f.repeatedHeaders > 0 {
		lines = append(lines, fmt.Sprintf("repeats of the header skipped: %d", f.repeatedHeaders))
	}
	for _, c := range f.columns {
		if c.nulls > 0 {
			lines = append(lines, fmt.Sprintf("words such as NA read as NULL in %q: %d (--null)", c.name, c.nulls))
		}
	}
	return lines
}
