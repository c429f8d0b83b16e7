package session

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Portal is a prepared statement with values for its parameters. It runs once,
// perhaps a few rows at a time, and lasts no longer than its transaction.
type Portal struct {
	*Prepared
	Binary []bool // the format of each column

	params  *query.Params
	started bool
	tag     string      // once the statement has ended
	cursor  *cursor     // nil unless the statement has begun, and has rows left
	state   *exec.State // of the cursor's statement, until the portal closes
}

// cursor is a statement that has stopped before a row.
type cursor struct {
	next   func() (fields [][]byte, err error, ok bool)
	stop   func()
	cancel context.CancelFunc // interrupts next
}

// Bind makes a portal from a prepared statement, for which the caller must have
// an argument for each parameter and a format for each column. The name "" is
// free to be used again.
//
// A query gets its locks and its snapshot now. Any other statement waits for Execute.
func (s *Session) Bind(ctx context.Context, name string, from *Prepared, args []query.Argument, binary []bool, client *exec.Client) error {
	return s.do(ctx, func(ctx context.Context) (err error) {
		if err := s.admit(from.node); err != nil {
			return err
		}
		if name == "" {
			s.closePortal("")
		}
		if s.portals[name] != nil {
			return pgerr.New(pgerr.DuplicateCursor, `cursor "%s" already exists`, name)
		}
		p := &Portal{Prepared: from, Binary: binary}
		s.portals[name] = p // an error closes it again
		if from.params != nil {
			p.params, err = from.params.With(args, s.backend.Now())
		}
		if err != nil || !isQuery(p.node) {
			return err
		}
		st := p.newStatement(ctx, s, *client)
		defer st.limitTime()()
		return p.open(st)
	})
}

func isQuery(node sql.Statement) bool {
	n, ok := node.(*sql.Select)
	if !ok {
		return false
	}
	_, sets := asSetConfig(n)
	return !sets
}

// Portal returns a portal.
func (s *Session) Portal(name string) (*Portal, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.findPortal(name)
}

func (s *Session) findPortal(name string) (*Portal, error) {
	if p := s.portals[name]; p != nil {
		return p, nil
	}
	return nil, pgerr.New(pgerr.InvalidCursorName, `portal "%s" does not exist`, name)
}

// Execute runs a portal until it ends, or until it has sent limit rows if that
// is positive. It calls neither the client's Columns, since the portal has been
// described, nor, if it is suspended or empty, Done. Outside a block, what it
// does is committed only by [Session.Sync].
func (s *Session) Execute(ctx context.Context, name string, limit int, client *exec.Client) (suspended bool, err error) {
	err = s.do(ctx, func(ctx context.Context) error {
		p, err := s.findPortal(name)
		if err != nil || p.node == nil {
			return cmp.Or(s.admit(nil), err) // the error that failed a block also closed its portals
		}
		if p.started && !p.ReturnsRows {
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `portal "%s" cannot be run`, name)
		}
		st := p.newStatement(ctx, s, *client)
		var tag string
		if !p.started && (limit <= 0 || !p.ReturnsRows) {
			p.started = true
			p.tag, err = st.execute(p.node)
			tag = p.tag
		} else {
			tag, suspended, err = p.fetch(st, limit)
		}
		if err != nil || suspended {
			return err
		}
		return client.Done(tag, *st.Counters)
	})
	return suspended, err
}

func (p *Portal) newStatement(ctx context.Context, s *Session, client exec.Client) *statement {
	client.Columns = p.checkColumns
	st := s.newStatement(ctx, &client)
	st.Params, st.Binary = p.params, p.Binary
	st.alone = s.backend.Tx == nil || !s.backend.Tx.HasRun
	return st
}

