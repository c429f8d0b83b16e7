package main

import (
	"bytes"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/tam"
)

// MinLine is the length of line below which the scanner takes a pause.
var MinLine = tam.Setting{Name: "memchr.min_line", Default: "32", Max: 1 << 20}

// pauseLines is how many lines the scalar scanner then gets.
const pauseLines = 100

// memchr makes one pass over a line for each byte that matters, with the
// library's vectorised search. It leaves anything unusual to the scalar scanner.
type memchr struct {
	pgcopy.Options
	minLine int
	pause   int // lines left to go without a search
}

// NewMemchr is a [pgcopy.NewScanner].
func NewMemchr(env pgcopy.ScannerEnv) pgcopy.LineSkipper {
	return &memchr{Options: env.Options, minLine: env.Settings.Int(MinLine.Name)}
}

// SkipLine skips to the first CR or LF, if that surely ends the line.
func (m *memchr) SkipLine(input []byte) int {
	if m.pause > 0 {
		m.pause--
		return 0
	}
	line := before(before(input, '\n'), '\r')
	if len(line) < m.minLine && len(line) < len(input) {
		m.pause = pauseLines
	}
	if m.mayGoOn(line) {
		return 0
	}
	return len(line)
}

// mayGoOn reports whether the byte after line may be quoted or escaped, or line
// may hold the end-of-copy marker.
func (m *memchr) mayGoOn(line []byte) bool {
	if m.Format == pgcopy.Text {
		return bytes.HasSuffix(line, []byte(`\`)) || bytes.Contains(line, []byte(`\.`))
	}
	if m.Escape != m.Quote && bytes.IndexByte(line, m.Escape) >= 0 {
		return true // then quotes need not come in pairs
	}
	return bytes.Count(line, []byte{m.Quote})%2 == 1
}

// SkipField makes memchr a [pgcopy.FieldSkipper].
func (m *memchr) SkipField(input []byte) int {
	if m.pause > 0 {
		return 0
	}
	special := m.Quote
	if m.Format == pgcopy.Text {
		special = '\\'
	}
	return len(before(before(input, m.Delimiter), special))
}

// before returns text up to its first c.
func before(text []byte, c byte) []byte {
	text, _, _ = bytes.Cut(text, []byte{c})
	return text
}
