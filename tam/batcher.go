package tam

import (
	"cmp"
	"math"

	"github.com/tamsim/tamsim/slot"
)

// maxHeld bounds a buffer's memory whatever the limits say, so that a thousand
// huge rows are not held at once.
const maxHeld = 16 << 20

// WriteFunc stores rows and sets the TID of each. They are valid only during
// the call.
type WriteFunc func(rows []*slot.Slot) error

// NewBatcher returns the usual MultiInsert: it keeps rows in opts.Buffer, and
// when a limit is reached passes them to write and then to the callback.
func NewBatcher(st *Statement, opts MultiOptions, write WriteFunc) MultiInsert {
	return newBatcher(st, opts, write)
}

func newBatcher(st *Statement, opts MultiOptions, write WriteFunc) *batcher {
	b := &batcher{
		st:       st,
		buffer:   opts.Buffer,
		maxRows:  cmp.Or(opts.MaxRows, math.MaxInt),
		maxBytes: cmp.Or(opts.MaxBytes, math.MaxInt),
		write:    write,
		callback: callback{onFlush: opts.OnFlush},
	}
	store := b.store // bound once rather than at each flush
	b.drain = func() error { return b.buffer.Drain(store) }
	return b
}

type batcher struct {
	st                *Statement
	buffer            Buffer
	maxRows, maxBytes int
	rows, bytes       int // in the buffer now

	write WriteFunc
	drain func() error // empties the buffer into storage, and calls back
	callback
	view *slot.Slot // onto a row of a slot.Batch
}

func (b *batcher) Insert(row *slot.Slot, size int) error {
	held, err := b.buffer.Add(row)
	if err != nil {
		return err
	}
	b.rows++
	b.bytes += size
	if b.st.Trace != nil {
		b.st.Tracef("row buffered: %d waiting, %d bytes toward the limit", b.rows, b.bytes)
	}
	if b.rows < b.maxRows && b.bytes < b.maxBytes && held < maxHeld {
		return nil
	}
	return b.flushIfFull(held)
}

func (b *batcher) flushIfFull(held int) error {
	switch c := b.st.Counters; {
	case b.rows >= b.maxRows:
		return b.flush(&c.FlushesOnRows, "batch_rows is reached")
	case b.bytes >= b.maxBytes:
		return b.flush(&c.FlushesOnBytes, "batch_bytes is reached")
	case held >= maxHeld:
		return b.flush(&c.FlushesOnMemory, "the buffer holds 16 MB")
	}
	return nil
}

func (b *batcher) InsertBatch(rows *slot.Batch) error {
	if buffer, ok := b.buffer.(*heapBuffer); ok && b.st.Trace == nil {
		return b.formBatch(buffer, rows)
	}
	if b.view == nil {
		b.view = slot.New(rows.Desc, b.st.Counters)
	}
	for i, size := range rows.Sizes {
		b.view.StoreVirtual(rows.Row(i))
		if err := b.Insert(b.view, int(size)); err != nil {
			return err
		}
	}
	return nil
}

// formBatch has the buffer form at once all the rows up to the next flush.
func (b *batcher) formBatch(buffer *heapBuffer, rows *slot.Batch) error {
	for first := 0; first < rows.Len(); {
		end, last := first, first+min(rows.Len()-first, b.maxRows-b.rows)
		for ; end < last && b.bytes < b.maxBytes; end++ {
			b.bytes += int(rows.Sizes[end])
		}
		stopped := buffer.addRows(rows, first, end)
		for _, size := range rows.Sizes[stopped:end] {
			b.bytes -= int(size)
		}
		b.rows += stopped - first
		if err := b.flushIfFull(buffer.held()); err != nil {
			return err
		}
		first = stopped
	}
	return nil
}

func (b *batcher) Flush() error { return b.flush(&b.st.Counters.FlushesOnRequest, "the caller asks") }

func (b *batcher) End() error { return b.flush(&b.st.Counters.FlushesOnRequest, "the statement ends") }

func (b *batcher) Abort() { b.rows, b.bytes = 0, 0 }

func (b *batcher) flush(count *int64, cause string) error {
	if b.rows == 0 {
		return nil
	}
	*count++
	if b.st.Trace != nil {
		b.st.Tracef("flush of %d buffered, because %s", b.rows, cause)
	}
	b.rows, b.bytes = 0, 0
	return b.drain()
}

// store writes first and calls back after, when no page is locked any more.
func (b *batcher) store(rows []*slot.Slot) error {
	if err := b.write(rows); err != nil || b.onFlush == nil {
		return err
	}
	for _, row := range rows {
		if err := b.stored(row); err != nil {
			return err
		}
	}
	return nil
}
