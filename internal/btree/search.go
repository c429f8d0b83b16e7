package btree

import (
	"errors"
	"fmt"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// step is a pivot that a descent followed.
type step struct {
	block uint32
	item  int
}

// search is _bt_binsrch: it returns the first item from low up to end that is not
// below p, or else end, and whether that item compares equal.
func (k *Key) search(n Node, p probe, low, end int) (item int, equal bool) {
	for low < end {
		middle := (low + end) / 2
		switch order := k.compareProbes(p, k.probe(n.At(middle))); {
		case order > 0:
			low = middle + 1
		case order < 0:
			end = middle
		default:
			return middle, true
		}
	}
	return low, false
}

// covers reports whether p is not above the page's high key.
func (k *Key) covers(n Node, p probe) bool {
	return n.rightmost() || k.compareProbes(p, k.probe(n.At(highKey))) <= 0
}

// surrounds reports whether p is above a leaf's first entry and covered by it, and so
// can belong on no other.
func (k *Key) surrounds(n Node, p probe) bool {
	return n.First() <= n.Items() && k.compareProbes(p, k.probe(n.At(n.First()))) > 0 && k.covers(n, p)
}

// descend is _bt_search, for an insert: it returns the leaf on which p belongs,
// pinned. On its way it gives an empty index a root, and completes any split
// that was cut short.
func (t *Tree) descend(p probe) (*bufmgr.Buffer, error) {
	for {
		b, err := t.descendToFlag(p, IncompleteSplit)
		switch {
		case err != nil:
			return nil, err
		case b == nil:
			err = t.newRoot(nil)
		case Node{b.Page}.has(IncompleteSplit):
			err = t.insertParent(b)
			b.Unpin()
		default:
			t.reportDescent(p, b.Block())
			return b, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

// descendToFlag follows pivots toward p until it meets a leaf, or a page with the
// flag. It returns that page pinned, or nil if the index is empty.
func (t *Tree) descendToFlag(p probe, flag byte) (*bufmgr.Buffer, error) {
	t.counts.descents++
	t.path = t.path[:0]
	b, err := t.pinRoot()
	for b != nil && !(Node{b.Page}).has(Leaf|flag) {
		n := Node{b.Page}
		t.pool.RLock(b)
		above, _ := t.key.search(n, p, n.First()+1, n.Items()+1)
		child, level := n.At(above-1).Child(), n.Links().Level-1
		b.RUnlock()
		t.path = append(t.path, step{b.Block(), above - 1})
		b.Unpin()
		b, err = t.pinAtLevel(child, level)
	}
	return b, err
}

// pinGuess returns a page that served before, pinned, or nil if it no longer suits.
func (t *Tree) pinGuess(block uint32, suits func(Node) bool) (*bufmgr.Buffer, error) {
	if block == noBlock {
		return nil, nil
	}
	b, err := t.pin(block)
	if err != nil || suits(Node{b.Page}) {
		return b, err
	}
	b.Unpin()
	return nil, nil
}

// pinRoot is _bt_getroot. It returns nil if the index is empty.
func (t *Tree) pinRoot() (*bufmgr.Buffer, error) {
	if b, err := t.pinGuess(t.root, func(n Node) bool { return n.has(Root) }); b != nil || err != nil {
		return b, err
	}
	b, err := t.pin(metaBlock)
	if err != nil {
		return nil, err
	}
	meta := Node{b.Page}.Metadata()
	b.Unpin()
	t.root = meta.Root
	if meta.Root == noBlock {
		return nil, nil
	}
	return t.pinAtLevel(meta.Root, meta.Level)
}

// pinAtLevel is pin for a page that a link leads to. Since levels must fall, no
// damage can make a descent go round in circles.
func (t *Tree) pinAtLevel(block, level uint32) (*bufmgr.Buffer, error) {
	b, err := t.pin(block)
	if err != nil {
		return nil, err
	}
	if n := (Node{b.Page}); n.has(Meta) || n.Links().Level != level {
		b.Unpin()
		return nil, t.corrupted(block, fmt.Errorf("it is not a page of level %d", level))
	}
	return b, nil
}

// Find appends the TIDs of up to limit entries, in order, from the first item
// that is not below the row's key and TID.
func (t *Tree) Find(tids []slot.TID, from *slot.Slot, limit int) (_ []slot.TID, err error) {
	t.entry, err = t.appendEntry(t.entry[:0], from)
	if err != nil {
		return nil, err
	}
	p := t.key.probe(t.entry)
	t.fork.Structure.Lock()
	defer t.fork.Structure.Unlock()
	b, err := t.pinGuess(t.lastLeaf, func(n Node) bool { return t.key.surrounds(n, p) })
	if b == nil && err == nil {
		b, err = t.descendToFlag(p, 0)
	}
	// A split that was cut short leaves us to the left of the entries.
	for moves := uint32(0); b != nil; moves++ {
		if t.KeepLeaf {
			t.lastLeaf = b.Block()
		}
		n := Node{b.Page}
		item, _ := t.key.search(n, p, n.First(), n.Items()+1)
		for ; item <= n.Items() && len(tids) < limit; item++ {
			tids = appendTIDs(tids, n.At(item).addresses())
		}
		right := n.Links().Right
		b.Unpin()
		if len(tids) >= limit || right == noBlock {
			break
		}
		if moves > t.fork.Blocks() {
			return nil, t.corrupted(right, errors.New("the leaves are linked in a circle"))
		}
		b, err = t.pinAtLevel(right, 0)
	}
	return tids[:min(len(tids), limit)], err
}
