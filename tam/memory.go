package tam

import (
	"sync"

	"github.com/tamsim/tamsim/slot"
)

// memoryContext holds the rows of one batch, like PostgreSQL's of that name. One
// that is deleted keeps its memory for the next statement, as the server's
// allocator does: growing it anew would cost a statement of a thousand rows more
// than batching saves.
type memoryContext struct {
	arena  slot.Arena
	tuples []slot.Tuple
	tids   []slot.TID

	borrowed int // bytes of tuples that lie outside the arena

	pointers []pointers // of the rows that have any
	fetched  slot.Arena // what those led to

	env   BufferEnv
	slots []*slot.Slot
	ready int // slots that are set up for env
	used  int // slots that hold a row
}

var deletedContexts = sync.Pool{New: func() any { return new(memoryContext) }}

func newMemoryContext(env BufferEnv) *memoryContext {
	m := deletedContexts.Get().(*memoryContext)
	m.env, m.ready = env, 0
	return m
}

// slotSize is about the memory that an empty slot takes.
const slotSize = 192

// nextSlot returns an empty slot, which is the caller's until the next reset.
func (m *memoryContext) nextSlot() *slot.Slot {
	if m.used == m.ready {
		m.addSlot()
	}
	m.used++
	return m.slots[m.used-1]
}

func (m *memoryContext) addSlot() {
	if m.ready == len(m.slots) {
		m.slots = append(m.slots, new(slot.Slot))
	}
	m.slots[m.ready].Init(m.env.Desc, m.env.Counters)
	m.ready++
}

// usedSlots returns the slots handed out since the last reset, in order.
func (m *memoryContext) usedSlots() []*slot.Slot { return m.slots[:m.used] }

// writeSlots passes the used slots, which hold the buffer's rows from first on, to write.
func (m *memoryContext) writeSlots(first int, write WriteFunc) error {
	if len(m.pointers) > 0 {
		return m.writeInPieces(first, write)
	}
	return write(m.usedSlots())
}

// fetchTuples is ExecFetchSlotHeapTuple for each row.
func (m *memoryContext) fetchTuples(rows []*slot.Slot) error {
	for _, row := range rows {
		tuple, err := row.FetchHeap(&m.arena)
		if err != nil {
			return err
		}
		m.tuples = append(m.tuples, tuple)
	}
	return nil
}

// reset takes back all the slots, tuples and bytes.
func (m *memoryContext) reset() {
	m.arena.Reset()
	m.tuples, m.used, m.borrowed = m.tuples[:0], 0, 0
}

// deleteContext ends the use of *m, and sets it to nil. It may be called again.
func deleteContext(m **memoryContext) {
	if *m != nil {
		(*m).reset()
		(*m).pointers = nil
		deletedContexts.Put(*m)
		*m = nil
	}
}
