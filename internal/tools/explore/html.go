package explore

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/tamsim/tamsim/docs/guide"
)

//go:embed page/page.html page/page.css page/*.js
var pageFiles embed.FS

// scripts share one scope, and each uses only those before it.
var scripts = []string{"recording.js", "dom.js", "words.js", "bytes.js", "rows.js", "pages.js", "log.js", "timeline.js", "essays.js", "stage.js", "player.js"}

// WriteHTML writes the page: one file, whose policy lets it run its own script
// and style, and fetch nothing. With an engine, which may be nil, it is live.
func (r *Recording) WriteHTML(w io.Writer, engine *Engine) error {
	layout, err := template.ParseFS(pageFiles, "page/page.html")
	if err != nil {
		return err
	}
	style, err := pageFiles.ReadFile("page/page.css")
	if err != nil {
		return err
	}
	script := []byte("\"use strict\";\n")
	names, live := scripts, ""
	if engine != nil {
		names, live = append(slices.Clip(names), "change.js"), " 'wasm-unsafe-eval'; worker-src blob:"
	}
	for _, name := range names {
		text, err := pageFiles.ReadFile("page/" + name)
		if err != nil {
			return err
		}
		script = append(append(script, '\n'), text...)
	}
	return layout.Execute(w, struct {
		Policy, Glossary  string
		Style             template.CSS
		Recording, Script template.JS
		Engine            *Engine
	}{
		fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s%s", digest(style), digest(script), live), guide.Glossary,
		template.CSS(style), template.JS(marshal(r)), template.JS(script), engine,
	})
}

// digest names a script or a style for the policy. A browser hashes it with
// line feeds alone, whatever a checkout has made of them.
func digest(text []byte) string {
	sum := sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
