package main

import (
	"iter"
	"sync"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Open starts the AM. It keeps nothing on disk, so it needs nothing of Env.
func Open(tam.Env) (tam.AM, error) {
	return &memory{tables: map[tam.FileNumber]*storage{}}, nil
}

// memory is the AM: one for a database, shared by its sessions.
type memory struct {
	mu     sync.Mutex
	tables map[tam.FileNumber]*storage
}

// storage is one table's rows. A tuple never changes once it is appended, so
// a scan needs the lock only to learn how many there are.
type storage struct {
	mu     sync.Mutex
	tuples []slot.Tuple
	arena  slot.Arena // holds their bytes, and is never reset
}

// Create leaves the work to Open, which must cope with a missing table anyway:
// after a restart the catalog has the table, and this AM does not.
func (*memory) Create(*tam.Statement, tam.Relation) error { return nil }

// Sync has nothing to make durable. The AM does not claim to be [tam.Durable].
func (*memory) Sync(*tam.Statement) error { return nil }

func (m *memory) Open(st *tam.Statement, rel tam.Relation, _ tam.InsertOptions) (tam.Table, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables[rel.File] == nil {
		m.tables[rel.File] = new(storage)
	}
	return &table{storage: m.tables[rel.File], st: st, desc: rel.Desc}, nil
}

func (m *memory) Drop(file tam.FileNumber) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.tables, file)
	return nil
}

// table is a table in the hands of one statement.
type table struct {
	*storage
	st    *tam.Statement
	desc  *slot.Desc
	locks int64
}

// tidOf makes an address of a position. Offsets count from 1.
func tidOf(i int) slot.TID {
	const perBlock = 1000
	return slot.TID{Block: uint32(i / perBlock), Offset: uint16(i%perBlock + 1)}
}

// write appends rows under one lock. That is the fixed cost which multi-insert
// spreads over a batch here.
func (t *table) write(rows []*slot.Slot) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.locks++
	for _, row := range rows {
		// The slot is only lent, so the row is copied.
		tuple, err := row.CopyHeap(&t.arena)
		if err != nil {
			return err
		}
		// An AM is never told of commit or abort. It records who wrote the
		// row, and each scan asks its snapshot.
		tid := tidOf(len(t.tuples))
		tuple.Stamp(uint32(t.st.XID), t.st.CID, tid, 0)
		row.SetTID(tid)
		t.tuples = append(t.tuples, tuple)
	}
	return nil
}

func (t *table) Insert(row *slot.Slot) error { return t.write([]*slot.Slot{row}) }

// An optional interface is found by type assertion, so a misspelt method would
// silently mean single inserts. This line has the compiler check.
var _ tam.MultiInserter = (*table)(nil)

// BeginMultiInsert leaves buffering, the limits and the flush callback to the
// batcher.
func (t *table) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	return tam.NewBatcher(t.st, opts, t.write), nil
}

func (t *table) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		// The lock must not be held across yield, where the caller may insert
		// into this very table.
		t.mu.Lock()
		tuples := t.tuples
		t.mu.Unlock()

		row := slot.New(t.desc, t.st.Counters)
		for _, tuple := range tuples {
			if !t.st.Snapshot.Visible(tam.XID(tuple.Xmin()), tuple.CID()) {
				continue
			}
			row.StoreHeap(tuple)
			row.SetTID(tuple.TID())
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Close reports a counter of the AM's own, which EXPLAIN ANALYZE and bench show.
func (t *table) Close() error {
	t.st.Counters.Add("memory locks", t.locks)
	return nil
}
