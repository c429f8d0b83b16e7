package tam

import "github.com/tamsim/tamsim/slot"

// NewVirtualBuffer returns a buffer of virtual slots, as in PostgreSQL 18's
// COPY and in v25 of the proposal.
//
// It suits rows that arrive as values. A row that arrives as a tuple is taken
// apart here and put together again at the flush, and on a wide table that
// costs more than batching saves.
func NewVirtualBuffer(env BufferEnv) Buffer {
	return &virtualBuffer{arenaBuffer{slotArray: slotArray{env: env}}}
}

type virtualBuffer struct{ arenaBuffer }

func (b *virtualBuffer) Add(row *slot.Slot) (int, error) {
	err := b.next().CopyFrom(row, &b.arena)
	return b.arena.Size() + b.used*(slotSize+b.env.Desc.Len()*slot.DatumSize), err
}
