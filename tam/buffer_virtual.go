package tam

import "github.com/tamsim/tamsim/slot"

// NewVirtualBuffer returns a buffer of virtual slots, as in PostgreSQL 18's
// COPY and in v25 of the proposal.
//
// It suits rows that arrive as values. A row that arrives as a tuple is taken
// apart here and put together again at the flush, and on a wide table that
// costs more than batching saves.
func NewVirtualBuffer(env BufferEnv) Buffer {
	return &virtualBuffer{newSlotArray(env)}
}

type virtualBuffer struct{ slotArray }

func (b *virtualBuffer) Add(row *slot.Slot) (int, error) {
	err := b.next().CopyFrom(row, &b.arena)
	return b.arena.Size() + b.used*(slotSize+b.env.Desc.Len()*slot.DatumSize), err
}

func (b *virtualBuffer) Drain(write WriteFunc) error {
	defer b.arena.Reset()
	return write(b.take())
}
