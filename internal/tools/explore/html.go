package explore

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/tamsim/tamsim/docs/guide"
)

//go:embed page/page.html page/page.css page/*.js
var pageFiles embed.FS

// pageFile returns some of the embedded files, one after the other.
func pageFile(names ...string) (text []byte) {
	for _, name := range names {
		file, _ := pageFiles.ReadFile("page/" + name) // the browser tests need them all
		text = append(text, file...)
	}
	return text
}

// WriteHTML writes the page: one file, whose policy lets it run its own script
// and style, and fetch nothing.
func (r *Recording) WriteHTML(w io.Writer) error {
	layout := template.Must(template.ParseFS(pageFiles, "page/page.html"))
	// The scripts share one scope, and each uses only those before it.
	script := pageFile("recording.js", "dom.js", "words.js", "bytes.js", "rows.js", "pages.js", "log.js", "timeline.js", "essays.js", "stage.js", "player.js")
	style, live := pageFile("page.css"), ""
	if r.engine != nil {
		script, live = append(script, pageFile("change.js")...), " 'wasm-unsafe-eval'; worker-src blob:"
	}
	return layout.Execute(w, struct {
		Policy, Glossary  string
		Style             template.CSS
		Recording, Script template.JS
		Engine            *Engine
	}{
		fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s%s", digest(style), digest(script), live), guide.Glossary,
		template.CSS(style), template.JS(marshal(r)), template.JS(script), r.engine,
	})
}

// digest names a script or a style for the policy. A browser hashes it with
// line feeds alone, whatever a checkout has made of them.
func digest(text []byte) string {
	sum := sha256.Sum256(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
