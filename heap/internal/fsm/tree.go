package fsm

import (
	"encoding/binary"

	"github.com/tamsim/tamsim/heap/page"
)

const (
	nodesAt = page.HeaderSize + 4 // after the next-slot pointer
	nodes   = page.Size - nodesAt
	inner   = page.Size/2 - 1
	slots   = nodes - inner // 4069
	noSlot  = -1
)

// tree is one page of the map: a binary tree in an array, whose leaves are the
// slots and whose every other node is the greater of its children.
type tree page.Page

// node returns 0 beyond the array, where the last leaves would not fit.
func (t *tree) node(n int) uint8 {
	if n >= nodes {
		return 0
	}
	return t[nodesAt+n]
}

func (t *tree) best() uint8 { return t.node(0) }

func (t *tree) setNext(slot int) { binary.LittleEndian.PutUint32(t[page.HeaderSize:], uint32(slot)) }

func (t *tree) next() int {
	if slot := binary.LittleEndian.Uint32(t[page.HeaderSize:]); slot < slots {
		return int(slot)
	}
	return 0
}

// set changes a slot, and reports whether it differed.
func (t *tree) set(slot int, category uint8) bool {
	n := inner + slot
	changed := t.node(n) != category
	for t.node(n) != category {
		t[nodesAt+n] = category
		if n == 0 {
			break
		}
		n = (n - 1) / 2
		category = t.greaterChild(n)
	}
	return changed
}

func (t *tree) greaterChild(n int) uint8 { return max(t.node(2*n+1), t.node(2*n+2)) }

// search returns the first slot with at least the category, going round from
// the next-slot pointer, or noSlot.
func (t *tree) search(category uint8) int {
	if t.best() < category {
		return noSlot
	}
	for _, from := range [...]int{t.next(), 0} {
		if slot := t.first(0, 0, inner+1, from, category); slot != noSlot {
			return slot
		}
	}
	// The root promised what no leaf has: the page was torn, and with no
	// checksum nobody noticed.
	for n := inner - 1; n >= 0; n-- {
		t[nodesAt+n] = t.greaterChild(n)
	}
	return t.search(category)
}

// first returns the lowest slot, not below from, that has the category, among
// the width slots from start on that lie under node n.
func (t *tree) first(n, start, width, from int, category uint8) int {
	switch {
	case t.node(n) < category || start+width <= from:
		return noSlot
	case width == 1:
		return start
	}
	if slot := t.first(2*n+1, start, width/2, from, category); slot != noSlot {
		return slot
	}
	return t.first(2*n+2, start+width/2, width/2, from, category)
}
