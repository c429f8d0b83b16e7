package wal

import "fmt"

// LSN is a position in the log: a count of bytes.
type LSN uint64

// String returns the LSN as PostgreSQL prints it, such as 0/1000028.
func (l LSN) String() string { return fmt.Sprintf("%X/%X", uint32(l>>32), uint32(l)) }

// XID identifies a transaction.
type XID uint32

// RmgrID names the resource manager that wrote a record and can redo it.
// PostgreSQL leaves 128 and above to extensions.
type RmgrID uint8

// FileNumber names a relation's files.
type FileNumber uint32

// Fork is one of a relation's files: 0 for its rows, 1 for its free space map,
// 2 for its visibility map.
type Fork uint8

// Record is one change.
type Record struct {
	Rmgr   RmgrID
	Info   uint8      // the kind of change, in the high four bits
	XID    XID        // 0 outside a transaction
	Blocks []BlockRef // the pages changed, at most 33
	Main   []byte     // what belongs to no one page

	// The rest is set by [Log.Insert] and by [Reader].

	LSN    LSN // where the record starts
	End    LSN // where it ends, padding included: the new LSN of its pages
	Prev   LSN // where the record before it starts
	Length int // in bytes as stored, without page headers and padding
}

// BlockRef is a record's reference to a page.
type BlockRef struct {
	File  FileNumber
	Fork  Fork
	Block uint32

	WillInit   bool // redo starts from an empty page, and so needs no image
	Standard   bool // an image may leave out the hole from pd_lower to pd_upper
	ForceImage bool // log the image even if the page has had one since the checkpoint
	KeepData   bool // log Data even beside an image

	// Data describes the change, in at most 65535 bytes.
	Data []byte

	// Page, for [Log.Insert], is the changed page, still locked and with its
	// old LSN. If this is its first change since the checkpoint, its image is
	// logged in place of Data. Nil means never.
	//
	// From a [Reader], it is the image with its hole restored, or nil.
	Page []byte

	// ID numbers the reference within its record. [Log.Insert] counts from 0,
	// and skips ahead to an ID that is higher than its count.
	ID uint8

	// The rest is set by [Reader] and ignored by [Log.Insert].

	Tablespace, Database uint32
	ImageLength          int // as stored; Page is nil if it needs lz4 or zstd
}

// HeaderSize is that of the fixed part with which every record starts.
const HeaderSize = 24

const (
	prevOffset      = 8
	infoOffset      = 16
	crcOffset       = 20
	maxRecordLength = 1020 << 20
)

// The first byte of each header that follows.
const (
	maxBlockID    = 32
	idToplevelXID = 252
	idOrigin      = 253
	idMainLong    = 254
	idMainShort   = 255
)

// The second byte of a block header.
const (
	blockForkMask = 0x0F
	blockHasImage = 0x10
	blockHasData  = 0x20
	blockWillInit = 0x40
	blockSameFile = 0x80
)

// The flags of an image.
const (
	imageHasHole    = 0x01
	imageApply      = 0x02
	imagePGLZ       = 0x04
	imageCompressed = 0x1C // by pglz, lz4 or zstd
)

// Our relations claim to be where PostgreSQL keeps the database "postgres".
const (
	defaultTablespace = 1663
	defaultDatabase   = 5
)
