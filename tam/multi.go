package tam

import "github.com/tamsim/tamsim/slot"

// MultiInserter is a [Table] that can take rows in batches. Most need only
// hand [NewBatcher] a function that writes one.
type MultiInserter interface {
	BeginMultiInsert(opts MultiOptions) (MultiInsert, error)
}

// MultiOptions are the executor's side of a multi-insert.
type MultiOptions struct {
	// A batch should end with the row that brings it to MaxRows rows, or to
	// MaxBytes of the sizes given to Insert. Zero is no limit.
	MaxRows, MaxBytes int
	// Buffer is an empty buffer of the kind that the user chose. The AM may
	// use it or not; the executor closes it.
	Buffer Buffer
	// OnFlush is the flush callback, or nil.
	OnFlush FlushFunc
	// OnFlushBatch is a flush callback for many rows at once, or nil. It comes
	// after their OnFlush. The batchers and the fallback honour it.
	OnFlushBatch FlushBatchFunc
	// BatchHandoff says that tamsim.handoff is batch: rows may then leave a
	// [BatchBuffer] many at a call, in no slot.
	BatchHandoff bool
}

// FlushFunc is told of every row once its TID is set: once, in the order of
// insertion, on the caller's goroutine. The ordinal counts rows from 0, and the
// slot is valid only during the call. Indexes hang on this. An error must end
// the flush, and be returned from the call that caused it.
type FlushFunc func(ordinal int64, row *slot.Slot) error

// FlushBatchFunc is a [FlushFunc] for rows that were stored together. First is
// the ordinal of rows[0].
type FlushBatchFunc func(first int64, rows []*slot.Slot) error

// MultiInsert is a multi-insert under way. It is finished by End or, after any
// error (End's too), by Abort.
type MultiInsert interface {
	// Insert takes a row, which the caller reuses as soon as Insert returns,
	// and flushes if the AM sees fit. Size is what the row counts toward
	// MaxBytes: in COPY the length of its line, elsewhere of its tuple.
	Insert(row *slot.Slot, size int) error

	// Flush stores every row taken so far, and calls back for each.
	Flush() error

	// End flushes and finishes.
	End() error

	// Abort finishes, and neither stores nor calls back for the rows that are
	// waiting. Those already stored die with their transaction.
	Abort()
}

// BeginMultiInsert starts a multi-insert on any table. One that cannot batch
// gets a fallback that inserts each row as it comes, so callers need not care.
func BeginMultiInsert(t Table, opts MultiOptions) (MultiInsert, error) {
	if m, ok := t.(MultiInserter); ok {
		return m.BeginMultiInsert(opts)
	}
	return &rowByRow{table: t, callback: callback{onFlush: opts.OnFlush, onBatch: opts.OnFlushBatch}}, nil
}

// RowByRow returns a MultiInsert that is nothing but single inserts.
func RowByRow(t Table, onFlush FlushFunc) MultiInsert {
	return &rowByRow{table: t, callback: callback{onFlush: onFlush}}
}

type rowByRow struct {
	table    Table
	callback callback
	batch    [1]*slot.Slot
}

func (r *rowByRow) Insert(row *slot.Slot, _ int) error {
	if err := r.table.Insert(row); err != nil || !r.callback.wanted() {
		return err
	}
	r.batch[0] = row
	return r.callback.stored(r.batch[:])
}

func (*rowByRow) Flush() error { return nil }
func (*rowByRow) End() error   { return nil }
func (*rowByRow) Abort()       {}
