package btree

import (
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Insert is btinsert: it adds the entry of a row that has its TID. If the index
// is unique and a transaction in progress has the key, it waits to see whether
// that commits.
func (t *Tree) Insert(row *slot.Slot) (err error) {
	t.entry, err = t.appendEntry(t.entry[:0], row)
	if err != nil {
		return err
	}
	return t.InsertEntry(t.entry)
}

// InsertEntry is Insert for an entry that [Tree.Gathered] returned.
func (t *Tree) InsertEntry(entry Tuple) error {
	for {
		awaited, err := t.tryInsert(t.key.probe(entry))
		if awaited == nobody || err != nil {
			return err
		}
		t.counts.waits++
		if err := t.Wait(awaited); err != nil {
			return err
		}
	}
}

// tryInsert is _bt_doinsert. It inserts p, or returns a transaction to wait for.
func (t *Tree) tryInsert(p probe) (awaited tam.XID, err error) {
	t.fork.Structure.Lock()
	defer t.fork.Structure.Unlock()
	b, err := t.findLeaf(p)
	if err != nil {
		return nobody, err
	}
	defer b.Unpin()
	n := Node{b.Page}
	item, equal := t.key.search(n, p, n.First(), n.Items()+1)
	if t.mustBeUnique(p.Tuple) && !equal {
		if rival := t.rivalBeside(n, p, item); rival != 0 {
			if awaited, err := t.checkUnique(b, rival, p.Tuple); awaited != nobody || err != nil {
				return awaited, err
			}
			item = rival // it was dead, and is gone
		}
	}
	return nobody, t.insertOnLeaf(b, p, item, equal)
}

// minCachingDepth is the least number of levels above the leaves at which it is
// worth remembering the rightmost.
const minCachingDepth = 2

// findLeaf is _bt_search_insert. Ascending keys all go to the rightmost leaf, so
// while that has room, they need no descent.
func (t *Tree) findLeaf(p probe) (*bufmgr.Buffer, error) {
	b, err := t.pinGuess(t.rightmostLeaf, func(n Node) bool { return n.rightmost() && n.free() > len(p.Tuple) && t.key.surrounds(n, p) })
	if b != nil || err != nil {
		return b, err
	}
	t.rightmostLeaf = noBlock
	b, err = t.descend(p)
	if err == nil && len(t.path) >= minCachingDepth && (Node{b.Page}).rightmost() {
		t.rightmostLeaf = b.Block()
	}
	return b, err
}

// insertion is a tuple on its way to a page.
type insertion struct {
	tuple Tuple
	item  int // its number there

	// On a leaf, if the TID falls inside the posting list before item: where.
	position int
	// Above the leaves: the left half of the split that this pivot completes.
	child *bufmgr.Buffer
}

// insertOnLeaf adds p to the leaf that the last descent found, where a search
// returned item and equal. It merges duplicates if that may spare a split.
func (t *Tree) insertOnLeaf(b *bufmgr.Buffer, p probe, item int, equal bool) error {
	n := Node{b.Page}
	if len(p.Tuple) > n.free() && t.key.mergeable && !t.mustBeUnique(p.Tuple) {
		if err := t.deduplicate(b, p.Tuple); err != nil {
			return err
		}
		item, equal = t.key.search(n, p, n.First(), n.Items()+1)
	}
	t.counts.entries++
	in := insertion{tuple: p.Tuple, item: item}
	if equal {
		position, found := n.At(item).position(readAddress(p.Tuple))
		if found { // it outlived a row that a crash took, and the TID was used again
			return nil
		}
		in.item, in.position = item+1, position
	}
	return t.insertOnPage(b, in)
}

// insertOnPage is _bt_insertonpg.
func (t *Tree) insertOnPage(b *bufmgr.Buffer, in insertion) error {
	switch {
	case len(in.tuple) > (Node{b.Page}).free():
		if err := t.split(b, in); err != nil {
			return err
		}
		return t.insertParent(b)

	case in.child != nil:
		t.editForInsert(b, in.item).insert(in.item, in.tuple)
		child, _ := t.edit(1, in.child, 0)
		child.completeSplit()
		return t.log(InsertUpper, in.tuple, in.item)

	case in.position != 0:
		n, _ := t.edit(0, b, 0)
		n.insertInPosting(in)
		t.data = append(appendUint16s(t.data[:0], in.position), in.tuple...)
		return t.log(InsertPost, t.data, in.item)
	}
	t.editForInsert(b, in.item).insert(in.item, in.tuple)
	return t.log(InsertLeaf, in.tuple, in.item)
}

func (n Node) insertInPosting(in insertion) {
	posting, entry := swapPosting(n.At(in.item-1), in.tuple, in.position)
	copy(n.At(in.item-1), posting)
	n.insert(in.item, entry)
}
