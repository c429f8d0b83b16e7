package exec

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

// PlanCopy plans a COPY in either direction.
func (st *State) PlanCopy(n *sql.Copy) (Plan, error) {
	if n.From {
		return st.planCopyFrom(n)
	}
	return st.planCopyTo(n)
}

var optionKinds = map[sql.OptionKind]pgcopy.OptionKind{
	sql.OptionNone: pgcopy.OptionNone, sql.OptionString: pgcopy.OptionString, sql.OptionNumber: pgcopy.OptionNumber,
	sql.OptionStar: pgcopy.OptionStar, sql.OptionList: pgcopy.OptionList,
}

func copyOptions(n *sql.Copy, dir pgcopy.Direction) (pgcopy.Options, error) {
	opts := make([]pgcopy.Option, len(n.Options))
	for i, o := range n.Options {
		opts[i] = pgcopy.Option{Name: o.Name, Kind: optionKinds[o.Kind], Value: o.Value, List: o.List, Position: int(o.Pos)}
	}
	return pgcopy.ParseOptions(opts, dir)
}

var formatNames = map[pgcopy.Format]string{pgcopy.Text: "text", pgcopy.CSV: "CSV", pgcopy.Binary: "binary"}

// stream is a COPY's file or client. Readers and writers are made around it
// while planning, to check their options, and it is connected only afterwards,
// so that a COPY that is refused neither reads nor truncates anything.
type stream struct {
	ctx context.Context
	r   io.Reader
	w   io.Writer
}

func (s *stream) Read(p []byte) (int, error)  { return s.transfer(s.r.Read, p) }
func (s *stream) Write(p []byte) (int, error) { return s.transfer(s.w.Write, p) }

// transfer puts a cancellation in place of the I/O error that it led to.
func (s *stream) transfer(move func([]byte) (int, error), p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := move(p)
	if err != nil {
		err = cmp.Or(s.ctx.Err(), err)
	}
	return n, err
}

// openFile does not outwait ctx. Opening a named pipe waits for its other end,
// and the system offers no way to call that off.
func openFile(ctx context.Context, name string, flag int, purpose string) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result)
	go func() {
		f, err := os.OpenFile(name, flag, 0o644)
		select {
		case opened <- result{f, err}:
		case <-ctx.Done():
			_ = f.Close() // harmless if nil
		}
	}()
	select {
	case r := <-opened:
		if e, ok := errors.AsType[*fs.PathError](r.err); ok {
			reason := e.Err.Error()
			r.err = pgerr.New(pgerr.From(e).Code, `could not open file "%s" for %s: %s`, name, purpose, strings.ToUpper(reason[:1])+reason[1:])
		}
		return r.file, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// withFile runs work on one of the user's files. Cancelling the statement
// closes the file, which frees a read or write that is stuck on a pipe.
func (st *State) withFile(name string, flag int, purpose string, work func(*os.File) error) error {
	f, err := openFile(st.Context, name, flag, purpose)
	if err != nil {
		return err
	}
	stop := context.AfterFunc(st.Context, func() { _ = f.Close() })
	if info, statErr := f.Stat(); statErr == nil && info.IsDir() {
		err = pgerr.New(pgerr.WrongObjectType, `"%s" is a directory`, name)
	} else {
		err = work(f)
	}
	if !stop() {
		return st.Context.Err()
	}
	return errors.Join(err, f.Close())
}
