package inspect

import (
	"fmt"
	"io"

	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/slot"
)

const shownKeyBytes = 144

// isMetapage reports whether this is a B-tree's first page, which keeps its
// metadata where other pages have their line pointers.
func (b *Block) isMetapage() bool {
	return btree.IsNode(&b.Page) && btree.Node{Page: &b.Page}.Links().Flags&btree.Meta != 0
}

// printNode writes what a B-tree's page says. Desc is the index's columns, or nil.
func (b *Block) printNode(w io.Writer, desc *slot.Desc) {
	n := btree.Node{Page: &b.Page}
	fault := n.VerifyLayout(b.Number)
	text := func(t btree.Tuple) string { return decode.Hex(t.KeyBytes()) }
	if desc != nil && desc.Len() > 0 && desc.Len() <= btree.MaxColumns {
		positions := make([]int, desc.Len())
		for i := range positions {
			positions[i] = i
		}
		key := btree.NewKey(desc, positions)
		fault = key.Verify(n, b.Number)
		text = func(t btree.Tuple) string { return decode.Abbreviate(key.Text(t), shownKeyBytes) }
	}

	links := n.Links()
	fmt.Fprintf(w, "\nB-tree flags\t0x%04X\t%s\n", links.Flags,
		bitNames(links.Flags, "leaf", "root", "deleted", "metapage", "half dead", "split end", "has garbage", "incomplete split"))
	switch {
	case fault != nil:
		fmt.Fprintf(w, "\nThe page is damaged, or has other types:\n  %v\n", fault)
	case links.Flags&btree.Meta != 0:
		m := n.Metadata()
		fmt.Fprintf(w, "root\t%d\t0 while the index is empty\n", m.Root)
		fmt.Fprintf(w, "root's level\t%d\t0 if the root is a leaf\n", m.Level)
		fmt.Fprintf(w, "allequalimage\t%t\twhether duplicates may be merged\n", m.Mergeable)
	default:
		fmt.Fprintf(w, "level\t%d\t0 for a leaf\n", links.Level)
		fmt.Fprintf(w, "left\t%d\tsibling; 0 is none\n", links.Left)
		fmt.Fprintf(w, "right\t%d\n", links.Right)
		fmt.Fprintln(w, "\nitem\toffset\tlength\tleads to\tkey")
		for item := 1; item <= n.Items(); item++ {
			t := n.At(item)
			fmt.Fprintf(w, "%d\t%d\t%d\t%s\t%s\n", item, n.Item(item).Offset(), len(t), leadsTo(t, item < n.First()), keyText(t, text))
		}
	}
}

func leadsTo(t btree.Tuple, highKey bool) string {
	tids := t.TIDs()
	switch {
	case highKey:
		return "(high key)"
	case t.IsPivot():
		return fmt.Sprint("block ", t.Child())
	case t.IsPosting():
		return fmt.Sprintf("%d rows, %v to %v", len(tids), tids[0], tids[len(tids)-1])
	}
	return tids[0].String()
}

func keyText(t btree.Tuple, text func(btree.Tuple) string) string {
	if len(t.KeyBytes()) == 0 {
		return "minus infinity"
	}
	shown := text(t)
	if tids := t.TIDs(); t.IsPivot() && tids != nil {
		shown += fmt.Sprint(", row ", tids[0])
	}
	return shown
}
