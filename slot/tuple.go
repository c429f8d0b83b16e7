package slot

import (
	"encoding/binary"
	"fmt"
	"io"
)

var le = binary.LittleEndian

// TID is a row's address in its table, shown as ctid. In the heap it is a
// block and an item on it, counted from 1; another access method may use the
// 48 bits as it likes. The zero TID is no address.
type TID struct {
	Block  uint32
	Offset uint16
}

func (t TID) String() string { return fmt.Sprintf("(%d,%d)", t.Block, t.Offset) }

// Tuple is a row as a heap page stores it. The package comment draws it.
type Tuple []byte

// Minimal is a tuple without the fields that only a page needs.
type Minimal []byte

// SpillFile is a temporary file for the tuples that do not fit in memory.
type SpillFile interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// TupleHeaderSize is the size of a tuple's header before its null bitmap.
const TupleHeaderSize = 23

// Offsets in a Tuple.
const (
	xminAt      = 0
	xmaxAt      = 4
	cidAt       = 8
	tidAt       = 12
	infomask2At = 18
	infomaskAt  = 20
	hoffAt      = 22

	// A Minimal is this much shorter, and from infomask2 on the same.
	minimalShift = 8
)

// Bits of a tuple's infomask.
const (
	HasNulls    = 0x0001
	HasExternal = 0x0004
	XminFrozen  = 0x0300
	XmaxInvalid = 0x0800

	keyShareBits = 0x0090 // of infomask: xmax only locks the row, FOR KEY SHARE
	varWidthBit  = 0x0002 // of infomask: a value has variable length
	shapeBits    = 0x000F // of infomask: those that describe the data
	columnsBits  = 0x07FF // of infomask2
)

// Xmin returns the transaction that inserted the tuple.
func (t Tuple) Xmin() uint32 { return le.Uint32(t[xminAt:]) }

// Xmax returns the transaction that last locked it, or 0. In PostgreSQL it may
// also be the one that deleted it.
func (t Tuple) Xmax() uint32 { return le.Uint32(t[xmaxAt:]) }

// CID returns the command that inserted it, counted within its transaction.
func (t Tuple) CID() uint32 { return le.Uint32(t[cidAt:]) }

// TID returns the tuple's own address.
func (t Tuple) TID() TID {
	block := uint32(le.Uint16(t[tidAt:]))<<16 | uint32(le.Uint16(t[tidAt+2:]))
	return TID{block, le.Uint16(t[tidAt+4:])}
}

// Infomask2 returns the field that holds the number of columns.
func (t Tuple) Infomask2() uint16 { return le.Uint16(t[infomask2At:]) }

// Infomask returns the tuple's flags.
func (t Tuple) Infomask() uint16 { return le.Uint16(t[infomaskAt:]) }

// Hoff returns the offset at which the data starts.
func (t Tuple) Hoff() int { return int(t[hoffAt]) }

// Stamp makes t the work of one command, at one address. The flags replace
// whatever the infomask said about an earlier owner.
func (t Tuple) Stamp(xmin, cid uint32, tid TID, flags uint16) {
	_ = t[hoffAt]
	le.PutUint64(t[xminAt:], uint64(xmin)) // and no xmax
	le.PutUint32(t[cidAt:], cid)
	// A block number is two 16-bit halves, high first, so that a TID needs
	// no more than 2-byte alignment.
	le.PutUint32(t[tidAt:], tid.Block<<16|tid.Block>>16)
	le.PutUint16(t[tidAt+4:], tid.Offset)
	le.PutUint16(t[infomaskAt:], t.Infomask()&shapeBits|flags)
}

// LockKeyShare records a transaction's lock, which a foreign key's check takes. As
// in PostgreSQL, a scan may be reading the tuple, but needs no bit that changes.
func (t Tuple) LockKeyShare(xid uint32) {
	le.PutUint32(t[xmaxAt:], xid)
	le.PutUint16(t[infomaskAt:], t.Infomask()&^XmaxInvalid|keyShareBits)
}

// IsLocked reports whether xmax holds such a lock, though its transaction may be over.
func (t Tuple) IsLocked() bool {
	return t.Xmax() != 0 && t.Infomask()&(XmaxInvalid|keyShareBits) == keyShareBits
}

// body is a tuple from infomask2 on: all that Tuple and Minimal share, and all
// that forming and deforming touch.
type body []byte

const (
	heapPrefix    = infomask2At
	minimalPrefix = infomask2At - minimalShift

	bodyInfomaskAt = infomaskAt - heapPrefix
	bodyHoffAt     = hoffAt - heapPrefix
	bodyNullsAt    = TupleHeaderSize - heapPrefix
)

func (b body) infomask() uint16 { return le.Uint16(b[bodyInfomaskAt:]) }

func (b body) isNull(column int) bool { return b[bodyNullsAt+column>>3]&(1<<(column&7)) == 0 }

// plainHoff is where the data starts in a tuple that has no NULL.
const plainHoff = TupleHeaderSize + 1

// headerSize returns hoff for a tuple of so many columns.
func headerSize(columns int, hasNull bool) int {
	size := TupleHeaderSize
	if hasNull {
		size += (columns + 7) / 8
	}
	return (size + 7) &^ 7
}

// The headers of a varlena.
const (
	maxShortData   = 126
	longHeader     = 4
	compressedBit  = 2
	externalMark   = 1
	externalTag    = 18 // VARTAG_ONDISK
	externalHeader = 2
	externalData   = 16
)
