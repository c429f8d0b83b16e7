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

// writeSlots passes the used slots, which hold the buffer's rows from first on, to write.
// It does so in pieces if their pointers lead to more than fits in memory.
func (m *memoryContext) writeSlots(first int, write WriteFunc) error {
	rows, size := m.slots[:m.used], 0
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
