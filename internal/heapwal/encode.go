package heapwal

import (
	"encoding/binary"

	"github.com/tamsim/tamsim/wal"
)

var le = binary.LittleEndian

// The heap ran out of record kinds, so it has two resource managers.
const (
	Heap2 wal.RmgrID = 9
	Heap  wal.RmgrID = 10
)

// A record's info byte.
const (
	Insert      = 0x00 // of Heap
	Visible     = 0x40 // of Heap2
	MultiInsert = 0x50 // of Heap2
	InitPage    = 0x80 // added to an insert

	kindBits = 0x70
)

// The flags of an insert.
const (
	AllVisibleCleared = 0x01
	LastInMulti       = 0x02
	AllFrozenSet      = 0x20
)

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

// AppendTuple appends one tuple to the block data of a MULTI_INSERT.
func AppendTuple(data, tuple []byte) []byte {
	if len(data)&1 != 0 {
		data = append(data, 0)
	}
	return append(le.AppendUint16(data, uint16(len(tuple)-BodyAt-bodyHeader)), tuple[BodyAt:]...)
}

// AppendVisible appends the main data of a VISIBLE that sets bits in the map.
func AppendVisible(main []byte, bits uint8) []byte {
	return append(le.AppendUint32(main, 0), bits)
}
