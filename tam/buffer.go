package tam

import (
	"sync"

	"github.com/tamsim/tamsim/slot"
)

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

// scratch is memory that one statement leaves to the next. Growing it anew would
// cost a statement of a thousand rows more than batching saves it.
type scratch struct {
	arena  slot.Arena
	slots  []*slot.Slot
	tuples []slot.Tuple
	tids   []slot.TID
}

var spareScratch = sync.Pool{New: func() any { return new(scratch) }}

// lease is the use of some scratch, until release.
type lease struct{ *scratch }

func newLease() lease { return lease{spareScratch.Get().(*scratch)} }

// release may be called again.
func (l *lease) release() {
	if l.scratch != nil {
		l.arena.Reset()
		l.tuples = l.tuples[:0]
		spareScratch.Put(l.scratch)
		l.scratch = nil
	}
}

// slotArray is the slots in which a buffer presents its rows. They are made as
// needed and kept from one batch to the next.
type slotArray struct {
	lease
	env   BufferEnv
	ready int // slots that are set up for this statement
	used  int
}

func newSlotArray(env BufferEnv) slotArray { return slotArray{lease: newLease(), env: env} }

// slotSize is about the memory that an empty slot takes.
const slotSize = 192

func (a *slotArray) next() *slot.Slot {
	if a.used == a.ready {
		if a.ready == len(a.slots) {
			a.slots = append(a.slots, new(slot.Slot))
		}
		*a.slots[a.ready] = *slot.New(a.env.Desc, a.env.Counters)
		a.ready++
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

func (a *slotArray) Close() error {
	a.release()
	return nil
}
