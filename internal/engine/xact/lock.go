package xact

import (
	"context"
	"slices"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
)

// Mode is the strength of a table lock. Two are enough when rows are only ever
// added: reading and inserting never conflict.
type Mode uint8

// The lock modes.
const (
	Share     Mode = iota + 1 // to read or insert
	Exclusive                 // to create, drop or replace
)

type request struct {
	tx   *Tx
	mode Mode
}

// blockedBy returns the transactions of those requests that conflict with r.
func (r request) blockedBy(others []request) (blockers []*Tx) {
	for _, other := range others {
		if r.tx != other.tx && max(r.mode, other.mode) == Exclusive {
			blockers = append(blockers, other.tx)
		}
	}
	return blockers
}

type tableLock struct {
	held, queue []request
}

// Lock locks a table's name until the transaction ends. A timeout of 0 is none.
func (tx *Tx) Lock(ctx context.Context, name string, mode Mode, timeout time.Duration) error {
	m := tx.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.locks[name] == nil {
		m.locks[name] = new(tableLock)
	}
	l := m.locks[name]
	r := request{tx, mode}
	if slices.Contains(l.held, r) || slices.Contains(l.held, request{tx, Exclusive}) {
		return nil
	}
	upgrade := slices.Contains(l.held, request{tx, Share})
	if !upgrade {
		tx.locked = append(tx.locked, name)
	}

	l.queue = append(l.queue, r)
	err := tx.wait(ctx, timeout, func() (holders, ahead []*Tx) {
		if !upgrade {
			// Waiting one's turn keeps a stream of inserts from starving DDL.
			ahead = r.blockedBy(l.queue[:slices.Index(l.queue, r)])
		}
		return r.blockedBy(l.held), ahead
	})
	l.queue = slices.DeleteFunc(l.queue, func(other request) bool { return other == r })
	if err != nil {
		m.changed.Broadcast() // to those behind it in the queue
		return err.WithDetail("Another transaction is using relation %q.", name)
	}
	l.held = append(l.held, r)
	return nil
}

func (m *Manager) unlock(name string, tx *Tx) {
	l := m.locks[name]
	if l == nil {
		return
	}
	l.held = slices.DeleteFunc(l.held, func(r request) bool { return r.tx == tx })
	if len(l.held)+len(l.queue) == 0 {
		delete(m.locks, name)
	}
}

// WaitFor returns once another transaction has ended.
func (tx *Tx) WaitFor(ctx context.Context, xid tam.XID, timeout time.Duration) error {
	tx.m.mu.Lock()
	defer tx.m.mu.Unlock()
	err := tx.wait(ctx, timeout, func() (holders, ahead []*Tx) {
		if i := slices.IndexFunc(tx.m.running, hasXID(xid)); i >= 0 {
			holders = append(holders, tx.m.running[i])
		}
		return holders, nil
	})
	if err != nil {
		return err.WithDetail("Transaction %d has inserted the same key and is still open.", xid)
	}
	return nil
}

// blockers returns those that a transaction waits for: the ones that hold what it
// wants, and the ones that are only ahead of it in the queue.
type blockers func() (holders, ahead []*Tx)

// wait sleeps until nobody blocks tx. It is called with m.mu held, and returns so.
//
// Waits may form a circle. If each is for a holder, that is a deadlock, and the
// transaction that closed the circle fails. Otherwise one of them jumps its queue.
func (tx *Tx) wait(ctx context.Context, timeout time.Duration, blockedBy blockers) *pgerr.Error {
	if holders, ahead := blockedBy(); len(holders)+len(ahead) == 0 {
		return nil
	}
	m := tx.m
	tx.blockedBy = blockedBy
	defer func() { tx.blockedBy = nil }()
	if tx.waitsFor(tx, false, map[*Tx]bool{}) {
		return pgerr.New(pgerr.DeadlockDetected, "deadlock detected")
	}
	m.changed.Broadcast() // to any who may now jump a queue
	limited := ctx
	if timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	defer context.AfterFunc(limited, func() {
		m.mu.Lock() // or the wake-up could come just before the sleep
		defer m.mu.Unlock()
		m.changed.Broadcast()
	})()
	for ; !tx.mayProceed(); m.changed.Wait() {
		if ctx.Err() != nil {
			return pgerr.From(ctx.Err())
		}
		if limited.Err() != nil {
			return pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")
		}
	}
	return nil
}

func (tx *Tx) mayProceed() bool {
	holders, ahead := tx.blockedBy()
	goesFirst := func(other *Tx) bool { return !other.waitsFor(tx, true, map[*Tx]bool{}) }
	return len(holders) == 0 && !slices.ContainsFunc(ahead, goesFirst)
}

// waitsFor reports whether a chain of waits leads from tx to target.
func (tx *Tx) waitsFor(target *Tx, throughQueues bool, seen map[*Tx]bool) bool {
	if tx.blockedBy == nil || seen[tx] {
		return false
	}
	seen[tx] = true
	next, ahead := tx.blockedBy()
	if throughQueues {
		next = append(next, ahead...)
	}
	return slices.ContainsFunc(next, func(b *Tx) bool { return b == target || b.waitsFor(target, throughQueues, seen) })
}
