package crosscheck

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/slot"
)

var le = binary.LittleEndian

// fork is one of a table's files.
type fork struct{ name, suffix string }

var (
	mainFork      = fork{"heap", ""}
	freeSpaceFork = fork{"free space map", "_fsm"}
	partFork      = fork{}                                                        // the pages of an index or a sequence
	forks         = [...]fork{mainFork, freeSpaceFork, {"visibility map", "_vm"}} // by wal.Fork
)

// maskTuple blanks what may differ in one of the table's tuples.
func (c *comparison) maskTuple(tuple slot.Tuple) {
	clear(tuple[0:4])                             // xmin
	clear(tuple[8:12])                            // cid
	le.PutUint32(tuple[4:], min(tuple.Xmax(), 1)) // only whether it has been locked
	// Each of these two bits is a hint by itself. Together they mean frozen.
	if mask := tuple.Infomask(); mask&slot.XminFrozen != slot.XminFrozen {
		le.PutUint16(tuple[20:], mask&^slot.XminFrozen)
	}
	if tuple.Infomask()&slot.HasExternal != 0 {
		row := slot.New(c.desc, nil)
		row.StoreHeap(tuple)
		values, _ := row.Stored() // they point into the tuple; damage shows as a difference
		for i, v := range values {
			if c.desc.Column(i).Type.Len() < 0 && v.Toast() == slot.External {
				clear(v.Bytes()[8:])
			}
		}
	}
}

func (c *comparison) maskPage(f fork, p *page.Page) {
	p.SetLSN(0)
	p.SetChecksum(0)
	switch f {
	case mainFork:
		for n := 1; n <= p.Items(); n++ {
			if tuple := p.Tuple(n); tuple != nil {
				c.maskTuple(tuple)
			}
		}
	case freeSpaceFork:
		// Neither side dirties a page just to initialize it or move its pointer.
		clear(p[:page.HeaderSize+4])
	}
}

// comparePages masks two pages and returns their first difference.
func (c *comparison) comparePages(f fork, block uint32, ours, theirs *page.Page) *Difference {
	c.maskPage(f, ours)
	c.maskPage(f, theirs)
	if *ours == *theirs {
		return nil
	}
	return differBytes(ours[:], theirs[:], decode.Page(theirs, block, c.desc, nil))
}

// differBytes reports the field in which some bytes first differ, given the parts of theirs.
func differBytes(ours, theirs []byte, parts []decode.Part) *Difference {
	const shown = 16
	at := mismatch(ours, theirs)
	part, f := decode.Find(parts, at)
	switch {
	case f.Name == "line pointer":
		f.Name = fmt.Sprint("line pointer ", (at-page.HeaderSize)/page.ItemSize+1)
	case strings.ContainsAny(part.Name, "0123456789"): // one of many
		f.Name = part.Name + ", " + f.Name
	}
	from := max(f.At, at-shown/2)
	show := func(b []byte) string { return fmt.Sprintf("% x", b[from:min(f.At+max(f.Size, 1), from+shown, len(b))]) }
	return &Difference{fmt.Sprintf("offset %d: %s", at, f.Name), show(ours), show(theirs)}
}
