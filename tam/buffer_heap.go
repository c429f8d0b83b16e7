package tam

import "github.com/tamsim/tamsim/slot"

// NewHeapBuffer returns a buffer of heap tuples.
//
// Each row is copied or formed once, into the very shape that a page stores,
// so a flush has nothing left to convert.
func NewHeapBuffer(env BufferEnv) Buffer {
	return &heapBuffer{arenaBuffer{slotArray: slotArray{env: env}}}
}

type heapBuffer struct{ arenaBuffer }

func (b *heapBuffer) Add(row *slot.Slot) (int, error) {
	tuple, err := row.CopyHeap(&b.arena)
	if err != nil {
		return 0, err
	}
	b.next().StoreHeap(tuple)
	return b.arena.Size() + b.used*slotSize, nil
}
