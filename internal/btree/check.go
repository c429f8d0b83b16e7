package btree

import (
	"bytes"
	"errors"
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
// It sorts the rows' entries within so many bytes of memory, and reads them beside
// the leaves. If exact, an entry that matches no row must be that of an aborted one.
func (t *Tree) Check(rows iter.Seq2[*slot.Slot, error], memory int, exact bool, report func(string)) (err error) {
	c := &checker{Tree: t, exact: exact, report: report, lastOnLevel: map[uint32]visited{}}
	c.rows, err = t.sortRows(rows, memory)
	defer func() { err = errors.Join(err, c.rows.close()) }()
	if err == nil {
		c.row, err = c.rows.next()
	}
	if err != nil {
		return err
	}
	meta, ok, err := c.load(metaBlock)
	if !ok {
		return err
	}
	if m := meta.Metadata(); m.Root != noBlock {
		err = c.checkPage(m.Root, m.Level, nil, nil)
	}
	for c.row != nil && !c.broken && err == nil {
		err = c.missing()
	}
	return err
}

type checker struct {
	*Tree
	exact  bool
	report func(string)

	lastOnLevel map[uint32]visited
	broken      bool // so that to match more entries with rows would only add noise

	rows *sorter
	row  Tuple // the next that needs its entry, or nil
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
func (c *checker) load(block uint32) (n Node, ok bool, err error) {
	n = Node{new(page.Page)}
	fault := errBeyondEnd
	if block < c.fork.Blocks() {
		fault, err = c.pool.Audit(c.fork, block, n.Page[:])
		if err != nil {
			return n, false, err
		}
	}
	if fault == nil {
		fault = c.key.Verify(n, block)
	}
	if fault != nil {
		c.found(block, "%v", fault)
	}
	return n, fault == nil, c.st.Context.Err()
}

// checkPage checks a page and all below it, whose items must lie above low and
// not above high. Nil is no bound.
func (c *checker) checkPage(block, level uint32, low, high Tuple) error {
	n, ok, err := c.load(block)
	if !ok || err != nil {
		delete(c.lastOnLevel, level)
		return err
	}
	links := n.Links()
	if n.has(Meta) || links.Level != level {
		c.found(block, "it is not a page of level %d", level)
		return nil
	}
	if !c.checkLinks(n, block, low, high) || !c.checkOrder(n, block, low) {
		return nil
	}
	for item := n.First(); item <= n.Items() && err == nil; item++ {
		if n.has(Leaf) {
			err = c.matchRows(n, item)
		} else {
			err = c.checkChild(n, item, low)
		}
	}
	if n.has(IncompleteSplit) && err == nil {
		return c.checkPage(links.Right, level, n.At(highKey), high)
	}
	return err
}

func (c *checker) checkChild(n Node, item int, low Tuple) error {
	var high Tuple
	if item > n.First() {
		low = n.At(item)
	}
	if item < n.Items() {
		high = n.At(item + 1)
	} else if !n.rightmost() {
		high = n.At(highKey)
	}
	return c.checkPage(n.At(item).Child(), n.Links().Level-1, low, high)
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

// matchRows takes the rows up to and including those of a leaf's item.
func (c *checker) matchRows(n Node, item int) (err error) {
	entry := n.At(item)
	for stored := range slices.Chunk(entry.addresses(), tidSize) {
		if c.broken {
			return nil
		}
		// The entry as it would be without a posting list.
		c.entry = append(append(c.entry[:0], stored...), entry[infoAt:entry.keyEnd()]...)
		le.PutUint16(c.entry[infoAt:], uint16(entry.info()&(hasNulls|hasVarlenas)|len(c.entry)))
		if err := c.matchRow(c.entry); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) matchRow(entry Tuple) (err error) {
	for c.row != nil && !bytes.Equal(c.row, entry) && c.key.compare(c.row, entry) < 0 {
		if err := c.missing(); err != nil {
			return err
		}
	}
	if c.row != nil && (bytes.Equal(c.row, entry) || c.key.compare(c.row, entry) == 0) {
		c.row, err = c.rows.next()
		return err
	}
	if !c.exact {
		return nil
	}
	tid := readAddress(entry).tid()
	_, inserter, err := c.Rows.Fetch(tid)
	if err == nil && (inserter == nobody || c.env.Transactions.Status(inserter) == tam.Committed) {
		c.reportf("has an entry for %v, where no row has key %s", tid, c.describe(entry))
	}
	return err
}

// missing reports the next row, and passes it.
func (c *checker) missing() (err error) {
	c.reportf("has no entry for key %s of row %v", c.describe(c.row), readAddress(c.row).tid())
	c.row, err = c.rows.next()
	return err
}
