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

func (r *recorder) indexOpened(e event.IndexOpened) {
	desc := describe(e.Columns, e.Types)
	if desc == nil {
		return
	}
	positions := make([]int, desc.Len())
	for i := range positions {
		positions[i] = i
	}
	if table := r.relationOf(e.File - 1); table.toast {
		e.Index = "the index of " + table.name
	}
	r.relations[e.File] = &relation{name: e.Index, key: btree.NewKey(desc, positions)}
	r.drawTree(e.File)
}

func (r *recorder) descent(e event.Descent) {
	r.path = nil
	for _, block := range e.Blocks {
		r.path = append(r.path, pageID{e.File, block})
	}
	leaf := r.path[len(r.path)-1]
	r.page = r.pageOf(leaf).unchanged()
	r.drawTree(e.File)
	r.tally(counts{"descents": 1})
	r.count()
	sought := "key " + decode.ShortKey(e.Key)
	if id, chunk, _ := strings.Cut(decode.ShortKey(e.Key), ", "); r.relationOf(e.File - 1).toast {
		sought = fmt.Sprintf("chunk %s of TOAST value %s", chunk, id)
		if id == fmt.Sprint(math.MaxInt32) {
			sought = "the last TOAST value, after which the new one is numbered,"
		}
	}
	if len(e.Blocks) == 1 {
		r.tell("descent: root", sought, leaf.block)
	} else {
		r.tell("descent: leaf", sought, e.Blocks[0], leaf.block)
	}
}

// treeChanged is the moment of a change to an index, of which v is the first page.
// An unlogged index reports the other pages afterwards, and they get no moments.
func (r *recorder) treeChanged(v *version, added int) {
	r.drawTree(v.file)
	links, fresh := btree.Node{Page: v.bytes}.Links(), v.before.bytes.IsNew()
	r.keysWait = false
	switch told := r.latest(treeChanges); {
	case r.split != nil && r.pages[pageID{v.file, r.split.Right}] == nil: // the other half is to come
	case r.split != nil:
		r.tally(counts{"splits": 1})
		r.tell("split: page", r.split.Left, r.split.Right)
		r.split = nil
	case told != nil && (v.block == 0 || added == 0):
		told.tree = r.tree
	case fresh && links.Flags&btree.Root != 0 && added <= 2*int(links.Level):
		r.tell("tree: root", v.name())
	case fresh:
		r.tell("tree: build", v.rel.name)
	case added == 0: // only its link to a new sibling has changed
	case added < 0:
		r.tell("tree: merge", v.name())
	case links.Level > 0:
		r.tell("tree: parent", v.name())
	case added > 1:
		r.tell("tree: keys", added, v.name())
	default:
		r.tell("tree: key", v.name())
	}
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
	level := r.withSiblings(file, []treeNode{{Block: btree.Node{Page: meta.bytes}.Metadata().Root}})
	for len(level) > 0 {
		focus := slices.IndexFunc(level, func(n treeNode) bool { return r.stateInTree(pageID{file, n.Block}) != "" })
		first := max(min(focus-1, len(level)-shownNodes), 0)
		level = slices.Clone(level[first:min(first+shownNodes, len(level))])
		var below []treeNode
		for i := range level {
			below = append(below, r.describeNode(file, &level[i])...)
		}
		t.Levels, t.Hidden, level = append(t.Levels, level), t.Hidden-len(level), r.withSiblings(file, below)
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
