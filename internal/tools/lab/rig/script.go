package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

// Session is a session of tamsim in this process, or of a server in another.
type Session interface {
	psql.Session
	Close()
}

// Script is SQL to run in a session. A nil Script does nothing.
type Script func(context.Context, Session, tamsim.Client) error

// SQL returns the script that sends each text in turn.
func SQL(texts ...string) Script {
	return func(ctx context.Context, s Session, c tamsim.Client) error {
		for _, text := range texts {
			if err := s.Run(ctx, text, c); err != nil {
				return err
			}
		}
		return nil
	}
}

// ErrScript says that a statement of a [Psql] script has failed.
var ErrScript = errors.New("the script failed")

// Psql returns the script that runs text as `tamsim sql -f` would: with COPY's
// data in line, and with meta-commands.
func Psql(text string) Script {
	return func(ctx context.Context, s Session, _ tamsim.Client) error {
		var messages strings.Builder
		err := psql.New(s, psql.Options{Quiet: true, Unaligned: true}, io.Discard, &messages).Script(ctx, "", strings.NewReader(text))
		switch {
		case errors.Is(err, psql.ErrQuit):
			return nil
		case errors.Is(err, psql.ErrFailed):
			return cmp.Or(ctx.Err(), fmt.Errorf("%w\n%s", ErrScript, strings.TrimSpace(messages.String())))
		}
		return err
	}
}

// Then returns the script that runs s and then next, which must not be nil.
func (s Script) Then(next Script) Script {
	if s == nil {
		return next
	}
	return func(ctx context.Context, session Session, c tamsim.Client) error {
		if err := s(ctx, session, c); err != nil {
			return err
		}
		return next(ctx, session, c)
	}
}

// discard is a client that takes whatever a script prints.
var discard = copyTo(io.Discard)

func copyTo(w io.Writer) tamsim.Client {
	return tamsim.Client{CopyOut: func(tamsim.CopyInfo) (io.Writer, error) { return w, nil }}
}
