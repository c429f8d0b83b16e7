package session

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
)

// Manager knows the sessions that hold something, so that it can end them when
// the database closes.
type Manager struct {
	mu       sync.Mutex
	sessions map[*Session]context.CancelCauseFunc // nil while idle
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
		m.sessions[s] = nil
	}
}

// Close cancels every statement, rolls back every transaction, and refuses new ones.
func (m *Manager) Close() {
	m.mu.Lock()
	m.closed = true
	sessions := slices.Collect(maps.Keys(m.sessions))
	for _, cancel := range m.sessions {
		if cancel != nil {
			cancel(errClosed())
		}
	}
	m.mu.Unlock()
	for _, s := range sessions {
		s.Close()
	}
}
