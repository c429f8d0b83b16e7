package btree

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Check is amcheck's bt_index_parent_check, with heapallindexed. It reports each
// fault in the tree's pages, order and links, and each of the table's rows that has
// no entry. Writers must be locked out.
//
// It then sorts the rows' entries within so many bytes of memory, and reads them beside
// the leaves. If exact, an entry that matches no row must be that of an aborted one.
func (t *Tree) Check(rows iter.Seq2[*slot.Slot, error], memory int, exact bool, report func(string)) error {
	c := &checker{Tree: t, exact: exact, report: report, lastOnLevel: map[uint32]visited{}}
	if meta, ok := c.load(metaBlock); ok && meta.Metadata().Root != noBlock {
		c.checkPage(meta.Metadata().Root, meta.Metadata().Level, nil, nil)
	}
	if c.broken || c.err != nil { // to match entries with rows would only add noise
		return c.err
	}
	entry := c.nextEntry()
	err := t.sortRows(rows, memory, func(row Tuple) error {
		for ; entry != nil && !bytes.Equal(entry, row) && c.key.compare(entry, row) < 0; entry = c.nextEntry() {
			c.checkUnmatched(entry)
		}
		if entry != nil && (bytes.Equal(entry, row) || c.key.compare(entry, row) == 0) {
			entry = c.nextEntry()
		} else if c.err == nil {
			c.reportf("has no entry for key %s of row %v", c.describe(row), readAddress(row).tid())
		}
		return c.err
	})
	for ; entry != nil && err == nil; entry = c.nextEntry() {
		c.checkUnmatched(entry)
	}
	return cmp.Or(err, c.err)
}

type checker struct {
	*Tree
	exact  bool
	report func(string)

	lastOnLevel map[uint32]visited
	leaves      []uint32 // from left to right, whose entries are not yet matched
	entries     []byte   // those that are left of the leaf before them
	broken      bool
	err         error // why the check could not look any further
}

type visited struct{ block, right uint32 }

func (c *checker) reportf(format string, args ...any) {
	c.report(fmt.Sprintf(`index "%s" `, c.def.Name) + fmt.Sprintf(format, args...))
}

func (c *checker) found(block uint32, format string, args ...any) {
	c.broken = true
	c.reportf("in %s, block %d: %s", c.fork.Place(block), block, fmt.Sprintf(format, args...))
}

// load copies a page. It reports one that is damaged, on disk or in the pool.
func (c *checker) load(block uint32) (n Node, ok bool) {
	n = Node{new(page.Page)}
	c.err = cmp.Or(c.err, c.st.Context.Err())
	fault := errBeyondEnd
	if block < c.fork.Blocks() && c.err == nil {
		fault, c.err = c.pool.Audit(c.fork, block, n.Page[:])
	}
	if fault == nil {
		fault = c.key.Verify(n, block)
	}
	if fault != nil && c.err == nil {
		c.found(block, "%v", fault)
	}
	return n, fault == nil && c.err == nil
}

// checkPage checks a page and all below it, whose items must lie above low and
// not above high. Nil is no bound.
func (c *checker) checkPage(block, level uint32, low, high Tuple) {
	n, ok := c.load(block)
	switch {
	case !ok:
		delete(c.lastOnLevel, level)
		return
	case n.has(Meta) || n.Links().Level != level:
		c.found(block, "it is not a page of level %d", level)
		return
	case !c.checkLinks(n, block, low, high) || !c.checkOrder(n, block, low):
		return
	case n.has(Leaf):
		c.leaves = append(c.leaves, block)
	default:
		// Each child lies between its own pivot and the next.
		pivots := n.appendItems(nil)
		bounds := slices.Concat([]Tuple{low}, pivots[1:], []Tuple{n.high()})
		for i, pivot := range pivots {
			c.checkPage(pivot.Child(), level-1, bounds[i], bounds[i+1])
		}
	}
	if n.has(IncompleteSplit) {
		c.checkPage(n.Links().Right, level, n.high(), high)
	}
}

