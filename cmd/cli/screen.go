package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// screen is a stream that a person reads. It spells out control characters, so
// that a value, a file's name or a table's cannot command the terminal.
type screen struct {
	raw io.Writer

	mu      sync.Mutex
	partial []byte // the start of a character that the next Write ends
}

func (s *screen) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var shown []byte
	text := append(s.partial, p...) //nolint:gocritic // What is left of text becomes s.partial.
	for utf8.FullRune(text) {
		c, size := utf8.DecodeRune(text)
		switch control := unicode.IsControl(c) && c != '\n' && c != '\t'; {
		case size == 1 && (control || c == utf8.RuneError):
			shown = fmt.Appendf(shown, `\x%02X`, text[0])
		case control:
			shown = fmt.Appendf(shown, `\u%04X`, c)
		default:
			shown = append(shown, text[:size]...)
		}
		text = text[size:]
	}
	s.partial = text
	if _, err := s.raw.Write(shown); err != nil {
		return 0, err
	}
	return len(p), nil
}

// rawStream returns what is behind a screen, for the program's own control codes.
func rawStream(w io.Writer) io.Writer {
	if s, ok := w.(*screen); ok {
		return s.raw
	}
	return w
}

// statusLine returns a function that keeps one line up to date, on a terminal only.
// An empty line takes it off the screen.
func statusLine(w io.Writer) func(line string) {
	terminal, showing := isTerminal(w), false
	return func(line string) {
		if terminal && (showing || line != "") {
			fmt.Fprint(rawStream(w), "\r\x1b[K")
			fmt.Fprintf(w, "%.79s", line)
			showing = line != ""
		}
	}
}

// isTerminal reports whether a stream is a terminal.
func isTerminal[S any](stream S) bool {
	if s, ok := any(stream).(*screen); ok {
		return isTerminal(s.raw)
	}
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}
