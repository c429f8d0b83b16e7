// Package psql runs SQL as psql does, so that one script runs on both tamsim
// and PostgreSQL and the two outputs can be compared with diff.
//
// A script is not just SQL. It is cut into statements as it is read, because
// the lines after a COPY FROM STDIN are data:
//
//	COPY t FROM STDIN;    a statement, run as soon as its line has been read
//	1	one               its data, streamed to it
//	\.                    the end of the data
//	\timing               a meta-command, which never reaches the database
//
// The invariant is that memory does not grow with the script, its data or its
// results. Unlike psql, a script always stops at its first error.
package psql

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"
	"time"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/inspect"
)

var (
	// ErrFailed says that a statement failed, and that its error has been printed.
	ErrFailed = errors.New("statement failed")
	// ErrQuit says that the input asked to end the session.
	ErrQuit = errors.New("quit")
)

// Options are psql's switches.
type Options struct {
	Quiet      bool   // no command tags
	Unaligned  bool   // no padding
	TuplesOnly bool   // no header and no count of rows
	Separator  string // between unaligned fields
	Timing     bool
	Trace      bool
}

// Session is what a shell needs of a [tamsim.Session].
type Session interface {
	Run(ctx context.Context, sql string, c tamsim.Client) error
	Status() tamsim.TxStatus
}

// Shell runs statements in one session and prints their results.
type Shell struct {
	session        Session
	options        Options
	stdout, stderr io.Writer
	splitter       sql.Splitter
	logged         inspect.Log // by the last statement that wrote to the WAL
}

// New returns a shell.
func New(session Session, options Options, stdout, stderr io.Writer) *Shell {
	return &Shell{session: session, options: options, stdout: stdout, stderr: stderr}
}

// copySource supplies the data of a COPY FROM STDIN.
type copySource func(tamsim.CopyInfo) (io.Reader, error)

// Command runs what -c gives: one meta-command, or statements that are one
// transaction.
func (s *Shell) Command(ctx context.Context, text string, stdin io.Reader) error {
	data := func(tamsim.CopyInfo) (io.Reader, error) { return stdin, nil }
	if isMeta(text) {
		return s.meta(ctx, text, data)
	}
	return s.run(ctx, text, data)
}

// Line takes a line typed at a prompt, and runs the statements that it ends.
// There, help and exit need no backslash.
func (s *Shell) Line(ctx context.Context, line string, keys *bufio.Reader) error {
	word := strings.ToLower(strings.Trim(line, " \t\n;"))
	if meta, ok := map[string]string{"help": `\?`, "exit": `\q`, "quit": `\q`}[word]; ok && s.splitter.Pending() {
		fmt.Fprintf(s.stderr, "A statement is unfinished. Ctrl-C discards it, and then %s works.\n", word)
	} else if ok {
		line = meta
	}
	err := s.feed(ctx, line, &script{in: keys, prompt: s.stderr})
	if err != nil {
		s.Discard()
	}
	return err
}

// Discard forgets the unfinished statement.
func (s *Shell) Discard() { s.splitter.Rest() }

// Prompt returns the prompt, which shows an unfinished statement and the state
// of the transaction.
func (s *Shell) Prompt() string {
	mark := "="
	if s.splitter.Pending() {
		mark = "-"
	}
	return "tamsim" + mark + map[tamsim.TxStatus]string{tamsim.TxOpen: "*", tamsim.TxFailed: "!"}[s.session.Status()] + "# "
}

// feed takes the next piece of a script.
func (s *Shell) feed(ctx context.Context, text string, from *script) error {
	if !s.splitter.Pending() && isMeta(text) {
		return from.skipData(ctx, s.meta(ctx, text, from.data))
	}
	s.splitter.Write(text)
	for statement, ok := s.splitter.Next(); ok; statement, ok = s.splitter.Next() {
		if err := from.skipData(ctx, s.run(ctx, statement, from.data)); err != nil {
			return err
		}
	}
	return s.fail(sql.CheckSize(s.splitter.Len()), "")
}

// run sends text to the session as one query.
func (s *Shell) run(ctx context.Context, text string, data copySource) error {
	p := printer{Options: s.options, out: s.stdout}
	client := tamsim.Client{
		Columns: p.begin, Row: p.row, Done: p.done, CopyIn: data, CopyOut: p.copyOut,
		Notice: func(e *tamsim.Error) { fmt.Fprint(s.stderr, e.Verbose()) },
	}
	if s.options.Trace {
		client.Trace = func(line string) { fmt.Fprintln(s.stderr, line) }
	}
	if own := s.inside(); own != nil {
		defer s.noteWAL(own.Engine().WAL.InsertLSN())
	}
	start := time.Now()
	err := s.session.Run(ctx, text, client)
	elapsed := time.Since(start)
	err = s.fail(err, text)
	if s.options.Timing {
		fmt.Fprintf(s.stdout, "Time: %.3f ms\n", elapsed.Seconds()*1000)
	}
	return err
}

// fail prints err, if there is one, with the place in text that it points to.
// A reader who has closed the pipe has no use for that.
func (s *Shell) fail(err error, text string) error {
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return err
	}
	e := pgerr.From(err)
	headline := fmt.Sprintf("%s:  %s\n", e.Severity, e.Error())
	fmt.Fprint(s.stderr, headline, pointAt(text, e.Position), strings.TrimPrefix(e.Verbose(), headline))
	return ErrFailed
}

// pointAt returns the line of text that holds a character, counted from 1, and
// a caret under that character.
func pointAt(text string, position int) string {
	const reach = 60 // characters shown on either side
	runes := []rune(strings.NewReplacer("\t", " ", "\r", " ").Replace(text))
	if position < 1 || position > len(runes)+1 {
		return ""
	}
	lines := strings.Split(string(runes[:position-1]), "\n")
	rest, _, _ := strings.Cut(string(runes[position-1:]), "\n")
	before, after := []rune(lines[len(lines)-1]), []rune(rest)
	if len(before) > reach {
		before = append([]rune("..."), before[len(before)-reach:]...)
	}
	if len(after) > reach {
		after = append(after[:reach], []rune("...")...)
	}
	lead := fmt.Sprintf("LINE %d: %s", len(lines), printable(string(before)))
	return fmt.Sprintf("%s%s\n%*s^\n", lead, string(after), displayWidth(lead), "")
}
