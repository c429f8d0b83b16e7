package btree

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// split is _bt_split: it divides a full page, and the new tuple, between that
// page and a new one to its right. The caller completes it with insertParent.
func (t *Tree) split(b *bufmgr.Buffer, in insertion) (err error) {
	links := Node{b.Page}.Links()
	var sibling *bufmgr.Buffer
	if links.Right != noBlock {
		sibling, err = t.pinAtLevel(links.Right, links.Level)
		if err != nil {
			return err
		}
		defer sibling.Unpin()
	}
	fresh, err := t.pinNew()
	if err != nil {
		return err
	}
	defer fresh.Unpin()

	left, old := t.edit(0, b, 0)
	t.items = old.itemsWith(t.items[:0], in)
	items, newIndex := t.items, in.item-old.First()
	cut := t.chooseCut(old, items, newIndex)
	high := items[cut]
	if old.has(Leaf) {
		high = t.key.separator(items[cut-1], items[cut])
	} else {
		items[cut] = minusInfinity(high.Child())
	}
	left.rewriteAsLeft(links, fresh.Block(), high, items[:cut])

	right, _ := t.edit(1, fresh, bufmgr.WillInit)
	right.rewrite(Links{Left: b.Block(), Right: links.Right, Level: links.Level, Flags: leafIf(links.Level)}, old.high(), items[cut:]...)
	t.pool.SetData(1, right.Page[right.Upper():specialAt])

	if sibling != nil {
		n, _ := t.edit(2, sibling, 0)
		n.setLeft(fresh.Block())
	}
	if in.child != nil {
		n, _ := t.edit(3, in.child, 0)
		n.completeSplit()
	}
	t.counts.splits++
	event.Report(t.st.Observer, event.Split{Index: t.def.Name, File: uint32(t.def.File), Left: b.Block(), Right: fresh.Block()})
	return t.logSplit(in, links.Level, old.First()+cut, high)
}

// logSplit logs the right half whole, and what redo needs to make the left from the
// old page. Cut is the number that the first item to go right has once the new
// tuple is counted.
func (t *Tree) logSplit(in insertion, level uint32, cut int, high Tuple) error {
	kind, firstRight, position := SplitRight, cut, in.position
	if in.item < cut {
		kind = SplitLeft
		firstRight--
	}
	if in.item > cut { // the posting tuple went right too
		position = 0
	}
	t.data = t.data[:0]
	if in.item < cut || position != 0 {
		t.data = append(t.data, in.tuple...)
	}
	t.data = append(t.data, high...)
	return t.log(kind, t.data, int(level), firstRight, in.item, position)
}

// itemsWith appends the items that the page would have if the insertion fitted.
func (n Node) itemsWith(dst []Tuple, in insertion) []Tuple {
	items, i, tuple := n.appendItems(dst), in.item-n.First(), in.tuple
	if in.position != 0 {
		items[i-1], tuple = swapPosting(items[i-1], tuple, in.position)
	}
	return slices.Insert(items, i, tuple)
}

func (n Node) rewriteAsLeft(old Links, right uint32, high Tuple, items []Tuple) {
	n.rewrite(Links{Left: old.Left, Right: right, Level: old.Level, Flags: leafIf(old.Level) | IncompleteSplit}, high, items...)
}

// insertParent is _bt_insert_parent: it completes the split of the page at which
// t.path ends, by giving the right half a pivot.
func (t *Tree) insertParent(left *bufmgr.Buffer) error {
	if len(t.path) == 0 {
		return t.newRoot(left)
	}
	n, parent := Node{left.Page}, t.path[len(t.path)-1]
	t.path = t.path[:len(t.path)-1]
	b, err := t.pin(parent.block)
	if err != nil {
		return err
	}
	defer b.Unpin()
	return t.insertOnPage(b, insertion{tuple: downlink(n.At(highKey), n.Links().Right), item: parent.item + 1, child: left})
}

// newRoot is _bt_newlevel: it puts a root above the old one, which has split.
// Without an old one, it makes the first leaf.
func (t *Tree) newRoot(oldRoot *bufmgr.Buffer) error {
	meta, err := t.pool.Pin(t.fork, metaBlock, nil)
	if err != nil {
		return err
	}
	defer meta.Unpin()
	fresh, err := t.pinNew()
	if err != nil {
		return err
	}
	defer fresh.Unpin()

	m := Metadata{Root: fresh.Block(), Mergeable: t.key.mergeable}
	root, _ := t.edit(0, fresh, bufmgr.WillInit)
	if oldRoot == nil {
		root.reset(Links{Flags: Leaf | Root})
	} else {
		left := Node{oldRoot.Page}
		m.Level = left.Links().Level + 1
		root.rewrite(Links{Level: m.Level, Flags: Root}, nil, minusInfinity(oldRoot.Block()), downlink(left.high(), left.Links().Right))
		t.edit(1, oldRoot, 0)
		left.completeSplit()
	}
	n, _ := t.edit(2, meta, bufmgr.WillInit)
	n.setMetadata(m)
	t.pool.SetData(2, append(m.appendFields(nil), n.Page[mergeableAt], 0, 0, 0))
	return t.log(NewRoot, root.Page[root.Upper():specialAt], int(m.Root), int(m.Level))
}
