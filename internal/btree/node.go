package btree

import (
	"math"

	"github.com/tamsim/tamsim/heap/page"
)

// Node is a page of an index. Its items count from 1.
type Node struct{ *page.Page }

const (
	specialSize = 16
	specialAt   = page.Size - specialSize
	// capacity is an empty page's room for items and their line pointers.
	capacity = specialAt - page.HeaderSize

	leftAt  = specialAt
	rightAt = specialAt + 4
	levelAt = specialAt + 8
	flagsAt = specialAt + 12

	metaBlock = 0
	noBlock   = 0 // as a sibling or the root, which the metapage cannot be
	highKey   = 1 // its item number
)

// The flags of a page.
const (
	Leaf            = 0x01
	Root            = 0x02
	Meta            = 0x08
	IncompleteSplit = 0x80 // the right sibling has no pivot in the parent yet
)

// Links is a page's special space.
type Links struct {
	Left, Right uint32 // siblings, or 0
	Level       uint32 // 0 for a leaf
	Flags       uint16
}

// Links returns the page's place in the tree.
func (n Node) Links() Links {
	p := n.Page
	return Links{le.Uint32(p[leftAt:]), le.Uint32(p[rightAt:]), le.Uint32(p[levelAt:]), le.Uint16(p[flagsAt:])}
}

func (n Node) setLeft(block uint32) { le.PutUint32(n.Page[leftAt:], block) }
func (n Node) has(flag byte) bool   { return n.Page[flagsAt]&flag != 0 }
func (n Node) completeSplit()       { n.Page[flagsAt] &^= IncompleteSplit }
func (n Node) rightmost() bool      { return le.Uint32(n.Page[rightAt:]) == noBlock }

// leafIf returns the flag that goes with a level.
func leafIf(level uint32) uint16 {
	if level == 0 {
		return Leaf
	}
	return 0
}

// First returns the number of the first item that is not the high key.
func (n Node) First() int {
	if n.rightmost() {
		return 1
	}
	return highKey + 1
}

func pointerAt(item int) int { return page.HeaderSize + (item-1)*page.ItemSize }

// At returns an item.
func (n Node) At(item int) Tuple {
	pointer := n.Item(item)
	return n.Page[pointer.Offset() : pointer.Offset()+pointer.Length()]
}

// high returns the high key, or nil.
func (n Node) high() Tuple {
	if n.rightmost() {
		return nil
	}
	return n.At(highKey)
}

// free returns the size of the largest tuple that fits.
func (n Node) free() int { return n.Upper() - n.Lower() - page.ItemSize }

// reset empties the page. It keeps the LSN, from which the log learns whether
// the page needs an image.
func (n Node) reset(l Links) {
	lsn := n.LSN()
	n.InitSpecial(specialSize)
	n.SetLSN(lsn)
	n.setLeft(l.Left)
	le.PutUint32(n.Page[rightAt:], l.Right)
	le.PutUint32(n.Page[levelAt:], l.Level)
	le.PutUint16(n.Page[flagsAt:], l.Flags)
}

// add appends items, which must fit.
func (n Node) add(tuples ...Tuple) {
	for _, t := range tuples {
		copy(n.Add(len(t)), t)
	}
}

// insert is PageAddItem: the tuple goes below the others, and its line pointer
// in between theirs.
func (n Node) insert(item int, t Tuple) {
	at, lower := pointerAt(item), n.Lower()
	copy(n.Add(len(t)), t)
	if p := n.Page; at < lower {
		pointer := le.Uint32(p[lower:])
		copy(p[at+page.ItemSize:], p[at:lower])
		le.PutUint32(p[at:], pointer)
	}
}

// rewrite starts the page afresh, with a high key unless it is rightmost, and items.
func (n Node) rewrite(l Links, high Tuple, items ...Tuple) {
	n.reset(l)
	if !n.rightmost() {
		n.add(high)
	}
	n.add(items...)
}

// appendItems appends the items that follow the high key.
func (n Node) appendItems(dst []Tuple) []Tuple {
	for item, last := n.First(), n.Items(); item <= last; item++ {
		dst = append(dst, n.At(item))
	}
	return dst
}

// Metadata is what the metapage says.
type Metadata struct {
	Root, Level uint32 // Root is 0 while the index is empty
	Mergeable   bool   // PostgreSQL's allequalimage
}

// The metapage:
//
//	24      28        32     36      40             48      56   64          72
//	| magic | version | root | level | both again   | zeros | -1 | mergeable |
const (
	magicAt     = page.HeaderSize
	versionAt   = 28
	rootAt      = 32
	heapRowsAt  = 56
	mergeableAt = 64
	metaEnd     = 72

	magic   = 0x053162
	version = 4
)

// Metadata reads the metapage.
func (n Node) Metadata() Metadata {
	return Metadata{le.Uint32(n.Page[rootAt:]), le.Uint32(n.Page[rootAt+4:]), n.Page[mergeableAt] != 0}
}

func (n Node) setMetadata(m Metadata) {
	n.reset(Links{Flags: Meta})
	n.SetBounds(metaEnd, specialAt)
	m.appendFields(le.AppendUint32(n.Page[:magicAt], magic))
	le.PutUint64(n.Page[heapRowsAt:], math.Float64bits(-1))
	if m.Mergeable {
		n.Page[mergeableAt] = 1
	}
}

// appendFields appends what the metapage and a NEWROOT record have in common.
func (m Metadata) appendFields(dst []byte) []byte {
	for _, field := range [...]uint32{version, m.Root, m.Level, m.Root, m.Level, 0} {
		dst = le.AppendUint32(dst, field)
	}
	return dst
}
