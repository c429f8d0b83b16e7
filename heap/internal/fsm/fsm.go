// Package fsm is the free space map, which finds a page with room for a tuple.
//
// It keeps one byte for each heap page, its free space in units of 32 bytes. A
// map page holds 4069 such slots under a tree of maxima, so one look at the
// root tells whether a search can succeed. Above the leaf pages stand two more
// levels of the same shape, whose slots are the maxima of the pages below.
//
//	block   0      1        2      3     …  4071     4072
//	        root   middle   leaf   leaf  …  middle   leaf …
//
// # Invariant
//
// There is none: the map is a hint. It is not logged, a page's space is recorded
// only when a tuple has failed to fit, and the upper levels learn of it later or
// never. Whoever takes its advice checks the page, and corrects the map. Yet
// just when it is wrong decides where rows go, so it is modelled exactly.
//
// # In PostgreSQL
//
// freespace.c and fsmpage.c.
package fsm

import (
	"math"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// NoBlock is the answer when no page is known to have room.
const NoBlock = math.MaxUint32

const (
	unit        = page.Size / 256
	topCategory = 255 // room for any tuple
	rootLevel   = 2
)

func categoryOf(free int) uint8 {
	if free >= page.MaxTupleSize {
		return topCategory
	}
	return uint8(min(free/unit, topCategory-1))
}

func categoryFor(need int) uint8 { return uint8(min((need+unit-1)/unit, topCategory)) }

// address is a map page: its level, from 0 for a leaf, and its number there.
type address struct{ level, number int }

var root = address{level: rootLevel}

func leafOf(block uint32) (address, int) { return address{0, int(block / slots)}, int(block % slots) }

func (a address) parent() (address, int) {
	return address{a.level + 1, a.number / slots}, a.number % slots
}

func (a address) child(slot int) address { return address{a.level - 1, a.number*slots + slot} }

// block returns the page's place in the file, where parents precede children.
func (a address) block() uint32 {
	if a.level == rootLevel {
		return 0
	}
	parent, slot := a.parent()
	subtree := 1 + a.level*slots // pages under one slot of the parent
	return parent.block() + 1 + uint32(slot*subtree)
}

// Map is one statement's use of a relation's free space map.
type Map struct {
	pool *bufmgr.Client
	file wal.FileNumber
	heap *bufmgr.Fork
	fork *bufmgr.Fork // nil until it is known to exist
}

// New returns the map of a relation, whose main fork is heap.
func New(pool *bufmgr.Client, file wal.FileNumber, heap *bufmgr.Fork) Map {
	return Map{pool: pool, file: file, heap: heap}
}

// Record notes the free space of a block.
func (m *Map) Record(block uint32, free int) error {
	leaf, slot := leafOf(block)
	return m.set(leaf, slot, categoryOf(free))
}

func (m *Map) set(a address, slot int, category uint8) error {
	b, err := m.lock(a, true)
	if err != nil {
		return err
	}
	defer m.pool.Release(b)
	m.setSlot(b, slot, category)
	return nil
}

func (m *Map) setSlot(b *bufmgr.Buffer, slot int, category uint8) {
	if (*tree)(b.Page).set(slot, category) {
		m.pool.MarkDirtyHint(b)
	}
}

// RecordAndSearch notes the free space of a block that has too little, and
// returns another that should have enough, near it if it can, or NoBlock.
func (m *Map) RecordAndSearch(block uint32, free, need int) (uint32, error) {
	leaf, slot := leafOf(block)
	b, err := m.lock(leaf, true)
	if err != nil {
		return NoBlock, err
	}
	m.setSlot(b, slot, categoryOf(free))
	slot = take(b, leaf, categoryFor(need))
	m.pool.Release(b)
	if found := uint32(leaf.child(slot).number); slot != noSlot && found < m.heap.Blocks() {
		return found, nil
	}
	return m.Search(need)
}

// take searches one page. In a leaf the next search starts after the hit, which
// spreads sessions over pages. The pointer is not worth dirtying the page for.
func take(b *bufmgr.Buffer, a address, category uint8) int {
	t := (*tree)(b.Page)
	slot := t.search(category)
	switch {
	case slot == noSlot:
	case a.level == 0:
		t.setNext(slot + 1)
	default:
		t.setNext(slot)
	}
	return slot
}

// Search returns a block that should have room for need bytes, or NoBlock. It
// descends from the root. Where a slot promised too much it corrects that one
// and starts again, so it ends.
func (m *Map) Search(need int) (uint32, error) {
	for a := root; ; {
		slot, best, err := m.searchPage(a, categoryFor(need))
		switch {
		case err != nil || slot == noSlot && a == root:
			return NoBlock, err
		case slot == noSlot:
			a, slot = a.parent()
		case !m.covers(a.child(slot)):
			best = 0 // a crash took the heap pages, and left the map's
		case a.level == 0:
			return uint32(a.child(slot).number), nil
		default:
			a = a.child(slot)
			continue
		}
		if err := m.set(a, slot, best); err != nil {
			return NoBlock, err
		}
		a = root
	}
}

// covers reports whether any heap block lies under a, which at level -1 is a
// heap block itself.
func (m *Map) covers(a address) bool {
	for a.level >= 0 {
		a = a.child(0)
	}
	return a.number < int(m.heap.Blocks())
}

func (m *Map) searchPage(a address, category uint8) (slot int, best uint8, err error) {
	b, err := m.lock(a, false)
	if b == nil {
		return noSlot, 0, err
	}
	defer m.pool.Release(b)
	return take(b, a, category), (*tree)(b.Page).best(), nil
}

// Publish tells the upper levels about the blocks from first up to end, and
// sends the next searches of their map pages back to the start.
func (m *Map) Publish(first, end uint32) error {
	from, _ := leafOf(first)
	last, _ := leafOf(end - 1)
	for leaf := from; leaf.number <= last.number; leaf.number++ {
		slot, best := noSlot, uint8(0)
		for a := leaf; a.level <= rootLevel; a, slot = a.parent() {
			b, err := m.lock(a, true)
			if err != nil {
				return err
			}
			if slot != noSlot {
				m.setSlot(b, slot, best)
			}
			t := (*tree)(b.Page)
			t.setNext(0)
			best = t.best()
			m.pool.Release(b)
		}
	}
	return nil
}

// lock returns a map page, pinned and locked. Unless told to create it, it
// returns nil for one that does not exist.
func (m *Map) lock(a address, create bool) (_ *bufmgr.Buffer, err error) {
	if m.fork == nil && create {
		m.fork, err = m.pool.OpenOrCreate(m.file, bufmgr.FreeSpaceMap)
	} else if m.fork == nil {
		m.fork, err = m.pool.OpenIfExists(m.file, bufmgr.FreeSpaceMap)
	}
	if m.fork == nil {
		return nil, err
	}
	block := a.block()
	if !create && block >= m.fork.Blocks() {
		return nil, nil
	}
	b, err := m.pool.PinExtending(m.fork, block)
	if err != nil {
		return nil, err
	}
	m.pool.Lock(b)
	if b.Page.IsNew() {
		b.Page.Init()
	}
	return b, nil
}
