package decode

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

// pointersToAPart keeps a page's line pointers to about a line of the picture.
const pointersToAPart = 4

// Page names every byte of a page. Desc describes a table's rows and key an index's
// entries; either may be nil.
func Page(p *page.Page, block uint32, desc *slot.Desc, key *btree.Key) []Part {
	c := &cutter{bytes: p[:]}
	if *p == (page.Page{}) {
		c.begin("new page")
		c.until(Meaning{"new page", Free, "The file has grown, and nobody has used this page yet."}, page.Size)
		return c.done()
	}
	c.pageHeader(p)
	node := btree.Node{Page: p}
	switch isTree := btree.IsNode(p); {
	case isTree && node.VerifyLayout(block) != nil:
		c.items(p, c.unknownItem)
	case isTree && node.Links().Flags&btree.Meta != 0:
		c.metapage(p)
		c.freeSpace(p)
	case isTree:
		c.items(p, func(n, _ int) { c.treeItem(node, n, key) })
	case HoldsRows(p):
		c.items(p, func(n, end int) {
			c.begin(fmt.Sprint("tuple ", n))
			c.tuple(end, desc)
		})
	case p.Items() > 0 || !slices.ContainsFunc(p[page.HeaderSize:], func(b byte) bool { return b != 0 }):
		c.items(p, c.unknownItem)
	}
	c.begin("other")
	c.until(Meaning{"contents", Data, "Only the access method knows their layout."}, p.Special())
	c.begin("special space")
	if btree.IsNode(p) {
		c.treeLinks()
	}
	c.until(Meaning{"special space", Special, "It belongs to the access method."}, page.Size)
	return c.done()
}

// HoldsRows tells a page of a heap or a sequence from one of an index, which has
// another special space, and from one of a map, which has no line pointers.
func HoldsRows(p *page.Page) bool {
	const sequenceMark = "\x17\x17\x00\x00\x00\x00\x00\x00"
	special := string(p[min(p.Special(), page.Size):])
	return (special == "" || special == sequenceMark) && p.Items() > 0
}

func (c *cutter) pageHeader(p *page.Page) {
	c.begin("page header")
	c.take(Meaning{"pd_lsn", Header, "The end of the last WAL record that changed the page. The log must be flushed that far before the page is written."},
		8, wal.LSN(p.LSN()).String())
	c.bits(Meaning{"pd_checksum", Header, "It is set when the page is written, and checked when the page is read."}, 2)
	c.bits(Meaning{"pd_flags", Header, "Bit 0x4 says that every transaction sees every tuple here."}, 2)
	c.number(Meaning{"pd_lower", Header, "Where the line pointers end, and the free space begins."}, 2)
	c.number(Meaning{"pd_upper", Header, "Where the free space ends, and the tuples begin."}, 2)
	c.number(Meaning{"pd_special", Header, "Where the tuples end. An index keeps its links behind them."}, 2)
	c.bits(Meaning{"pd_pagesize_version", Header, "The page size, 0x2000, plus the version of the layout."}, 2)
	c.number(Meaning{"pd_prune_xid", Header, "The oldest transaction that deleted a tuple here. tamsim deletes none."}, 4)
}

func (c *cutter) freeSpace(p *page.Page) {
	c.begin("free space")
	c.until(Meaning{"free space", Free, "Line pointers grow into it from the front, and tuples from the back."}, p.Upper())
}

func (c *cutter) linePointers(p *page.Page) {
	for n := 1; n <= p.Items(); n++ {
		if (n-1)%pointersToAPart == 0 {
			c.begin(numbered("pointer", n, min(n+pointersToAPart-1, p.Items())))
		}
		item := p.Item(n)
		c.take(Meaning{"line pointer", Pointer, "A row's address names its line pointer, so the tuple itself is free to move."},
			page.ItemSize, fmt.Sprintf("item %d: %d bytes at %d", n, item.Length(), item.Offset()))
	}
}

func numbered(noun string, first, last int) string {
	if first == last {
		return fmt.Sprintf("%s %d", noun, first)
	}
	return fmt.Sprintf("%ss %d–%d", noun, first, last)
}

// items cuts the line pointers and the free space, and has cut cut each item, in the
// order of their offsets.
func (c *cutter) items(p *page.Page, cut func(n, end int)) {
	c.linePointers(p)
	c.freeSpace(p)
	numbers := make([]int, p.Items())
	for i := range numbers {
		numbers[i] = i + 1
	}
	slices.SortFunc(numbers, func(a, b int) int { return cmp.Compare(p.Item(a).Offset(), p.Item(b).Offset()) })
	for _, n := range numbers {
		start := p.Item(n).Offset()
		end := start + p.Item(n).Length()
		if start < c.at || start == end || end > page.Size {
			continue
		}
		c.until(Meaning{"unused", Padding, "No line pointer points here."}, start)
		cut(n, end)
		c.until(alignment, page.Align(end))
	}
}

func (c *cutter) unknownItem(n, end int) {
	c.begin(fmt.Sprint("item ", n))
	c.until(Meaning{"item", Data, "Only the access method knows its layout."}, end)
}
