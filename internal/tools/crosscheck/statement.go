package crosscheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

// outcome is how a statement ended.
type outcome struct {
	tag     string // or the SQLSTATE
	message string // of an error
}

func (o outcome) String() string {
	if o.message == "" {
		return o.tag
	}
	return fmt.Sprintf("ERROR %s: %s", o.tag, o.message)
}

// Status and Run make twins a session that a psql script can drive.
func (t *twins) Status() tamsim.TxStatus { return t.session.Status() }

// Run runs one statement on each side. One that fails alike on both does not end
// the script, since what it leaves on the pages is worth comparing too.
func (t *twins) Run(ctx context.Context, text string, client tamsim.Client) error {
	ours, theirs, err := t.runBoth(ctx, text, client)
	if !t.ours.ok(cmp.Or(ctx.Err(), err)) {
		return t.err()
	}
	if ours.tag != theirs.tag {
		t.Stopped = &Difference{"statement " + excerpt(text), ours.String(), theirs.String()}
		return errors.New("the script is stopped")
	}
	if ours.message != "" {
		t.Refused = append(t.Refused, ours.String())
	}
	return nil
}

func (t *twins) runBoth(ctx context.Context, text string, client tamsim.Client) (ours, theirs outcome, err error) {
	// The server gets COPY's inline data from a copy of what tamsim read.
	input, err := os.Create(filepath.Join(t.scratch, "input"))
	if err != nil {
		return ours, theirs, err
	}
	defer func() { err = errors.Join(err, input.Close()) }()
	err = t.session.Run(ctx, text, tamsim.Client{
		CopyOut: client.CopyOut,
		CopyIn: func(info tamsim.CopyInfo) (io.Reader, error) {
			data, err := client.CopyIn(info)
			if err == nil {
				_, err = io.Copy(input, data)
			}
			return io.NewSectionReader(input, 0, math.MaxInt64), err
		},
		Done: func(r tamsim.Result) error {
			ours.tag = r.Tag
			return nil
		},
	})
	if err != nil {
		e := pgerr.From(err)
		ours = outcome{string(e.Code), e.Message}
		if e.Code == pgerr.FeatureNotSupported {
			e.Context = "statement " + excerpt(text)
			return ours, theirs, e
		}
	}
	theirs, err = t.runOnServer(ctx, text, io.NewSectionReader(input, 0, math.MaxInt64))
	return ours, theirs, err
}

// copyFile matches what may be COPY's file name: a string after FROM or TO.
var copyFile = regexp.MustCompile(`(?i)\b(from|to)\s*E?(?:'[^']*')+`)

// runOnServer passes COPY's files through the connection, since the server has
// another working directory, and may be another user.
func (t *twins) runOnServer(ctx context.Context, text string, input io.Reader) (_ outcome, err error) {
	c := asCopy(text)
	if c != nil && !c.Stdio {
		text = throughConnection(text, c.From)
	}
	if c != nil && !c.Stdio && c.From {
		f, err := os.Open(c.File)
		if err != nil {
			return outcome{}, err
		}
		defer func() { _ = f.Close() }() // it was only read
		input = f
	}
	var tag pgconn.CommandTag
	if c != nil && c.From {
		tag, err = t.conn.CopyFrom(ctx, input, text)
	} else {
		tag, err = t.conn.CopyTo(ctx, io.Discard, text) // which runs any statement
	}
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return outcome{e.Code, e.Message}, nil
	}
	return outcome{tag: tag.String()}, err
}

// throughConnection puts STDIN or STDOUT in place of a COPY's file name. The
// parser tells that from a look-alike in a comment, a string or a quoted name.
func throughConnection(text string, from bool) string {
	stream := map[bool]string{true: " STDIN ", false: " STDOUT "}[from]
	for _, at := range copyFile.FindAllStringSubmatchIndex(text, -1) {
		rewritten := text[:at[3]] + stream + text[at[1]:]
		if c := asCopy(rewritten); c != nil && c.Stdio {
			return rewritten
		}
	}
	return text
}

func asCopy(text string) *sql.Copy {
	statements, err := sql.Parse(text)
	if err != nil || len(statements) != 1 {
		return nil
	}
	c, _ := statements[0].(*sql.Copy)
	return c
}

// excerpt quotes the start of a statement or a row.
func excerpt(text string) string {
	const longest = 100
	text = strings.TrimSpace(text)
	if len(text) > longest {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(text[:longest], ""))
	}
	return fmt.Sprintf("%q", text)
}
