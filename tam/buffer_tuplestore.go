package tam

import (
	"github.com/tamsim/tamsim/internal/tuplestore"
	"github.com/tamsim/tamsim/slot"
)

// NewTuplestoreBuffer returns a buffer of minimal tuples in a tuplestore, which
// spills to a file past work_mem.
//
// A row that arrives as a tuple is never taken apart, but it is copied twice:
// into a minimal tuple here, and into a heap tuple at the flush.
func NewTuplestoreBuffer(env BufferEnv) Buffer {
	return &tuplestoreBuffer{
		memory: newMemoryContext(env),
		store:  tuplestore.Store{Counters: env.Counters, WorkMem: env.WorkMem, CreateTemp: env.CreateTemp},
	}
}

type tuplestoreBuffer struct {
	memory *memoryContext
	store  tuplestore.Store
	rows   int
}

func (b *tuplestoreBuffer) Add(row *slot.Slot) (int, error) {
	err := b.store.Put(b.memory.keepPointers(row, b.rows))
	b.rows++
	return b.store.Held(), err
}

// Drain writes a batch that spilled in pieces, since it does not fit in memory.
func (b *tuplestoreBuffer) Drain(write WriteFunc) error {
	defer func() {
		b.store.Clear()
		b.memory.reset()
		b.rows = 0
	}()
	piece := 0
	for n := 1; n <= b.rows; n++ {
		row := b.memory.nextSlot()
		if _, err := b.store.Next(row); err != nil {
			return err
		}
		piece += row.Size()
		if n < b.rows && piece+b.memory.used*slotSize < MaxHeld {
			continue
		}
		if err := b.memory.writeSlots(n-b.memory.used, write); err != nil {
			return err
		}
		b.store.Release()
		b.memory.reset()
		piece = 0
	}
	return nil
}

func (b *tuplestoreBuffer) Close() error {
	deleteContext(&b.memory)
	return b.store.Close()
}
