package session

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/tam"
)

// Status is a session's transaction status, as the protocol spells it.
type Status byte

// The states of a session between statements.
const (
	Idle          Status = 'I'
	InTransaction Status = 'T'
	Failed        Status = 'E' // in a block whose transaction has been aborted
)

// Session is one connection. The root package's Session is the same struct with
// fewer methods, so it must have no exported or embedded field.
type Session struct {
	manager *Manager
	cancel  context.CancelCauseFunc // ends every context that the session is given, or nil

	mu       sync.Mutex
	backend  *exec.Backend
	status   Status
	prepared map[string]*Prepared
	portals  map[string]*Portal
	closed   bool
}

// Status returns the session's transaction status.
func (s *Session) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.status
}

// Settings returns the settings in force.
func (s *Session) Settings() *settings.State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.backend.Settings
}

// StartWith applies the settings that a client connects with. RESET goes back to
// them, so a pool that resets a connection does not change its time zone. If the database
// closes during a statement, hangUp must end that statement's context.
func (s *Session) StartWith(assignments []settings.Assignment, hangUp context.CancelCauseFunc) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel = hangUp
	for _, a := range assignments {
		next, err := s.backend.Settings.With(a)
		if err != nil {
			return err
		}
		s.backend.Settings = next.AsStart()
	}
	return nil
}

// Close rolls back what is open and ends the session.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abort(new(tam.Counters))
	s.backend.DropTemp()
	s.status, s.closed = Idle, true
	s.manager.leave(s)
}

// Run runs the statements in text. Outside a block they are one transaction.
func (s *Session) Run(ctx context.Context, text string, client *exec.Client) error {
	return s.do(ctx, func(ctx context.Context) error {
		nodes, err := s.parse(text, client)
		if err != nil {
			return err
		}
		for i, node := range nodes {
			st := s.newStatement(ctx, client)
			st.alone = len(nodes) == 1
			tag, err := st.execute(node)
			if err == nil && s.status == Idle && i == len(nodes)-1 {
				err = st.commit()
			}
			if err == nil {
				err = client.Done(tag, *st.Counters)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *Session) parse(text string, client *exec.Client) ([]sql.Statement, error) {
	return sql.ParseNotices(text, func(n *pgerr.Error) { s.backend.Notify(client, n) })
}

// do runs work as the session's one current activity. Any error aborts the
// transaction, and comes back as a *pgerr.Error.
func (s *Session) do(ctx context.Context, work func(context.Context) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	cancel := s.cancel
	if cancel == nil {
		ctx, cancel = context.WithCancelCause(ctx)
		defer cancel(nil)
	}
	if err := s.manager.enter(s, cancel); err != nil {
		return err
	}
	defer s.manager.leave(s)
	if s.closed {
		return pgerr.New(pgerr.ConnectionFailure, "the session is closed")
	}

	err := s.backend.Engine.CatchPanic(func() error { return work(ctx) })
	if err == nil {
		return nil
	}
	s.fail()
	if cause, ok := errors.AsType[*pgerr.Error](context.Cause(ctx)); ok && errors.Is(err, context.Canceled) {
		return cause
	}
	return pgerr.From(err)
}

// Manager knows the sessions that hold something, so that it can end them when
// the database closes.
type Manager struct {
	mu       sync.Mutex
	sessions map[*Session]context.CancelCauseFunc // of its statement, if it runs one
	closed   bool
}

// New starts a session.
func (m *Manager) New(e *exec.Engine) *Session {
	return &Session{manager: m, backend: e.NewBackend(), status: Idle, prepared: map[string]*Prepared{}, portals: map[string]*Portal{}}
}

func errClosed() error { return pgerr.New(pgerr.AdminShutdown, "the database is closed") }

// enter notes that s is running a statement, which cancel ends.
func (m *Manager) enter(s *Session, cancel context.CancelCauseFunc) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return errClosed()
	}
	if m.sessions == nil {
		m.sessions = map[*Session]context.CancelCauseFunc{}
	}
	m.sessions[s] = cancel
	return nil
}

// leave notes that s is idle. It stays listed while it has a transaction or
// temporary tables.
func (m *Manager) leave(s *Session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.backend.HoldsNothing() {
		delete(m.sessions, s)
	} else {
		m.sessions[s] = func(error) {}
	}
}

// Close cancels every statement, rolls back every transaction, and refuses new ones.
func (m *Manager) Close() {
	m.mu.Lock()
	m.closed = true
	sessions := slices.Collect(maps.Keys(m.sessions))
	for _, cancel := range m.sessions {
		cancel(errClosed())
	}
	m.mu.Unlock()
	for _, s := range sessions {
		s.Close()
	}
}
