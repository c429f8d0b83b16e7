package session

import (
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
	tag     string  // once the statement has ended
	cursor  *cursor // nil unless the statement has been run in steps
}

// cursor is a statement that has stopped before a row. It outlives the message that
// started it, and so has a context of its own.
type cursor struct {
	*statement
	next   func() (fields [][]byte, ok bool)
	err    error // once next has no more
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
		st := s.newStatement(ctx, client)
		defer st.limitTime()()
		return p.open(st)
	})
}

func isQuery(node sql.Statement) bool {
	n, ok := node.(*sql.Select)
	return ok && asSetConfig(n) == nil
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
		if !p.started && (limit <= 0 || !p.ReturnsRows) {
			return p.runWhole(ctx, s, client)
		}
		suspended, err = p.fetch(s.newStatement(ctx, client), int64(limit))
		return err
	})
	return suspended, err
}

// customPlans is how often a statement is planned with its parameters as constants,
// before it gets a generic plan. The number is PostgreSQL's.
const customPlans = 5

// runWhole runs the portal in one step. Only an INSERT of VALUES gets a generic plan,
// since it computes each expression just once in any case.
func (p *Portal) runWhole(ctx context.Context, s *Session, client *exec.Client) (err error) {
	st := p.kept
	if st != nil && st.Settings == s.backend.Settings {
		st.Context, st.Client, *st.Params = ctx, client, *p.params
	} else {
		st = s.newStatement(ctx, client)
		st.Params = p.params
	}
	p.take(st)
	p.executions++
	insert, _ := p.node.(*sql.Insert)
	st.generic = p.executions > customPlans && insert != nil && (insert.Source == nil || insert.Source.Values != nil)
	p.kept = nil
	p.tag, err = st.execute(p.node)
	if err != nil {
		return err
	}
	if st.generic {
		p.kept = st
	}
	return client.Done(p.tag, *st.Counters)
}

// take starts the portal, with st as its statement.
func (p *Portal) take(st *statement) {
	client := *st.Client
	client.Columns = p.checkColumns
	p.started, st.Client, st.Binary = true, &client, p.Binary
	st.alone = st.Backend.Tx == nil || !st.Backend.Tx.HasRun
}

// checkColumns keeps a client from reading rows by a description that DDL has
// made false.
func (p *Prepared) checkColumns(columns []slot.Column) error {
	same := func(a, b slot.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if !slices.EqualFunc(columns, p.Columns, same) {
		return pgerr.New(pgerr.FeatureNotSupported, "cached plan must not change result type")
	}
	return nil
}

// fetch sends the portal's next rows.
func (p *Portal) fetch(st *statement, limit int64) (suspended bool, err error) {
	defer st.limitTime()()
	if !p.started {
		if err := p.open(st); err != nil {
			return false, err
		}
	}
	var sent int64
	if c := p.cursor; c != nil {
		defer context.AfterFunc(st.Context, c.cancel)()
		for fields, ok := c.next(); ok; fields, ok = c.next() {
			if err := st.Client.Row(fields); err != nil {
				return false, err
			}
			sent++
			if sent == limit {
				return true, st.Context.Err()
			}
		}
		// The cursor's own error does not tell a timeout from a cancel request.
		if err := cmp.Or(st.Context.Err(), c.err); err != nil {
			return false, err
		}
	}
	tag := p.tag
	if count := strings.LastIndexByte(tag, ' '); count >= 0 {
		tag = exec.CountTag(tag[:count], sent) // only this execution's rows count
	}
	return false, st.Client.Done(tag, *st.Counters)
}

var errPortalClosed = errors.New("the portal was closed")

// open runs the portal until it describes its rows. A query then has its snapshot, and
// any other statement has done all its work.
func (p *Portal) open(first *statement) error {
	ctx, cancel := context.WithCancel(context.WithoutCancel(first.Context))
	c := &cursor{statement: &statement{State: first.Backend.NewState(ctx, first.Client), session: first.session}, cancel: cancel}
	c.Params, p.cursor = p.params, c
	p.take(c.statement)
	c.next, c.stop = iter.Pull(func(yield func([][]byte) bool) {
		c.Client.Row = func(fields [][]byte) error {
			if !yield(fields) {
				return errPortalClosed
			}
			return nil
		}
		c.Client.Columns = func(columns []slot.Column) error {
			if err := p.checkColumns(columns); err != nil {
				return err
			}
			if isQuery(p.node) {
				c.Backend.Portals[c.State] = true
			}
			return c.Client.Row(nil) // no row, but the place at which open stops
		}
		// A panic is caught here, where its stack is, and also as the portal closes.
		c.err = c.Engine.CatchPanic(func() (err error) {
			p.tag, err = c.run(p.node)
			return err
		})
	})
	defer context.AfterFunc(first.Context, cancel)()
	c.next()
	return cmp.Or(first.Context.Err(), c.err)
}

// ClosePortal closes a portal, if there is one of that name.
func (s *Session) ClosePortal(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closePortal(name)
}

func (s *Session) closePortal(name string) {
	if p := s.portals[name]; p != nil && p.cursor != nil {
		delete(s.backend.Portals, p.cursor.State)
		p.cursor.stop()
		p.cursor.cancel()
	}
	delete(s.portals, name)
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
