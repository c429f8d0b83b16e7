package tam

import "github.com/tamsim/tamsim/slot"

// Buffer holds rows between insert and flush, for one statement.
type Buffer interface {
	// Add keeps a copy of the row, and returns the bytes of memory now held.
	Add(row *slot.Slot) (held int, err error)

	// Drain passes every row to write, in order, in one call or several, and
	// leaves the buffer empty. It stops at write's first error and returns it.
	Drain(write WriteFunc) error

	// Close discards whatever is left.
	Close() error
}

// NewBuffer makes an empty buffer.
type NewBuffer func(BufferEnv) Buffer

// BufferEnv is what a statement lends its buffer.
type BufferEnv struct {
	Desc     *slot.Desc
	Counters *Counters
	WorkMem  int // bytes
	// CreateTemp makes a file that goes away when it is closed.
	CreateTemp func() (slot.SpillFile, error)
}

// slotArray is the slots in which a buffer presents its rows. They are made as
// needed and kept from one batch to the next.
type slotArray struct {
	env   BufferEnv
	slots []*slot.Slot
	used  int
}

// slotSize is about the memory that an empty slot takes.
const slotSize = 192

func (a *slotArray) next() *slot.Slot {
	if a.used == len(a.slots) {
		a.slots = append(a.slots, slot.New(a.env.Desc, a.env.Counters))
	}
	a.used++
	return a.slots[a.used-1]
}

// take returns the slots in use, which the next call of next starts to reuse.
func (a *slotArray) take() []*slot.Slot {
	rows := a.slots[:a.used]
	a.used = 0
	return rows
}

// arenaBuffer is the part of a buffer whose slots point into one arena.
type arenaBuffer struct {
	slotArray
	arena slot.Arena
}

func (b *arenaBuffer) Drain(write WriteFunc) error {
	defer b.arena.Reset()
	return write(b.take())
}

func (*arenaBuffer) Close() error { return nil }
