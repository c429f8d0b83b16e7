package decode

import (
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/btree"
)

// Package btree draws the layouts of this file.

func (c *cutter) metapage(p *page.Page) {
	c.begin("metadata")
	c.bits(Meaning{"btm_magic", Special, "It marks the page as a B-tree's metapage."}, 4)
	c.number(Meaning{"btm_version", Special, "The version of the B-tree's format."}, 4)
	c.number(Meaning{"btm_root", Pointer, "The block at which a descent begins, or 0 while the index is empty."}, 4)
	c.number(Meaning{"btm_level", Special, "How many levels lie below the root."}, 4)
	c.until(Meaning{"more metadata", Special, "The root again, and what VACUUM and deduplication keep here."}, p.Lower())
}

func (c *cutter) treeLinks() {
	c.number(Meaning{"btpo_prev", Special, "The page to the left on this level, or 0."}, 4)
	c.number(Meaning{"btpo_next", Special, "The page to the right on this level, or 0."}, 4)
	c.number(Meaning{"btpo_level", Special, "The page's height in the tree. A leaf has 0."}, 4)
	c.bits(Meaning{"btpo_flags", Special, "0x1: a leaf. 0x2: the root. 0x8: the metapage. 0x80: its split is not yet known to its parent."}, 2)
}

func (c *cutter) treeItem(node btree.Node, n int, key *btree.Key) {
	const hasNulls, bitmapSize, tidSize = 0x8000, 8, 6
	item := node.At(n)
	end := c.at + len(item)
	if n < node.First() {
		c.begin("high key")
	} else {
		c.begin(fmt.Sprintf("entry %d", n))
	}
	listed := 0
	switch {
	case item.IsPivot():
		c.take(Meaning{"child", Pointer, "The page below, whose keys are at least this one. A high key has none, and bounds its own page."}, 4, fmt.Sprint(item.Child()))
		c.bits(Meaning{"columns", Header, "How many of the key's columns are kept."}, 2)
	case item.IsPosting():
		c.take(Meaning{"posting list", Header, "Where the list of rows with this key begins, and how long it is."}, tidSize, "")
		listed, end = len(item.TIDs()), c.at-tidSize+int(item.Child())
	default:
		c.tid(heapTID)
	}
	if c.bits(Meaning{"t_info", Header, "The entry's size, and three flags."}, 2)&hasNulls != 0 {
		c.take(nullBitmap, bitmapSize, "")
	}
	text := ""
	if key != nil {
		text = ShortKey(key.Text(item))
	}
	c.take(Meaning{"key", Data, "The indexed columns, padded to a multiple of 8 bytes."}, end-c.at, text)
	for range listed {
		c.tid(heapTID)
	}
}

var heapTID = Meaning{"heap TID", Pointer, "The address of the row: its block and its line pointer."}

// ShortKey returns the start of a key, without its parentheses and the blanks
// that pad a char(n).
func ShortKey(text string) string {
	const most = 40
	key := []rune(strings.TrimRight(text[1:len(text)-1], " "))
	if len(key) > most {
		return string(key[:most]) + "…"
	}
	return string(key)
}
