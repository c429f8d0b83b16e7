package tam

import (
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Env is what a database lends its access methods, ours and anyone else's.
type Env struct {
	// FS carries all storage I/O, so that tests can crash it or make it fail.
	// Its syncs do nothing when fsync is off. Once one fails, it takes no
	// more writes.
	FS vfs.FS
	// Dir is the data directory. Pool owns base/ in it; an AM with files of
	// another kind should make a folder with its own name.
	Dir string

	WAL          WAL
	Transactions Transactions

	// Pool is the buffer pool that the heap, the indexes and any other AM share. Its
	// pages change with records of the AM's own; those of Pages, as whole images.
	Pool  *bufmgr.Pool
	Pages Pages

	// OpenChunkIndex opens a B-tree in the file of that number, for a TOAST relation.
	// With create, it makes one that is missing.
	OpenChunkIndex func(st *Statement, toast Relation, file FileNumber, create bool) (ChunkIndex, error)

	// Store returns the ordered key-value store that goes with a file number.
	// The call is free; the first use opens Pebble.
	Store func(FileNumber) Store

	SharedBuffers int64 // bytes that the AM may use for its cache
	DataChecksums bool
}

// WAL is the part of the write-ahead log that an AM uses: Insert and Flush.
type WAL = bufmgr.WAL

// ChunkIndex finds the chunks that long values were cut into, for one statement.
type ChunkIndex interface {
	// Add takes the address of a value's next chunk. No id is used twice.
	Add(id uint32, seq int, tid slot.TID) error
	// Find returns the addresses of a value's chunks, if it has so many. They are
	// valid until the next Find.
	Find(id uint32, count int) ([]slot.TID, error)
	// LastID returns the greatest id, or 0. Ids stay below 2³¹.
	LastID() (uint32, error)
	// Check reports each fault of the index itself.
	Check(report func(finding string)) error
}

// XID identifies a transaction. None is used twice, even across a crash.
type XID = wal.XID

// Status is a transaction's fate. One that a crash cut short is Aborted.
type Status uint8

// The fates of a transaction.
const (
	InProgress Status = iota
	Committed
	Aborted
)

// Transactions tells the fate of transactions as of now. To decide what a
// statement sees, use its [Snapshot] instead.
type Transactions interface {
	Status(XID) Status
}
