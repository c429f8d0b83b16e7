package sniff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

const maxColumns = 1600

func tooManyColumns(line int64) error {
	return atLine(line, pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxColumns).
		WithHint("If the line does not have so many fields, use --delimiter."))
}

// planColumns decides which fields are columns. The rows start with the header,
// if there is one. A field with neither a name nor a value, as a delimiter at
// the end of each line makes, is not a column.
func (f *File) planColumns(s *sample, rows []row) error {
	o := &f.options
	names := make([]string, s.width)
	if f.header != nil {
		names = f.header
	}
	if len(names) > maxColumns+1 {
		return tooManyColumns(rows[0].line)
	}
	wanted := len(o.Columns)
	if wanted == 0 && o.Target != nil && f.header == nil {
		wanted = o.Target.Len()
	}
	f.fields = make([]*column, len(names))
	for i, name := range names {
		empty := name == "" && s.isEmpty(i, f.skip)
		if empty && wanted != len(names) && (f.header != nil || i == len(names)-1) {
			continue
		}
		f.fields[i] = &column{name: name}
		f.columns = append(f.columns, f.fields[i])
		f.minFields = i + 1
	}
	// The rows may end in a delimiter that the header lacks, but then all must.
	if data := rows[1:]; len(data) > 0 && s.isEmpty(len(names), f.skip) && !slices.ContainsFunc(data, func(r row) bool { return len(r.cells) != len(names)+1 }) {
		f.fields = append(f.fields, nil)
		f.minFields = len(f.fields)
	}
	if wanted > 0 && wanted != len(f.columns) {
		return atLine(rows[0].line, pgerr.New(pgerr.BadCopyFileFormat, "the file has %d columns, not %d", len(f.columns), wanted).
			WithHint("List them in the file's order with --columns a,b,c; a - leaves one out. Or check --delimiter and --header."))
	}
	for i, name := range o.Columns {
		f.columns[i].name, f.columns[i].ignored = name, name == "-"
	}
	f.columns = slices.DeleteFunc(f.columns, func(c *column) bool { return c.ignored })
	if len(f.columns) == 0 {
		return pgerr.New(pgerr.BadCopyFileFormat, "no column is left to load")
	}
	if o.Target != nil {
		return f.matchTarget()
	}
	f.makeNames()
	return f.applyTypes()
}

// makeNames keeps each name as it is, if a table can have it.
func (f *File) makeNames() {
	taken := map[string]bool{}
	for i, c := range f.columns {
		printable := strings.Join(strings.FieldsFunc(strings.ToValidUTF8(c.name, "?"), unicode.IsControl), " ")
		base := cmp.Or(printable, fmt.Sprint("column", i+1))
		name := sql.TruncateName(base)
		for n := 2; taken[name] || sql.IsSystemColumn(name); n++ {
			suffix := fmt.Sprint("_", n)
			name = strings.ToValidUTF8(base[:min(len(base), sql.MaxNameBytes-len(suffix))], "") + suffix
		}
		if name != c.name && c.name != "" {
			f.note("name", "", "%s becomes %q", excerpt(c.name), name)
		}
		c.name, taken[name] = name, true
	}
}

func (f *File) applyTypes() error {
	named := make([]slot.Column, len(f.columns))
	for i, c := range f.columns {
		named[i].Name = c.name
	}
	desc := slot.NewDesc(named...)
	match := columnMatcher(desc)
	for _, name := range slices.Sorted(maps.Keys(f.options.Types)) {
		i := match(name)
		if i < 0 {
			return pgerr.New(pgerr.UndefinedColumn, "--type names a column %q that the file does not have", name).
				WithDetail("Its columns are %s.", listNames(desc))
		}
		f.columns[i].given = f.options.Types[name]
	}
	return nil
}

// matchTarget gives each column the name and the type of one in the table: by
// name if it has one, else by position.
func (f *File) matchTarget() error {
	target, used := f.options.Target, map[int]bool{}
	match := columnMatcher(target)
	for i, c := range f.columns {
		if f.header != nil || f.options.Columns != nil {
			i = match(c.name)
		}
		if i < 0 || used[i] {
			e := pgerr.New(pgerr.UndefinedColumn, "the table has no column for the file's %s", excerpt(c.name))
			if used[i] {
				e = pgerr.New(pgerr.DuplicateColumn, "the file has two columns for %q", target.Column(i).Name)
			}
			return e.WithDetail("The table's columns are %s.", listNames(target)).
				WithHint("Use --columns=%s, where each - leaves a column out or stands for a name to fill in. For a new table, use --table.", f.matchedNames(match))
		}
		c.name, c.given, used[i] = target.Column(i).Name, target.Column(i).Type, true
	}
	for i, c := range target.Columns() {
		if !used[i] {
			f.note("missing", "", "column %q is not in the file, and gets its default", c.Name)
		}
	}
	return nil
}

// matchedNames returns a value for --columns that keeps what matches the target.
func (f *File) matchedNames(match func(name string) int) string {
	var names []string
	for _, c := range f.fields {
		if c == nil {
			continue
		}
		name := "-"
		if i := match(c.name); i >= 0 && !slices.Contains(names, f.options.Target.Column(i).Name) {
			name = f.options.Target.Column(i).Name
		}
		names = append(names, name)
	}
	return shellWord(strings.Join(names, ","))
}

// columnMatcher returns a function that finds the column that a name stands for, or
// -1. It compares exactly, then without letter case, then by letters and digits
// alone, and takes the first comparison that singles one out.
func columnMatcher(desc *slot.Desc) func(name string) int {
	folds := []func(string) string{sql.TruncateName, strings.ToLower, lettersAndDigits}
	matches := make([]map[string][]int, len(folds))
	for k, fold := range folds {
		matches[k] = map[string][]int{}
		for i, c := range desc.Columns() {
			matches[k][fold(c.Name)] = append(matches[k][fold(c.Name)], i)
		}
	}
	return func(name string) int {
		for k, fold := range folds {
			if folded := fold(sql.TruncateName(name)); folded != "" && len(matches[k][folded]) == 1 {
				return matches[k][folded][0]
			}
		}
		return -1
	}
}

func lettersAndDigits(s string) string { return strings.Join(words(s), "") }

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

func listNames(desc *slot.Desc) string {
	var names []string
	for _, c := range desc.Columns() {
		names = append(names, fmt.Sprintf("%q", c.Name))
	}
	return strings.Join(names, ", ")
}

// TableName makes a table's name from a file's: "Sales 2024.csv.gz" gives
// sales_2024.
func TableName(base string) string {
	base = strings.TrimSuffix(strings.ToLower(base), ".gz")
	if dot := strings.LastIndexByte(base, '.'); dot > 0 {
		base = base[:dot]
	}
	return cmp.Or(sql.TruncateName(strings.Join(words(base), "_")), "data")
}
