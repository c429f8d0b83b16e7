package modify

import (
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// meteredBuffer is the insert buffer of one partition. It passes rows to a buffer
// of the kind that the user chose, and tells the router how much that holds.
type meteredBuffer struct {
	Executor
	router *router
	leaf   *leaf
	kind   string

	inner      tam.Buffer // nil until the next row, after Close
	rows, held int
	kept       int // the most that inner has held, since a flush frees no memory
	gathered   int
}

// NewBuffer makes b the buffer of the [Inserter] whose Executor it is.
func (b *meteredBuffer) NewBuffer(kind string, _ *slot.Desc) tam.Buffer {
	b.kind = kind
	return b
}

func (b *meteredBuffer) Add(row *slot.Slot) (int, error) {
	if b.inner == nil {
		b.inner = b.Executor.NewBuffer(b.kind, b.leaf.table.Desc())
	}
	held, err := b.inner.Add(row)
	if held > b.kept {
		r := b.router
		r.memory += held - b.kept
		r.largestRow = max(r.largestRow, min(held-b.held, tam.MaxHeld/2))
		r.mostMemory = max(r.mostMemory, r.memory)
		b.kept = held
	}
	b.rows++
	b.held = held
	return held, err
}

func (b *meteredBuffer) Drain(write tam.WriteFunc) error {
	if b.rows == 0 {
		return nil
	}
	b.router.flushes++
	b.router.flushedRows += b.rows
	b.rows, b.held = 0, 0
	defer b.noteGathered()
	return b.inner.Drain(write)
}

// announce tells an observer that the router is about to flush the buffer.
func (b *meteredBuffer) announce() {
	if b.rows > 0 {
		event.Report(b.router.st.Observer, event.PartitionFlush{Table: b.leaf.table.Name})
	}
}

// noteGathered tells the router how much waits for the partition's indexes.
func (b *meteredBuffer) noteGathered() {
	now := b.leaf.in.indexes.Gathered()
	b.router.gathered += now - b.gathered
	b.gathered = now
}

// Close gives up the memory. The buffer may be used again.
func (b *meteredBuffer) Close() error {
	inner := b.inner
	if inner == nil {
		return nil
	}
	b.router.memory -= b.kept
	b.inner, b.rows, b.held, b.kept = nil, 0, 0, 0
	return inner.Close()
}