// checkLinks compares a page with its left sibling, and its high key with what
// the parent says. It reports whether it is safe to go on.
func (c *checker) checkLinks(n Node, block uint32, low, high Tuple) bool {
	links := n.Links()
	last, known := c.lastOnLevel[links.Level]
	c.lastOnLevel[links.Level] = visited{block, links.Right}
	switch {
	case known && last.right != block:
		c.found(last.block, "its right link is %d, and the next page of its level is %d", last.right, block)
	case (known || low == nil) && links.Left != last.block:
		c.found(block, "its left link is %d, and the page before it is %d", links.Left, last.block)
	}
	switch {
	case n.has(Root) != (low == nil && n.rightmost()):
		c.found(block, "its root flag is wrong")
	case n.rightmost() && high == nil:
		return true
	case n.rightmost():
		c.found(block, "it has no right sibling, and its parent has a next pivot")
	case low != nil && c.key.compare(low, n.At(highKey)) >= 0:
		c.found(block, "its high key is not above its pivot")
	case n.has(IncompleteSplit) && (high == nil || c.key.compare(n.At(highKey), high) < 0):
		return true
	case high == nil || !bytes.Equal(n.At(highKey)[offsetAt:], high[offsetAt:]):
		c.found(block, "its high key is not its parent's next pivot")
	default:
		return true
	}
	return false
}

// checkOrder reports whether a page's items ascend from low to the high key.
func (c *checker) checkOrder(n Node, block uint32, low Tuple) bool {
	first := n.First()
	if !n.has(Leaf) {
		first++
	}
	previous := low
	for item := first; item <= n.Items(); item++ {
		t := n.At(item)
		if previous != nil && c.key.compare(previous, t) >= 0 || !ascends(t.addresses()) {
			c.found(block, "item %d is out of order", item)
			return false
		}
		if item > first && n.has(Leaf) && c.mustBeUnique(t) && c.key.sameKey(c.key.probe(t), previous) {
			c.found(block, "item %d repeats key %s", item, c.describe(t))
		}
		previous = t
	}
	if previous != nil && !n.rightmost() && c.key.compare(previous, n.At(highKey)) > 0 {
		c.found(block, "its last item is above its high key")
		return false
	}
	return true
}

func ascends(list []byte) bool {
	for at := tidSize; at < len(list); at += tidSize {
		if readAddress(list[at-tidSize:]) >= readAddress(list[at:]) {
			return false
		}
	}
	return true
}

// nextEntry returns the leaves' next entry, as it would be without a posting list, or nil.
func (c *checker) nextEntry() Tuple {
	for ; len(c.entries) == 0; c.leaves = c.leaves[1:] {
		if len(c.leaves) == 0 || c.err != nil {
			return nil
		}
		n := Node{new(page.Page)}
		c.err = cmp.Or(c.pool.Read(c.fork, c.leaves[0], n.Page[:]), c.st.Context.Err())
		c.entry = c.entry[:0]
		for item := n.First(); c.err == nil && item <= n.Items(); item++ {
			t := n.At(item)
			for stored := range slices.Chunk(t.addresses(), tidSize) {
				c.entry = le.AppendUint16(append(c.entry, stored...), uint16(t.info()&(hasNulls|hasVarlenas)|t.keyEnd()))
				c.entry = append(c.entry, t[headerSize:t.keyEnd()]...)
			}
		}
		c.entries = c.entry
	}
	entry := firstTuple(c.entries)
	c.entries = c.entries[len(entry):]
	return entry
}

// checkUnmatched reports an entry that matches no row, unless its row was aborted.
func (c *checker) checkUnmatched(entry Tuple) {
	if !c.exact || c.err != nil {
		return
	}
	var inserter tam.XID
	tid := readAddress(entry).tid()
	_, inserter, c.err = c.Rows.Fetch(tid)
	if c.err == nil && (inserter == nobody || c.env.Transactions.Status(inserter) == tam.Committed) {
		c.reportf("has an entry for %v, where no row has key %s", tid, c.describe(entry))
	}
}
