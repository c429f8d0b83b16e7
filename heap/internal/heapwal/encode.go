package heapwal

import (
	"encoding/binary"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/wal"
)

var le = binary.LittleEndian

// The heap ran out of record kinds, so it has two resource managers.
const (
	Heap2 wal.RmgrID = 9
	Heap  wal.RmgrID = 10
)

// Kind is a resource manager, and one of its kinds of record.
type Kind struct {
	Rmgr wal.RmgrID
	Info uint8
}

// The kinds that a heap without UPDATE and DELETE writes.
var (
	Insert      = Kind{Heap, 0x00}
	Lock        = Kind{Heap, 0x60}
	Visible     = Kind{Heap2, 0x40}
	MultiInsert = Kind{Heap2, 0x50}
)

// InitPage is added to the info of an insert that starts its page.
const InitPage = 0x80

// The flags of an insert.
const (
	AllVisibleCleared = 0x01
	LastInMulti       = 0x02
	ContainsNewTuple  = 0x08 // this and the next only under wal_level = logical
	OnToastRelation   = 0x10
	AllFrozenSet      = 0x20
)

// AllFrozenCleared is the flag of a LOCK.
const AllFrozenCleared = 0x01

// BodyAt is where the logged part of a tuple starts.
const BodyAt = 18

// bodyHeader is infomask2, infomask and hoff.
const bodyHeader = 5

// AppendInsert appends the main data of an INSERT.
func AppendInsert(main []byte, item int, flags uint8) []byte {
	return append(main, byte(item), byte(item>>8), flags)
}

// AppendMultiInsert appends the main data of a MULTI_INSERT of count items from
// first on. The first item of a page implies [InitPage].
func AppendMultiInsert(main []byte, first, count int, flags uint8) []byte {
	main = le.AppendUint16(append(main, flags, 0), uint16(count))
	if first > 1 {
		for item := first; item < first+count; item++ {
			main = le.AppendUint16(main, uint16(item))
		}
	}
	return main
}

// PutTuples returns the block data of a MULTI_INSERT of a page's items from first
// on, built in the memory of buf, which may be nil.
func PutTuples(buf []byte, p *page.Page, first int) []byte {
	const short = 16
	// A tuple is shorter here than on its page.
	most := p.Item(first).Offset() + p.Item(first).Length() - p.Upper() + short
	buf = slices.Grow(buf[:0], most)[:most]
	end := 0
	for n, last := first, p.Items(); n <= last; n++ {
		item := p.Item(n)
		from, size := item.Offset()+BodyAt, item.Length()-BodyAt
		buf[end] = 0 // padding, if the end is odd
		at := end + end&1 + 2
		le.PutUint16(buf[at-2:], uint16(size-bodyHeader))
		// For the narrowest rows a call to copy costs more than the copying. The
		// excess is overwritten by the next tuple, or cut off.
		if size <= short && from+short <= page.Size {
			*(*[short]byte)(buf[at:]) = [short]byte(p[from:])
		} else {
			copy(buf[at:], p[from:from+size])
		}
		end = at + size
	}
	return buf[:end]
}

// AppendVisible appends the main data of a VISIBLE that sets bits in the map.
func AppendVisible(main []byte, bits uint8) []byte {
	return append(le.AppendUint32(main, 0), bits)
}

// AppendLock appends the main data of a LOCK, FOR KEY SHARE.
func AppendLock(main []byte, locker wal.XID, item int, flags uint8) []byte {
	const lockOnlyKeyShare = 0x0A
	return append(le.AppendUint16(le.AppendUint32(main, uint32(locker)), uint16(item)), lockOnlyKeyShare, flags)
}
