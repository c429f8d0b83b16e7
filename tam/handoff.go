package tam

import (
	"iter"
	"slices"

	"github.com/tamsim/tamsim/slot"
)

// The shortcut of tamsim.handoff = batch. A narrow row takes longer to pass
// through a slot, the executor and the batcher than to copy, so a scan, a
// multi-insert and a buffer may each pass many in a [slot.Batch]. The outcome
// must be that of the plain method called once a row: the same flushes, pages and
// WAL. The executor uses what it finds, and EXPLAIN says what it did not.

// BatchScanner is a [Table] that yields many rows at a time.
type BatchScanner interface {
	// ScanBatches yields the rows that Scan would, as tuples whose sizes are their
	// lengths. A batch is valid until the next.
	ScanBatches() iter.Seq2[*slot.Batch, error]
}

// BatchInserter is a [MultiInsert] that takes many rows in one call. A [Batcher]
// gets them in either shape. Any other gets values, unless its AM's [Traits] ask
// for tuples.
type BatchInserter interface {
	InsertBatch(rows *slot.Batch) error
}

// BatchBuffer is a [Buffer] of heap tuples, which rows enter and leave in batches.
type BatchBuffer interface {
	// AddBatch adds the leading rows: all of them, or up to the one that brings it
	// to [MaxHeld]. It returns how many, and the memory now held. They are of
	// either shape, and hold no TOAST pointer. If they are lent, they stay valid
	// until the buffer has next been drained, and need not be copied.
	AddBatch(rows *slot.Batch, lent bool) (added, held int, err error)

	// DrainBatch is Drain without slots. [NewTupleBatcher] uses it.
	DrainBatch(write func(desc *slot.Desc, tuples []slot.Tuple) error) error
}

// InsertBatch adds the rows to the buffer in runs, each up to the next flush.
func (b *batcher) InsertBatch(rows *slot.Batch) (err error) {
	if b.view == nil {
		b.view = slot.New(rows.Desc, b.counters)
	}
	for first := 0; first < rows.Len(); {
		added := 1
		if end := b.endOfRun(rows, first); end > first {
			added, err = b.insertRun(rows.Slice(first, end))
		} else {
			rows.Store(first, b.view)
			err = b.Insert(b.view, int(rows.Sizes[first]))
		}
		if err != nil {
			return err
		}
		first += added
	}
	return nil
}

// endOfRun returns the end of the rows that the buffer can take in one call. Up
// to the row limit that is all of them, but for a tuple with a TOAST pointer.
func (b *batcher) endOfRun(rows *slot.Batch, first int) int {
	if b.batches == nil {
		return first
	}
	end := first + min(rows.Len()-first, b.maxRows-b.rows)
	for i := first; i < end && rows.Detoaster != nil; i++ {
		if rows.Tuples[i].Infomask()&slot.HasExternal != 0 {
			return i
		}
	}
	return end
}

// insertRun adds the leading rows up to a limit, and returns how many. If that
// limit causes a flush, they are gone before the caller is back, so it lends them.
func (b *batcher) insertRun(run slot.Batch) (int, error) {
	count, bytes := b.withinByteLimit(run.Sizes)
	run = run.Slice(0, count)
	added, held, err := b.batches.AddBatch(&run, b.rows+count >= b.maxRows || bytes >= b.maxBytes)
	if err != nil {
		return 0, err
	}
	if added < count {
		_, bytes = b.withinByteLimit(run.Sizes[:added])
	}
	if b.observer != nil {
		e := RowBuffered{Row: b.view, Waiting: b.rows, Bytes: b.bytes}
		for i, size := range run.Sizes[:added] {
			run.Store(i, b.view)
			e.Waiting++
			e.Bytes += int(size)
			b.observer(e)
		}
	}
	b.rows, b.bytes, b.held = b.rows+added, bytes, held
	return added, b.flushIfFull()
}

// withinByteLimit returns how many more rows the batch takes, and its bytes then.
func (b *batcher) withinByteLimit(sizes []int32) (count, bytes int) {
	limit := b.maxBytes
	for bytes = b.bytes; count < len(sizes) && bytes < limit; count++ {
		bytes += int(sizes[count])
	}
	return count, bytes
}

// storeBatch is [batcher.store] for tuples that are in no slot. Only the callback,
// if there is one, gets them in slots.
func (b *batcher) storeBatch(desc *slot.Desc, tuples []slot.Tuple) error {
	m := newMemoryContext(BufferEnv{Desc: desc, Counters: b.counters})
	defer deleteContext(&m)
	m.tids = slices.Grow(m.tids[:0], len(tuples))[:len(tuples)]
	if err := b.writeTuples(tuples, m.tids); err != nil || !b.callback.wanted() {
		return err
	}
	// One slot serves for every row, unless the callback wants them all at once.
	for i, tuple := range tuples {
		row := m.nextSlot()
		row.StoreHeap(tuple)
		row.SetTID(m.tids[i])
		if b.callback.onBatch != nil && i+1 < len(tuples) {
			continue
		}
		if err := b.callback.stored(m.slots[:m.used]); err != nil {
			return err
		}
		m.used = 0
	}
	return nil
}

// AddBatch implements [BatchBuffer]. Lent bytes count as copied too, so that the
// counters do not depend on where the calls happen to end.
func (b *heapBuffer) AddBatch(rows *slot.Batch, lent bool) (added, held int, err error) {
	m := b.memory
	before := m.arena.Size() + m.borrowed
	if rows.Shape == slot.AsTuples {
		added = b.addTuples(rows.Tuples, lent)
	} else {
		for ; added < rows.Len() && b.held() < MaxHeld; added++ {
			tuple, err := rows.Tuple(added, &m.arena)
			if err != nil {
				return 0, 0, err
			}
			m.tuples = append(m.tuples, tuple)
		}
		m.env.Counters.TuplesFormed += int64(added)
	}
	m.env.Counters.BytesCopied += int64(m.arena.Size() + m.borrowed - before)
	return added, b.held(), nil
}

func (b *heapBuffer) addTuples(tuples []slot.Tuple, lent bool) (added int) {
	m, size := b.memory, 0
	for room := MaxHeld - b.held(); added < len(tuples) && size+added*slotSize < room; added++ {
		size += len(tuples[added])
	}
	if lent {
		m.tuples = append(m.tuples, tuples[:added]...)
		m.borrowed += size
		return added
	}
	block, copies := m.arena.Alloc(size), m.tuples
	for _, tuple := range tuples[:added] {
		n := copy(block, tuple)
		copies = append(copies, block[:n:n])
		block = block[n:]
	}
	m.tuples = copies
	return added
}

// DrainBatch implements [BatchBuffer].
func (b *heapBuffer) DrainBatch(write func(*slot.Desc, []slot.Tuple) error) error {
	m := b.memory
	if len(m.pointers) == 0 {
		defer m.reset()
		return write(m.env.Desc, m.tuples)
	}
	return b.Drain(func(rows []*slot.Slot) error {
		followed := newMemoryContext(m.env)
		defer deleteContext(&followed)
		if err := followed.fetchTuples(rows); err != nil {
			return err
		}
		return write(m.env.Desc, followed.tuples)
	})
}
