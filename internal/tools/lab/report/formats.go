package report

import (
	_ "embed" // for the layouts
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/template"
)

//go:embed formats.tmpl
var layouts string

// Format returns the function that prints a report in the named format.
func Format(name string) (func(io.Writer, *Report) error, error) {
	switch name {
	case "json":
		return writeJSON, nil
	case "mail":
		return mail.writer(name), nil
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
	t := template.Must(template.New("").Funcs(template.FuncMap{
		"wrap": s.Wrap, "heading": s.heading, "legend": s.legend, "table": s.table, "command": s.command,
		"escape": escape, "word": word,
	}).Parse(strings.ReplaceAll(layouts, "\r", "")))
	return func(w io.Writer, r *Report) error { return t.ExecuteTemplate(w, layout, r) }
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
