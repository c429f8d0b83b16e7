package xact

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

const (
	// Lower ids mean "none", "bootstrap" and "frozen".
	firstXID tam.XID = 3
	// Ids are reserved this many at a time, so that few transactions pay a flush for one.
	reserveStep = 1024
	// Nothing freezes old rows, so ids must not wrap around.
	lastXID tam.XID = math.MaxInt32
)

// State is what a checkpoint remembers of transactions.
type State struct {
	Settled  tam.XID `json:"settled"`  // all before it have their fate in the commit log
	Reserved tam.XID `json:"reserved"` // none from it on has been used
	// Sum is the CRC of the fates before Settled, which never change. Format 1 has 0.
	Sum uint32 `json:"sum,omitempty"`
	// Recent is a copy of the commit log from Settled's byte on. That part still
	// changes, so no sum can cover it. Formats 1 and 2 have none.
	Recent []byte `json:"recent,omitempty"`
}

// Initial is the State of a new database.
var Initial = State{Settled: firstXID, Reserved: firstXID}

// Manager runs a database's transactions.
type Manager struct {
	log   tam.WAL
	clog  commitLog
	saved tam.XID // statuses before it are on disk; for checkpoints only

	mu       sync.Mutex
	next     tam.XID
	reserved tam.XID
	running  []*Tx // those with an id; never changed in place, so that snapshots can share it
	locks    map[string]*tableLock
	changed  sync.Cond // a waiter may be able to go on
}

// Open loads the commit log in dir. Recovery then calls Redo for each record,
// and EndRecovery.
func Open(fs vfs.FS, dir string, log tam.WAL, state State) (*Manager, error) {
	m := &Manager{log: log, clog: commitLog{fs: fs, dir: dir}, saved: state.Settled, reserved: state.Reserved, locks: map[string]*tableLock{}}
	m.changed.L = &m.mu
	return m, m.clog.load(state)
}

// Redo applies a commit record or a reservation, and ignores any other.
func (m *Manager) Redo(rec *wal.Record) {
	switch walrec.KindOf(rec) {
	case walrec.Commit:
		m.clog.set(rec.XID, tam.Committed)
	case walrec.ReserveXIDs:
		m.reserved = max(m.reserved, tam.XID(binary.LittleEndian.Uint32(rec.Main)))
	}
}

// EndRecovery aborts every transaction that may have begun and did not commit.
func (m *Manager) EndRecovery() {
	for xid := m.saved; xid < m.reserved; xid++ {
		if m.Status(xid) != tam.Committed {
			m.clog.set(xid, tam.Aborted)
		}
	}
	m.next = m.reserved
}

// Status implements [tam.Transactions].
func (m *Manager) Status(xid tam.XID) tam.Status {
	if xid < firstXID {
		return tam.Committed
	}
	m.clog.mu.RLock()
	defer m.clog.mu.RUnlock()
	return m.clog.peek(xid)
}

// State returns what a checkpoint must remember. The last one, which no
// transaction follows, gives back the ids that were reserved and not used.
func (m *Manager) State(last bool) State {
	m.mu.Lock()
	defer m.mu.Unlock()
	if last {
		m.reserved = m.next
	}
	state := State{Settled: m.next, Reserved: m.reserved}
	for _, tx := range m.running {
		state.Settled = min(state.Settled, tx.xid)
	}
	state.Sum = m.clog.sum(state.Settled)
	state.Recent = m.clog.between(state.Settled, m.next)
	return state
}

// Save makes the commit log durable, at least as far as state says it is.
func (m *Manager) Save(state State) error {
	if err := m.clog.save(m.saved); err != nil {
		return err
	}
	m.saved = state.Settled
	return nil
}

// AssignXID gives the transaction the next id if it has none, and returns its id.
func (tx *Tx) AssignXID() (tam.XID, error) {
	if tx.xid != 0 {
		return tx.xid, nil
	}
	m := tx.m
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.next == m.reserved {
		if err := m.reserve(); err != nil {
			return 0, err
		}
	}
	tx.xid = m.next
	m.running = append(slices.Clip(m.running), tx)
	m.next++
	return tx.xid, nil
}

func (m *Manager) reserve() error {
	limit := m.reserved + reserveStep
	if limit > lastXID {
		return pgerr.New(pgerr.ProgramLimitExceeded, "the database has used up its %d transaction ids", lastXID).
			WithHint("COPY its tables into a new data directory.")
	}
	rec := walrec.ReserveXIDs.New(0, binary.LittleEndian.AppendUint32(nil, uint32(limit)))
	// The statement that happens to come 1024th is not charged for it, so that
	// equal statements have equal counters.
	end, err := m.log.Insert(rec, new(tam.Counters))
	if err == nil {
		err = m.log.Flush(end)
	}
	if err == nil {
		m.reserved = limit
	}
	return err
}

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

func hasXID(xid tam.XID) func(*Tx) bool { return func(tx *Tx) bool { return tx.xid == xid } }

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
		m.running = slices.DeleteFunc(slices.Clone(m.running), hasXID(tx.xid))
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
	return &snapshot{m: m, own: tx.xid, cid: tx.cid, next: m.next, running: m.running}
}

type snapshot struct {
	m       *Manager
	own     tam.XID
	cid     uint32
	next    tam.XID // had not begun, like all after it
	running []*Tx   // had not ended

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
	case xid >= s.next || slices.ContainsFunc(s.running, hasXID(xid)) || s.m.Status(xid) != tam.Committed:
		return false
	}
	s.lastSeen.Store(uint32(xid))
	return true
}