// checkColumns keeps a client from reading rows by a description that DDL has
// made false.
func (p *Portal) checkColumns(columns []slot.Column) error {
	same := func(a, b slot.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if !slices.EqualFunc(columns, p.Columns, same) {
		return pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}

// fetch sends the portal's next rows.
func (p *Portal) fetch(st *statement, limit int) (tag string, suspended bool, err error) {
	defer st.limitTime()()
	if !p.started {
		if err := p.open(st); err != nil {
			return "", false, err
		}
	}
	if p.cursor != nil {
		defer context.AfterFunc(st.Context, p.cursor.cancel)()
	}
	var sent int64
	for p.cursor != nil {
		fields, err, ok := p.cursor.next()
		if !ok {
			p.close()
			break
		}
		// The cursor's own error does not tell a timeout from a cancel request.
		if err := cmp.Or(st.Context.Err(), err); err != nil {
			return "", false, err
		}
		if err := st.Client.Row(fields); err != nil {
			return "", false, err
		}
		sent++
		if sent == int64(limit) {
			return "", true, st.Context.Err()
		}
	}
	if count := strings.LastIndexByte(p.tag, ' '); count >= 0 {
		return exec.CountTag(p.tag[:count], sent), false, nil // only this execution's rows count
	}
	return p.tag, false, nil
}

var errPortalClosed = errors.New("the portal was closed")

// open gives the portal a cursor, with a statement of its own that outlives the
// message that started it. A query runs as far as its first row, exclusive.
func (p *Portal) open(first *statement) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(first.Context))
	st := p.newStatement(ctx, first.session, *first.Client)
	p.started, p.state = true, st.State
	rows := func(yield func([][]byte, error) bool) {
		wanted := true
		st.Client.Row = func(fields [][]byte) error {
			wanted = yield(fields, nil)
			if !wanted {
				return errPortalClosed
			}
			return nil
		}
		st.Client.Columns = func(columns []slot.Column) error {
			if err := p.checkColumns(columns); err != nil || !isQuery(p.node) {
				return err
			}
			st.Backend.Portals[st.State] = true
			return st.Client.Row(nil) // no row, but the place at which Bind stops
		}
		// A panic is caught here, where its stack is, and also as the portal closes.
		err := st.Engine.CatchPanic(func() (err error) {
			p.tag, err = st.run(p.node)
			return err
		})
		if err != nil && wanted {
			yield(nil, err)
		}
	}
	if !isQuery(p.node) {
		rows = stored(rows)
	}
	next, stop := iter.Pull2(rows)
	p.cursor = &cursor{next: next, stop: stop, cancel: cancel}
	if !isQuery(p.node) {
		return nil
	}
	defer context.AfterFunc(first.Context, cancel)()
	_, err, _ := next()
	return cmp.Or(first.Context.Err(), err)
}

// stored runs a statement to its end before it yields the first row. An INSERT
// with RETURNING must be whole, however few rows the client asks for.
func stored(rows iter.Seq2[[][]byte, error]) iter.Seq2[[][]byte, error] {
	return func(yield func([][]byte, error) bool) {
		var all [][][]byte
		for fields, err := range rows {
			if err != nil {
				yield(nil, err)
				return
			}
			row := make([][]byte, len(fields))
			for i, field := range fields {
				row[i] = bytes.Clone(field)
			}
			all = append(all, row)
		}
		for _, row := range all {
			if !yield(row, nil) {
				return
			}
		}
	}
}

func (p *Portal) close() {
	if p.cursor != nil {
		p.cursor.stop()
		p.cursor.cancel()
		p.cursor = nil
	}
}

// ClosePortal closes a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closePortal(name)
}

func (s *Session) closePortal(name string) {
	if p := s.portals[name]; p != nil {
		delete(s.portals, name)
		delete(s.backend.Portals, p.state)
		p.close()
	}
}

// closePortals comes before a transaction ends, while its locks still protect
// the tables that the portals scan.
func (s *Session) closePortals() {
	for name := range s.portals {
		s.closePortal(name)
	}
}

// Sync commits what has been executed outside a block.
func (s *Session) Sync(ctx context.Context, client *exec.Client) error {
	return s.do(ctx, func(ctx context.Context) error {
		if s.status != Idle {
			return nil
		}
		return s.newStatement(ctx, client).commit()
	})
}

// Fail aborts the transaction, as every error that a client is told of must.
// Run, Prepare, Bind, Execute and Sync see to that themselves.
func (s *Session) Fail() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fail()
	s.manager.leave(s)
}
