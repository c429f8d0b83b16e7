package explore

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/tools/decode"
)

var (
	descents = gauge{name: "descents"}
	splits   = gauge{name: "splits"}
)

func (r *recorder) indexOpened(e event.IndexOpened) {
	desc := describe(e.Columns, e.Types)
	if desc == nil {
		return
	}
	positions := make([]int, desc.Len())
	for i := range positions {
		positions[i] = i
	}
	if r.toastFiles[e.File-1] {
		e.Index = "the index of " + r.relations[e.File-1].name
	}
	r.relations[e.File] = &relation{name: e.Index, key: btree.NewKey(desc, positions)}
	r.drawTree(e.File)
}

func (r *recorder) rowStored(e event.RowStored) {
	r.keysWait = true
	r.count()
	says := fmt.Sprintf("Row %s of %s now has an address, (%d,%d), so the access method calls back to have it indexed.",
		commas(int(e.Ordinal)+1), e.Table, e.Block, e.Item)
	r.add(rowIsCalledBack, "", caption{says, "modify.Inserter.rowStored", "ExecInsertIndexTuples", indexView})
}

func (r *recorder) descent(e event.Descent) {
	r.path = nil
	for _, block := range e.Blocks {
		r.path = append(r.path, pageID{e.File, block})
	}
	leaf := r.path[len(r.path)-1]
	r.page = r.pageOf(leaf).unchanged()
	r.drawTree(e.File)
	r.tally(descents, 1)
	r.count()
	sought := "key " + decode.ShortKey(e.Key)
	if id, chunk, _ := strings.Cut(decode.ShortKey(e.Key), ", "); r.toastFiles[e.File-1] {
		sought = fmt.Sprintf("chunk %s of TOAST value %s", chunk, id)
		if id == fmt.Sprint(math.MaxInt32) {
			sought = "the last TOAST value, after which the new one is numbered,"
		}
	}
	says := fmt.Sprintf("The search for %s descends from the root, block %d, to the leaf where it belongs, block %d.", sought, e.Blocks[0], leaf.block)
	if len(e.Blocks) == 1 {
		says = fmt.Sprintf("The search for %s ends at the root, block %d, which is the only leaf.", sought, leaf.block)
	}
	r.add(treeIsDescended, "", caption{says, "btree.Tree.descend", "_bt_search", indexView})
}

// treeChanged is the moment of a change to an index, of which v is the first page.
func (r *recorder) treeChanged(v *version) {
	r.drawTree(v.file)
	r.keysWait = false
	if split := r.split; split != nil {
		r.split = nil
		r.tally(splits, 1)
		says := fmt.Sprintf("Block %d is full, so it splits: its higher keys move to a new page, block %d.", split.Left, split.Right)
		r.add(treeSplits, "", caption{says, "btree.Tree.split", "_bt_split", indexView})
		return
	}
	links, added := btree.Node{Page: v.bytes}.Links(), v.bytes.Items()-v.before.bytes.Items()
	c := caption{Go: "btree.Tree.insertOnPage", Postgres: "_bt_insertonpg", View: indexView}
	switch fresh := v.before.bytes.IsNew(); {
	case fresh && links.Flags&btree.Root != 0 && added <= 2*int(links.Level):
		c.Says = fmt.Sprintf("The tree gets a new root, %s, and the metapage is pointed at it.", v.name())
		c.Go, c.Postgres = "btree.Tree.newRoot", "_bt_newlevel"
	case fresh:
		c.Says = fmt.Sprintf("Whole pages are built for %s, from sorted keys. Its block 0, the metapage, says where the root is.", v.rel.name)
		c.Go, c.Postgres = "btree.Build", "btbuild"
	case added <= 0:
		c.Says = fmt.Sprintf("To make room, %s merges its equal keys, or drops those of dead rows.", v.name())
		c.Go, c.Postgres = "btree.Tree.deduplicate", "_bt_dedup_pass"
	case links.Level > 0:
		c.Says = fmt.Sprintf("The parent, %s, gets a pointer to the new page, which completes the split.", v.name())
	case added > 1:
		c.Says = fmt.Sprintf("Under one lock of that leaf, %d sorted keys go into %s, each with its row's address.", added, v.name())
		c.Go = "btree.Tree.visitLeaf"
	default:
		c.Says = fmt.Sprintf("The key and its row's address go into %s, with a line pointer in the key's place in the order.", v.name())
	}
	r.add(treeChanges, c.Go, c)
}

// shownNodes is how many pages of a level are drawn: those around the descent.
const shownNodes = 4

// drawTree puts an index on view, as its pages describe it.
func (r *recorder) drawTree(file uint32) {
	rel, meta := r.relationOf(file), r.pages[pageID{file, 0}]
	if rel.key == nil || meta == nil {
		return
	}
	t := &tree{Name: rel.name, Hidden: int(r.lastBlock[file])}
	level := []treeNode{{Block: btree.Node{Page: meta.bytes}.Metadata().Root}}
	for {
		level = r.withSiblings(file, level)
		if len(level) == 0 {
			break
		}
		focus := slices.IndexFunc(level, func(n treeNode) bool { return r.stateInTree(pageID{file, n.Block}) != "" })
		first := max(min(focus-1, len(level)-shownNodes), 0)
		level = slices.Clone(level[first:min(first+shownNodes, len(level))])
		var below []treeNode
		for i := range level {
			below = append(below, r.describeNode(file, &level[i])...)
		}
		t.Levels, t.Hidden, level = append(t.Levels, level), t.Hidden-len(level), below
	}
	if t.Levels != nil {
		r.tree = t
	}
}

// withSiblings keeps the nodes whose pages are known, and adds each new right
// half that no parent points to yet.
func (r *recorder) withSiblings(file uint32, level []treeNode) (known []treeNode) {
	for _, n := range level {
		v := r.pages[pageID{file, n.Block}]
		if v == nil || n.Block == 0 {
			continue
		}
		known = append(known, n)
		links := btree.Node{Page: v.bytes}.Links()
		if links.Flags&btree.IncompleteSplit != 0 && r.pages[pageID{file, links.Right}] != nil {
			known = append(known, treeNode{Block: links.Right})
		}
	}
	return known
}

func (r *recorder) stateInTree(id pageID) string {
	switch s := r.split; {
	case s != nil && s.File == id.file && (s.Left == id.block || s.Right == id.block):
		return "split"
	case slices.Contains(r.path, id):
		return "descent"
	}
	return ""
}

// describeNode fills in n from its page, and returns its children.
func (r *recorder) describeNode(file uint32, n *treeNode) (children []treeNode) {
	id := pageID{file, n.Block}
	node, key := btree.Node{Page: r.pages[id].bytes}, r.relationOf(file).key
	first, last := node.First(), node.Items()
	n.Items, n.Used, n.State = last-first+1, page.Size-node.FreeSpace(), r.stateInTree(id)
	if node.Links().Level > 0 {
		for item := first; item <= last; item++ {
			children = append(children, treeNode{Block: node.At(item).Child(), Parent: n.Block})
		}
		first++ // the first item above the leaves has no key
	}
	if first <= last {
		n.First, n.Last = decode.ShortKey(key.Text(node.At(first))), decode.ShortKey(key.Text(node.At(last)))
	}
	return children
}
