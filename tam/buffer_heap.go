package tam

import "github.com/tamsim/tamsim/slot"

// NewHeapBuffer returns a buffer of heap tuples.
//
// Each row is copied or formed once, into the very shape that a page stores,
// so a flush has nothing left to convert.
func NewHeapBuffer(env BufferEnv) Buffer {
	return &heapBuffer{newSlotArray(env)}
}

// heapBuffer puts its tuples in slots only for an AM that wants slots.
type heapBuffer struct{ slotArray }

func (b *heapBuffer) held() int { return b.arena.Size() + len(b.tuples)*slotSize }

func (b *heapBuffer) Add(row *slot.Slot) (int, error) {
	tuple, err := row.CopyHeap(&b.arena)
	if err != nil {
		return 0, err
	}
	b.tuples = append(b.tuples, tuple)
	return b.held(), nil
}

// addTuples is Add for tuples whose lengths add up to size.
func (b *heapBuffer) addTuples(tuples []slot.Tuple, size int) {
	room, copies := b.arena.Alloc(size), b.tuples
	for _, tuple := range tuples {
		n := copy(room, tuple)
		copies, room = append(copies, room[:n:n]), room[n:]
	}
	b.tuples = copies
	b.env.Counters.BytesCopied += int64(size)
}

// addRows is Add for rows first up to end of a batch. It returns where it
// stopped, which is earlier if the buffer is full.
func (b *heapBuffer) addRows(rows *slot.Batch, first, end int) int {
	columns, before := rows.Desc.Len(), b.arena.Size()
	// No fixed-width row takes more than this, so a run of them cannot overfill.
	roomy := b.held()+(end-first)*(2*slotSize+2*columns*slot.DatumSize) < maxHeld
	base := len(b.tuples) - first
	next := func() int { return len(b.tuples) - base }
	for next() < end && b.held() < maxHeld {
		if roomy {
			b.tuples = slot.FormFixed(b.tuples, &b.arena, rows.Desc, rows.Values[next()*columns:end*columns])
		}
		if next() < end {
			b.tuples = append(b.tuples, slot.Form(&b.arena, rows.Desc, rows.Row(next())))
		}
	}
	b.env.Counters.TuplesFormed += int64(next() - first)
	b.env.Counters.BytesCopied += int64(b.arena.Size() - before)
	return next()
}

func (b *heapBuffer) Drain(write WriteFunc) error {
	return b.drainTuples(func(tuples []slot.Tuple) error {
		for _, tuple := range tuples {
			b.next().StoreHeap(tuple)
		}
		return write(b.take())
	})
}

func (b *heapBuffer) drainTuples(write func([]slot.Tuple) error) error {
	err := write(b.tuples)
	b.tuples = b.tuples[:0]
	b.arena.Reset()
	return err
}
