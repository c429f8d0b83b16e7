package report

import (
	_ "embed" // for the layouts
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/template"

	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

var (
	//go:embed formats.tmpl
	layouts string
	//go:embed conditions.tmpl
	conditions string
)

// Format returns the function that prints a report in the named format.
func Format(name string) (func(io.Writer, *Report) error, error) {
	switch name {
	case "json":
		return writeJSON, nil
	case "mail":
		return Sheet(72).writer(name), nil // with room for being quoted
	case "text", "markdown", "benchstat":
		return Terminal.writer(name), nil
	}
	return nil, fmt.Errorf("unknown format %q: choose text, mail, markdown, json or benchstat", name)
}

func writeJSON(w io.Writer, r *Report) error {
	enc := json.NewEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(r)
}

func (s Sheet) writer(layout string) func(io.Writer, *Report) error {
	t := parse(layouts, template.FuncMap{
		"wrap": s.Wrap, "heading": s.heading, "legend": s.legend, "table": s.table, "command": s.command,
		"escape": escape, "word": word,
	})
	return func(w io.Writer, r *Report) error { return t.ExecuteTemplate(w, layout, r) }
}

func parse(text string, functions template.FuncMap) *template.Template {
	return template.Must(template.New("").Funcs(functions).Parse(strings.ReplaceAll(text, "\r", "")))
}

// Conditions says where and how the report was measured, in a few paragraphs.
func (r *Report) Conditions() ([]string, error) {
	var text strings.Builder
	err := parse(conditions, template.FuncMap{
		"join": strings.Join, "minRounds": func() int { return stats.MinRounds },
		"level": func(reached float64) string { return Percent(min(reached, stats.Confidence)) },
	}).Execute(&text, r)
	unfolded := strings.NewReplacer("\n\n", "\n", "\n", " ").Replace(strings.TrimSpace(text.String()))
	return strings.FieldsFunc(unfolded, func(r rune) bool { return r == '\n' }), err
}

// escape keeps text from being read as Markdown.
var escape = strings.NewReplacer(
	`\`, `\\`, "|", `\|`, "*", `\*`, "_", `\_`, "`", "\\`", "~", `\~`, "[", `\[`, "#", `\#`,
	"<", "&lt;", "&", "&amp;", "\n", " ",
).Replace

// word makes a name fit for one part of a benchmark's name.
func word(name string) string {
	return strings.Join(strings.Fields(strings.ReplaceAll(name, "/", " ")), "_")
}
