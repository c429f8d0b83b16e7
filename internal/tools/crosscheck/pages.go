package crosscheck

import (
	"encoding/binary"
	"fmt"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
)

var le = binary.LittleEndian

// fork is one of a table's files.
type fork struct{ name, suffix string }

var (
	mainFork      = fork{"heap", ""}
	freeSpaceFork = fork{"free space map", "_fsm"}
	forks         = [...]fork{mainFork, freeSpaceFork, {"visibility map", "_vm"}} // by wal.Fork
)

// field is a named stretch of bytes that ends before end.
type field struct {
	name string
	end  int
}

var (
	pageHeader = []field{{"pd_lsn", 8}, {"pd_checksum", 10}, {"pd_flags", 12}, {"pd_lower", 14}, {"pd_upper", 16},
		{"pd_special", 18}, {"pd_pagesize_version", 20}, {"pd_prune_xid", page.HeaderSize}}
	tupleHeader = []field{{"t_xmin", 4}, {"t_xmax", 8}, {"t_cid", 12}, {"t_ctid", 18}, {"t_infomask2", 20},
		{"t_infomask", 22}, {"t_hoff", slot.TupleHeaderSize}}
)

// locate returns the field that holds an offset, and where it starts.
func locate(fields []field, at int) (f field, start int) {
	for _, f = range fields {
		if at < f.end {
			break
		}
		start = f.end
	}
	return f, start
}

// masker knows a table's tuples well enough to blank what may differ in them,
// and to name what does.
type masker struct {
	desc *slot.Desc
	row  *slot.Slot
}

func newMasker(desc *slot.Desc) *masker { return &masker{desc, slot.New(desc, nil)} }

// stored returns a tuple's values, which point into it, or none if it is damaged.
func (m *masker) stored(tuple slot.Tuple) []slot.Datum {
	m.row.StoreHeap(tuple)
	values, _ := m.row.Stored() // damage shows as a difference
	return values
}

func (m *masker) maskTuple(tuple slot.Tuple) {
	clear(tuple[0:4])  // xmin
	clear(tuple[8:12]) // cid
	// Each of these two bits is a hint by itself. Together they mean frozen.
	if mask := tuple.Infomask(); mask&slot.XminFrozen != slot.XminFrozen {
		le.PutUint16(tuple[20:], mask&^slot.XminFrozen)
	}
	if tuple.Infomask()&slot.HasExternal != 0 {
		for i, v := range m.stored(tuple) {
			if m.desc.Column(i).Type.Len() < 0 && v.Toast() == slot.External {
				clear(v.Bytes()[8:])
			}
		}
	}
}

func (m *masker) maskPage(f fork, p *page.Page) {
	p.SetLSN(0)
	p.SetChecksum(0)
	switch f {
	case mainFork:
		for n := 1; n <= p.Items(); n++ {
			if tuple := p.Tuple(n); tuple != nil {
				m.maskTuple(tuple)
			}
		}
	case freeSpaceFork:
		// Neither side dirties a page just to initialize it or move its pointer.
		clear(p[:page.HeaderSize+4])
	}
}

// comparePages masks two pages and returns their first difference.
func (m *masker) comparePages(f fork, ours, theirs *page.Page) *Difference {
	m.maskPage(f, ours)
	m.maskPage(f, theirs)
	at := mismatch(ours[:], theirs[:])
	if at < 0 {
		return nil
	}
	what, start := field{"contents", at + 1}, at
	switch {
	case at < page.HeaderSize:
		what, start = locate(pageHeader, at)
	case f == mainFork:
		what, start = m.locateOnPage(theirs, at)
	}
	return showBytes(what, start, at, ours[:], theirs[:])
}

func linePointerAt(at int) (f field, start int) {
	start = at &^ (page.ItemSize - 1)
	return field{fmt.Sprint("line pointer ", (at-page.HeaderSize)/page.ItemSize+1), start + page.ItemSize}, start
}

func (m *masker) locateOnPage(p *page.Page, at int) (field, int) {
	if at < p.Lower() {
		return linePointerAt(at)
	}
	for n := 1; n <= p.Items(); n++ {
		if tuple, offset := p.Tuple(n), p.Item(n).Offset(); at >= offset && at < offset+len(tuple) {
			f, start := locate(m.fieldsOf(tuple), at-offset)
			return field{fmt.Sprintf("item %d, %s", n, f.name), offset + f.end}, offset + start
		}
	}
	return field{"padding or free space", at + 1}, at
}

// fieldsOf lists a tuple's fields. A column starts with its padding.
func (m *masker) fieldsOf(tuple slot.Tuple) []field {
	fields := append(tupleHeader[:len(tupleHeader):len(tupleHeader)], field{"null bitmap", tuple.Hoff()})
	values, columns := m.stored(tuple), m.desc.Columns()
	var arena slot.Arena
	for i := range values {
		arena.Reset()
		prefix := slot.Form(&arena, slot.NewDesc(columns[:i+1]...), values[:i+1])
		fields = append(fields, field{fmt.Sprintf("column %q", columns[i].Name), tuple.Hoff() + len(prefix) - prefix.Hoff()})
	}
	return append(fields, field{"data", len(tuple)})
}

// showBytes reports a field that starts at start and first differs at at.
func showBytes(f field, start, at int, ours, theirs []byte) *Difference {
	const shown = 16
	from := max(start, at-shown/2)
	show := func(b []byte) string { return fmt.Sprintf("% x", b[from:min(f.end, from+shown, len(b))]) }
	return &Difference{fmt.Sprintf("offset %d: %s", at, f.name), show(ours), show(theirs)}
}
