package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/tamsim/tamsim/internal/tools/psql"
)

// prompt is the interactive loop, which goes on after an error or a Ctrl-C.
func (a *app) prompt(ctx context.Context, shell *psql.Shell) error {
	keys := newWaitingReader(ctx, a.stdin)
	editor := newLineEditor(a.stdin.(*os.File), keys, rawStream(a.stderr))
	fmt.Fprintln(a.stderr, `Type SQL ending in ";", \? for help, or \q to quit.`)
	for {
		line, err := editor.readLine(shell.Prompt())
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
		statement, done := a.interrupts.narrow(ctx)
		keys.ctx = statement
		err = shell.Line(statement, line+"\n", bufio.NewReader(enterAsNewline{keys}))
		keys.ctx = ctx
		done()
		if err != nil && !errors.Is(err, psql.ErrFailed) {
			return err
		}
	}
}

// errDiscarded says that Ctrl-C ended a line.
var errDiscarded = errors.New("line discarded")

// lineEditor reads lines with cursor keys and a history.
type lineEditor struct {
	fd        int
	keys      io.Reader
	terminal  *term.Terminal
	discarded bool
}

func newLineEditor(tty *os.File, keys io.Reader, screen io.Writer) *lineEditor {
	e := &lineEditor{fd: int(tty.Fd()), keys: keys}
	e.terminal = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e, screen}, "")
	return e
}

// Read gives the terminal Enter in place of Ctrl-C, which it would take for the
// end of the input.
func (e *lineEditor) Read(p []byte) (int, error) {
	const ctrlC = 3
	n, err := e.keys.Read(p[:1]) // so that COPY data pasted after a statement is left for it
	if n == 1 && p[0] == ctrlC {
		p[0], e.discarded = '\r', true
	}
	return n, err
}

// readLine holds the terminal in raw mode only while it reads, so that Ctrl-C
// is a signal while a statement runs.
func (e *lineEditor) readLine(prompt string) (string, error) {
	cooked, err := term.MakeRaw(e.fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(e.fd); err == nil && width > 0 {
		_ = e.terminal.SetSize(width, height) // it fails only to repaint
	}
	e.terminal.SetPrompt(prompt)
	e.discarded = false
	line, err := e.terminal.ReadLine()
	if e.discarded {
		err = errDiscarded
	}
	return line, errors.Join(err, term.Restore(e.fd, cooked))
}

// enterAsNewline does for keys read in raw mode what the terminal's driver
// does in cooked mode. It too reads no further than it must.
type enterAsNewline struct{ keys io.Reader }

func (r enterAsNewline) Read(p []byte) (int, error) {
	n, err := r.keys.Read(p[:1])
	if n == 1 && p[0] == '\r' {
		p[0] = '\n'
	}
	return n, err
}
