package tam

import "github.com/tamsim/tamsim/slot"

// NewVirtualBuffer returns a buffer of virtual slots, as in v25 of the proposal.
//
// It suits rows that arrive as values. A row that arrives as a tuple is taken
// apart here and put together again at the flush, and on a wide table that
// costs more than batching saves.
func NewVirtualBuffer(env BufferEnv) Buffer {
	return &virtualBuffer{memory: newMemoryContext(env), perRow: slotSize + env.Desc.Len()*slot.DatumSize}
}

type virtualBuffer struct {
	memory *memoryContext
	perRow int // bytes of a slot and its datums
}

// Add is ExecCopySlot.
func (b *virtualBuffer) Add(row *slot.Slot) (int, error) {
	m := b.memory
	row = m.keepPointers(row, m.used)
	err := m.nextSlot().CopyFrom(row, &m.arena)
	return m.arena.Size() + m.used*b.perRow, err
}

func (b *virtualBuffer) Drain(write WriteFunc) error {
	defer b.memory.reset()
	return b.memory.writeSlots(0, write)
}

func (b *virtualBuffer) Close() error {
	deleteContext(&b.memory)
	return nil
}
