package xact

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/wal"
)

// Tx is a transaction. It gets an id only when it first writes, so one that
// only reads leaves no trace.
type Tx struct {
	m    *Manager
	xid  tam.XID
	cid  uint32
	used bool // something may carry cid

	// Under m.mu.
	locked    []string
	blockedBy blockers // nil unless it is waiting
}

// Begin starts a transaction.
func (m *Manager) Begin() *Tx { return &Tx{m: m} }

// XID returns the transaction's id, or 0 if it has not written.
func (tx *Tx) XID() tam.XID { return tx.xid }

// CID returns the number of the current command.
func (tx *Tx) CID() uint32 { return tx.cid }

// UseCID notes that the current command writes.
func (tx *Tx) UseCID() { tx.used = true }

// NextCommand is CommandCounterIncrement: it makes what the current command wrote
// visible to later ones. A command that only read passes its number on.
func (tx *Tx) NextCommand() {
	if tx.used {
		tx.cid++
		tx.used = false
	}
}

// LogCommit inserts the commit record. The transaction is committed from the
// moment that the WAL is flushed to end; then the caller must call End.
func (tx *Tx) LogCommit(c *tam.Counters, logical bool) (end wal.LSN, err error) {
	return tx.m.log.Insert(walrec.NewCommit(tx.xid, time.Now(), logical), c)
}

// LogAbort inserts the abort record. It is only for those who read the WAL, and
// so may fail: recovery aborts whatever has no commit record.
func (tx *Tx) LogAbort(c *tam.Counters) {
	_, _ = tx.m.log.Insert(walrec.Abort.New(tx.xid, walrec.Timestamp(time.Now())), c)
}

// End publishes the transaction's fate and releases its locks.
func (tx *Tx) End(fate tam.Status) {
	m := tx.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if tx.xid != 0 {
		m.clog.set(tx.xid, fate)
		delete(m.running, tx.xid)
	}
	for _, name := range tx.locked {
		m.unlock(name, tx)
	}
	m.changed.Broadcast()
}

// Snapshot returns what the current command sees, as of now.
func (tx *Tx) Snapshot() tam.Snapshot {
	m := tx.m
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &snapshot{m: m, own: tx.xid, cid: tx.cid, next: m.next}
	for xid := range m.running {
		s.running = append(s.running, xid)
	}
	return s
}

type snapshot struct {
	m       *Manager
	own     tam.XID
	cid     uint32
	next    tam.XID   // had not begun, like all after it
	running []tam.XID // had not ended

	lastSeen atomic.Uint32 // neighbouring rows mostly share a transaction
}

func (s *snapshot) Visible(xid tam.XID, cid uint32) bool {
	switch {
	case xid == 0:
		return false
	case xid == s.own:
		return cid < s.cid
	case uint32(xid) == s.lastSeen.Load():
		return true
	case xid >= s.next || slices.Contains(s.running, xid) || s.m.Status(xid) != tam.Committed:
		return false
	}
	s.lastSeen.Store(uint32(xid))
	return true
}
