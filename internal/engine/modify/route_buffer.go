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
	if _, ok := b.open().(tam.BatchBuffer); ok {
		return meteredBatchBuffer{b}
	}
	return b
}

func (b *meteredBuffer) open() tam.Buffer {
	if b.inner == nil {
		b.inner = b.Executor.NewBuffer(b.kind, b.leaf.table.Desc())
	}
	return b.inner
}

func (b *meteredBuffer) Add(row *slot.Slot) (int, error) {
	held, err := b.open().Add(row)
	b.noteAdded(1, held)
	return held, err
}

func (b *meteredBuffer) noteAdded(rows, held int) {
	if r := b.router; held > b.kept {
		r.memory += held - b.kept
		r.largestRow = max(r.largestRow, min(held-b.held, tam.MaxHeld/2))
		r.mostMemory = max(r.mostMemory, r.memory)
		b.kept = held
	}
	b.rows += rows
	b.held = held
}

func (b *meteredBuffer) Drain(write tam.WriteFunc) error {
	defer b.noteDrained()
	return b.open().Drain(write)
}

func (b *meteredBuffer) noteDrained() {
	b.router.flushes += min(b.rows, 1)
	b.router.flushedRows += b.rows
	b.rows, b.held = 0, 0
	b.noteGathered()
}

// meteredBatchBuffer is a meteredBuffer around a [tam.BatchBuffer].
type meteredBatchBuffer struct{ *meteredBuffer }

func (b meteredBatchBuffer) AddBatch(rows *slot.Batch, lent bool) (int, int, error) {
	added, held, err := b.open().(tam.BatchBuffer).AddBatch(rows, lent)
	b.noteAdded(added, held)
	return added, held, err
}

func (b meteredBatchBuffer) DrainBatch(write func(*slot.Desc, []slot.Tuple) error) error {
	defer b.noteDrained()
	return b.open().(tam.BatchBuffer).DrainBatch(write)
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
