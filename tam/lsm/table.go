package lsm

import (
	"iter"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// table is a relation opened by one statement.
type table struct {
	st        *tam.Statement
	rel       tam.Relation
	store     tam.Store
	numbering *numbering

	arena   slot.Arena
	entries []tam.Entry

	writes, sstables, bytes int64
}

func (t *table) Insert(row *slot.Slot) error { return t.write([]*slot.Slot{row}) }

// write stores rows with one write to the log and the memtable.
func (t *table) write(rows []*slot.Slot) error {
	entries, err := t.encode(rows)
	if err != nil {
		return err
	}
	t.writes++
	if t.st.Trace != nil {
		t.st.Tracef("lsm: one write of %d, from %v", len(rows), rows[0].TID())
	}
	return t.store.Write(entries)
}

// encode numbers the rows, and returns entries that last until its next call.
func (t *table) encode(rows []*slot.Slot) ([]tam.Entry, error) {
	first, err := t.numbering.reserve(t.store, len(rows))
	if err != nil {
		return nil, err
	}
	t.arena.Reset()
	t.entries = t.entries[:0]
	for i, row := range rows {
		tuple, err := row.CopyHeap(&t.arena)
		if err != nil {
			return nil, err
		}
		// The key holds the address. Left out of the tuple, it leaves every header
		// of a statement the same, and those compress to almost nothing.
		tuple.Stamp(uint32(t.st.XID), t.st.CID, slot.TID{}, 0)
		row.SetTID(tidOf(first + uint64(i)))
		t.entries = append(t.entries, tam.Entry{Key: appendKey(t.arena.Alloc(keySize)[:0], row.TID()), Value: tuple})
	}
	t.bytes += int64(t.arena.Size())
	return t.entries, nil
}

func (t *table) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		row := slot.New(t.rel.Desc, t.st.Counters)
		for e, err := range t.store.Scan(nil, nil) {
			if err == nil {
				err = decode(e, row)
			}
			if tuple := slot.Tuple(e.Value); err == nil && !t.st.Snapshot.Visible(tam.XID(tuple.Xmin()), tuple.CID()) {
				// Dead rows may go on for long, and the caller is not running.
				err = t.st.Context.Err()
				if err == nil {
					continue
				}
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
	}
}

// Fetch makes the table a [tam.Fetcher].
func (t *table) Fetch(tid slot.TID) (*slot.Slot, tam.XID, error) {
	// This comes first, since a row leaves the list only once it is in the store.
	if m := t.numbering.loaderOf(numberOf(tid)); m != nil {
		if m.table != t {
			return nil, m.table.st.XID, nil
		}
		if err := m.ingest(); err != nil {
			return nil, 0, err
		}
	}
	key := appendKey(nil, tid)
	value, found, err := t.store.Get(key)
	if !found {
		return nil, 0, err
	}
	row := slot.New(t.rel.Desc, t.st.Counters)
	if err := decode(tam.Entry{Key: key, Value: value}, row); err != nil {
		return nil, 0, err
	}
	return row, tam.XID(slot.Tuple(value).Xmin()), nil
}

func (t *table) Close() error {
	if t.bytes > 0 {
		t.st.Counters.Add("lsm writes", t.writes)
		t.st.Counters.Add("lsm sstables", t.sstables)
		t.st.Counters.Add("lsm bytes", t.bytes)
	}
	return nil
}
