package tam

import "github.com/tamsim/tamsim/slot"

// NewHeapBuffer returns a buffer of heap tuples, as in PostgreSQL 18's COPY.
//
// Each row is copied or formed once, into the very shape that a page stores,
// so a flush has nothing left to convert.
func NewHeapBuffer(env BufferEnv) Buffer { return &heapBuffer{newMemoryContext(env)} }

type heapBuffer struct{ memory *memoryContext }

// Add is ExecCopySlotHeapTuple.
func (b *heapBuffer) Add(row *slot.Slot) (int, error) {
	m := b.memory
	tuple, err := m.keepPointers(row, len(m.tuples)).CopyHeap(&m.arena)
	if err != nil {
		return 0, err
	}
	m.tuples = append(m.tuples, tuple)
	return b.held(), nil
}

func (b *heapBuffer) held() int {
	m := b.memory
	return m.arena.Size() + m.borrowed + len(m.tuples)*slotSize
}

func (b *heapBuffer) Drain(write WriteFunc) error {
	m := b.memory
	defer m.reset()
	for _, tuple := range m.tuples {
		m.nextSlot().StoreHeap(tuple)
	}
	return m.writeSlots(0, write)
}

func (b *heapBuffer) Close() error {
	deleteContext(&b.memory)
	return nil
}
