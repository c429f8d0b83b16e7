package psql

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tamsim/tamsim"
)

// Script runs the statements in r, each in a transaction of its own, until one
// fails. If the script has a name, an error is followed by its place there.
func (s *Shell) Script(ctx context.Context, name string, r io.Reader) error {
	from := &script{in: withoutBOM(r)}
	err := s.feedAll(ctx, from)
	if errors.Is(err, ErrFailed) && name != "" {
		fmt.Fprintf(s.stderr, "SCRIPT:  %s, line %d\n", name, from.statementLine)
	}
	return err
}

func (s *Shell) feedAll(ctx context.Context, from *script) error {
	for piece, err := from.next(); !errors.Is(err, io.EOF); piece, err = from.next() {
		from.statementLine = from.line
		if err == nil {
			err = s.feed(ctx, string(piece), from)
		}
		if err != nil {
			return err
		}
	}
	if rest := s.splitter.Rest(); rest != "" {
		return s.run(ctx, strings.TrimRight(rest, "\r\n"), from.data)
	}
	return nil
}

// withoutBOM returns r as UTF-8 without a byte order mark. Windows' editors
// write one, and its shell writes UTF-16.
func withoutBOM(r io.Reader) *bufio.Reader {
	const size = 64 << 10
	in := bufio.NewReaderSize(r, size)
	if first, err := in.Peek(1); err == nil && first[0] >= 0xEF {
		return bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), size)
	}
	return in
}

// script is a stream of statements and their data.
type script struct {
	in      *bufio.Reader
	prompt  io.Writer // where to ask for data, if a person types it
	midLine bool      // the last piece did not end its line

	line, statementLine int

	inData bool   // between a COPY FROM STDIN and its \.
	unread []byte // of the piece in hand
}

// next returns a line, or as much of a long one as the buffer holds.
func (s *script) next() ([]byte, error) {
	piece, err := s.in.ReadSlice('\n')
	if len(piece) == 0 {
		return nil, err
	}
	if !s.midLine {
		s.line++
	}
	s.midLine = errors.Is(err, bufio.ErrBufferFull)
	if s.midLine || errors.Is(err, io.EOF) {
		err = nil
	}
	return piece, err
}

// data is the copySource of a script. Binary data has no lines, and so runs to
// the end of the input.
func (s *script) data(info tamsim.CopyInfo) (io.Reader, error) {
	if info.Binary {
		return s.in, nil
	}
	if s.prompt != nil {
		fmt.Fprintln(s.prompt, `Enter the rows, and then \. on a line by itself.`)
	}
	s.inData = true
	return s, nil
}

// Read returns the lines before the next \. line. Once it has some, it does not
// wait for more.
func (s *script) Read(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		switch {
		case len(s.unread) > 0:
			copied := copy(p[n:], s.unread)
			n, s.unread = n+copied, s.unread[copied:]
		case !s.inData:
			err = io.EOF
		case n > 0 && s.in.Buffered() == 0:
			return n, nil
		default:
			atStart := !s.midLine
			s.unread, err = s.next()
			if err != nil || atStart && string(bytes.TrimRight(s.unread, "\r\n")) == `\.` {
				s.inData, s.unread = false, nil
			}
		}
	}
	return n, err
}

// skipData passes over the data that a COPY left unread, if the input will go
// on, lest it be taken for SQL. It returns the COPY's outcome.
func (s *script) skipData(ctx context.Context, outcome error) error {
	if s.inData && ctx.Err() == nil && (outcome == nil || s.prompt != nil) {
		if _, err := io.Copy(io.Discard, s); err != nil && ctx.Err() == nil {
			return err
		}
	}
	return outcome
}
