package wal

// LSN is a position in the log: a count of bytes.
type LSN uint64

// XID identifies a transaction.
type XID uint32

// RmgrID names the resource manager that wrote a record and can redo it.
type RmgrID uint8

// FileNumber names a relation's files.
type FileNumber uint32

// Fork is one of a relation's files.
type Fork uint8

// Record is one change.
type Record struct {
	Rmgr   RmgrID
	Info   uint8
	XID    XID
	Blocks []BlockRef
	Main   []byte

	LSN, End, Prev LSN
	Length         int
}

// BlockRef is a record's reference to a page.
type BlockRef struct {
	File                           FileNumber
	Fork                           Fork
	Block                          uint32
	WillInit, Standard, ForceImage bool
	Data, Page                     []byte
}
