package tam

import (
	"cmp"
	"math"
	"slices"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/slot"
)

// MaxHeld bounds a buffer's memory whatever the limits say, so that a thousand
// huge rows are not held at once.
const MaxHeld = 16 << 20

// Batcher is the usual [MultiInsert]. It keeps rows in the executor's buffer, and
// when a limit is reached passes them to the AM and then to the callback.
type Batcher interface {
	MultiInsert
	BatchInserter
	// Limits returns the MaxRows and MaxBytes at which it flushes, for EXPLAIN.
	Limits() (rows, bytes int)
}

// WriteFunc stores rows and sets the TID of each. The rows are valid only during
// the call, and it must hold no lock when it returns.
type WriteFunc func(rows []*slot.Slot) error

// WriteTuplesFunc stores heap tuples, and puts the address of each in tids. It
// must not change the tuples, which are valid only during the call.
type WriteTuplesFunc func(tuples []slot.Tuple, tids []slot.TID) error

// NewBatcher returns a Batcher that has write store each batch.
func NewBatcher(st *Statement, opts MultiOptions, write WriteFunc) Batcher {
	b := newBatcher(st, opts)
	b.write = write
	return b
}

// NewTupleBatcher is [NewBatcher] for an AM that stores heap tuples. At the
// flush it makes a tuple of each row that is not one already.
func NewTupleBatcher(st *Statement, opts MultiOptions, write WriteTuplesFunc) Batcher {
	b := newBatcher(st, opts)
	b.write, b.writeTuples = b.writeAsTuples, write
	return b
}

// batcher is the proposal's TableModifyState, and the CopyMultiInsertBuffer of
// PostgreSQL 18.
type batcher struct {
	opts     MultiOptions
	counters *Counters
	observer Observer

	maxRows, maxBytes int
	rows, bytes, held int // in the buffer now

	write       WriteFunc
	writeTuples WriteTuplesFunc // or nil, if the AM takes slots
	callback    callback

	// For handoff.go.
	batches BatchBuffer // the buffer, if it is one
	view    *slot.Slot
}

func newBatcher(st *Statement, opts MultiOptions) *batcher {
	b := &batcher{
		opts:     opts,
		counters: st.Counters,
		observer: st.Events(),
		maxRows:  cmp.Or(opts.MaxRows, math.MaxInt),
		maxBytes: cmp.Or(opts.MaxBytes, math.MaxInt),
		callback: callback{onFlush: opts.OnFlush, onBatch: opts.OnFlushBatch},
	}
	b.batches, _ = opts.Buffer.(BatchBuffer)
	return b
}

func (b *batcher) Limits() (rows, bytes int) { return b.opts.MaxRows, b.opts.MaxBytes }

// Insert is table_modify_buffer_insert.
func (b *batcher) Insert(row *slot.Slot, size int) error {
	held, err := b.opts.Buffer.Add(row)
	if err != nil {
		return err
	}
	b.rows++
	b.bytes += size
	b.held = held
	event.Report(b.observer, RowBuffered{Row: row, Waiting: b.rows, Bytes: b.bytes})
	return b.flushIfFull()
}

func (b *batcher) flushIfFull() error {
	switch {
	case b.rows >= b.maxRows:
		return b.flush(event.OnRows, &b.counters.FlushesOnRows)
	case b.bytes >= b.maxBytes:
		return b.flush(event.OnBytes, &b.counters.FlushesOnBytes)
	case b.held >= MaxHeld:
		return b.flush(event.OnMemory, &b.counters.FlushesOnMemory)
	}
	return nil
}

func (b *batcher) Flush() error { return b.flush(event.OnRequest, &b.counters.FlushesOnRequest) }

func (b *batcher) End() error { return b.flush(event.OnEnd, &b.counters.FlushesOnRequest) }

// Abort leaves the waiting rows to the executor, which closes the buffer.
func (b *batcher) Abort() { b.rows, b.bytes, b.held = 0, 0, 0 }

// flush is table_modify_buffer_flush.
func (b *batcher) flush(cause FlushCause, count *int64) error {
	if b.rows == 0 {
		return nil
	}
	*count++
	b.counters.MostBytesBuffered = max(b.counters.MostBytesBuffered, int64(b.held))
	event.Report(b.observer, Flush{Rows: b.rows, Cause: cause})
	b.rows, b.bytes, b.held = 0, 0, 0
	if b.opts.BatchHandoff && b.batches != nil && b.writeTuples != nil {
		return b.batches.DrainBatch(b.storeBatch)
	}
	return b.opts.Buffer.Drain(b.store)
}

// store writes first and calls back after, when no page is locked any more.
func (b *batcher) store(rows []*slot.Slot) error {
	if err := b.write(rows); err != nil {
		return err
	}
	return b.callback.stored(rows)
}

// writeAsTuples does what heap_multi_insert does first and last: it gets a tuple
// from each slot, and gives each slot its TID.
func (b *batcher) writeAsTuples(rows []*slot.Slot) error {
	m := newMemoryContext(BufferEnv{})
	defer deleteContext(&m)
	if err := m.fetchTuples(rows); err != nil {
		return err
	}
	m.tids = slices.Grow(m.tids[:0], len(rows))[:len(rows)]
	if err := b.writeTuples(m.tuples, m.tids); err != nil {
		return err
	}
	for i, row := range rows {
		row.SetTID(m.tids[i])
	}
	return nil
}

// callback numbers the stored rows, and passes them to the executor.
type callback struct {
	onFlush FlushFunc
	onBatch FlushBatchFunc
	ordinal int64 // of the next row
}

func (c *callback) wanted() bool { return c.onFlush != nil || c.onBatch != nil }

func (c *callback) stored(rows []*slot.Slot) error {
	first := c.ordinal
	c.ordinal += int64(len(rows))
	if c.onFlush != nil {
		for i, row := range rows {
			if err := c.onFlush(first+int64(i), row); err != nil {
				return err
			}
		}
	}
	if c.onBatch != nil {
		return c.onBatch(first, rows)
	}
	return nil
}
