package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/tamsim/tamsim/internal/tools/psql"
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
	terminal, showing := isTerminal(rawStream(w)), false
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
	f, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// prompt is the interactive loop, which goes on after an error or a Ctrl-C.
func (a *app) prompt(ctx context.Context, shell *psql.Shell) error {
	keys := newWaitingReader(ctx, a.stdin)
	readLine := lineEditor(int(a.stdin.(*os.File).Fd()), keys, rawStream(a.stderr))
	fmt.Fprintln(a.stderr, `Type SQL ending in ";", \? for help, or \q to quit.`)
	for {
		line, err := readLine(shell.Prompt())
		switch {
		case errors.Is(err, errDiscarded):
			shell.Discard()
			continue
		case errors.Is(err, io.EOF):
			fmt.Fprintln(a.stderr, `\q`)
			return nil
		case err != nil:
			return err
		}
		statement, cancel := context.WithCancel(ctx)
		a.onCtrlC.Store(&cancel) // it should end the statement, and not the session
		keys.ctx = statement
		// Keys that were read in raw mode have Enter as the terminal's driver got it.
		err = shell.Line(statement, line+"\n", bufio.NewReader(&keyMap{keys: keys, from: '\r', to: '\n'}))
		keys.ctx = ctx
		a.onCtrlC.Store(nil)
		cancel()
		if errors.Is(err, psql.ErrQuit) {
			return nil
		} else if err != nil && !errors.Is(err, psql.ErrFailed) {
			return err
		}
	}
}

// errDiscarded says that Ctrl-C ended a line.
var errDiscarded = errors.New("line discarded")

// lineEditor returns a function that reads a line with cursor keys and a history. It
// holds the terminal in raw mode only while it reads, so that Ctrl-C is a signal while
// a statement runs.
func lineEditor(fd int, keys io.Reader, screen io.Writer) func(prompt string) (string, error) {
	const ctrlC = 3 // which the terminal would take for the end of the input
	asEnter := &keyMap{keys: keys, from: ctrlC, to: '\r'}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{asEnter, screen}, "")
	return func(prompt string) (string, error) {
		cooked, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			_ = terminal.SetSize(width, height) // it fails only to repaint
		}
		terminal.SetPrompt(prompt)
		line, err := terminal.ReadLine()
		if asEnter.mapped {
			asEnter.mapped, err = false, errDiscarded
		}
		return line, errors.Join(err, term.Restore(fd, cooked))
	}
}

// keyMap reads keys, with one in place of another. It reads them singly, so that the
// lines of COPY data pasted after a statement are left for the statement.
type keyMap struct {
	keys     io.Reader
	from, to byte
	mapped   bool
}

func (m *keyMap) Read(p []byte) (int, error) {
	n, err := m.keys.Read(p[:1])
	if n == 1 && p[0] == m.from {
		p[0], m.mapped = m.to, true
	}
	return n, err
}
