package heap

import (
	"github.com/tamsim/tamsim/heap/internal/fill"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// canFuse says that package fill writes a record's tuples as heapwal.PutTuples does.
const canFuse = true

// fuses reports whether to take the shortcut of tamsim.page_fill = fused.
func (t *table) fuses() bool {
	return canFuse && t.Options.FusedFill && t.st.SIMD.Resolve() != tam.SIMDOff
}

// fillAndLog is the end of insertOnPage with one pass over the tuples, which copies
// them both to the page and to the record.
func (t *table) fillAndLog(b *bufmgr.Buffer, tuples []slot.Tuple) (placement, error) {
	p, data := pageOf(b), t.data[:page.Size]
	first := slot.TID{Block: b.Block(), Offset: uint16(p.Items() + 1)}
	var stamp fill.Stamp
	slot.Tuple(stamp[:]).Stamp(uint32(t.st.XID), t.st.CID, first, t.infomask())
	count, length := fill.Page(p, (*[page.Size]byte)(data), tuples, &stamp, t.reserve)
	if count == 0 {
		return placement{}, tam.Errorf(internalError, "a tuple of %d bytes lacks its header", len(tuples[0]))
	}
	t.data = data[:length]
	placed := placement{first, count}
	return placed, t.logMultiInsert(b, placed, count == len(tuples))
}
