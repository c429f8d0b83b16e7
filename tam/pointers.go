package tam

import "github.com/tamsim/tamsim/slot"

// A row may hold pointers to values in its source's TOAST relation. As in the
// server, it waits in a buffer with those pointers, and they are followed at the flush.

// pointers is what a [memoryContext] keeps for one such row.
type pointers struct {
	row  int // among those in the buffer
	from slot.Detoaster
	size int // of the values that they point to
	into *slot.Arena
}

// Detoast fetches into the context's memory, which is freed after each piece, and
// not into the slot's.
func (p *pointers) Detoast(pointer slot.Datum, _ *slot.Arena) (slot.Datum, error) {
	return p.from.Detoast(pointer, p.into)
}

// keepPointers returns the slot from which to copy the buffer's nth row.
func (m *memoryContext) keepPointers(row *slot.Slot, n int) *slot.Slot {
	kept, from, size := row.Unfollowed()
	if from != nil {
		m.pointers = append(m.pointers, pointers{n, from, size, &m.fetched})
	}
	return kept
}

// writeInPieces is writeSlots for rows with pointers. Each piece ends before those
// lead to more than fits in memory.
func (m *memoryContext) writeInPieces(first int, write WriteFunc) error {
	rows, size := m.usedSlots(), 0
	defer m.fetched.Reset()
	for len(m.pointers) > 0 && m.pointers[0].row-first < len(rows) {
		p := &m.pointers[0]
		m.pointers = m.pointers[1:]
		if n := p.row - first; size > 0 && size+p.size > MaxHeld {
			if err := write(rows[:n]); err != nil {
				return err
			}
			m.fetched.Reset()
			rows, first, size = rows[n:], p.row, 0
		}
		rows[p.row-first].SetDetoaster(p)
		size += p.size
	}
	return write(rows)
}
