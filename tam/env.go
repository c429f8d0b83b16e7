package tam

import (
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Env is what a database lends its access methods, ours and anyone else's.
type Env struct {
	// FS carries all storage I/O, so that tests can crash it or make it fail.
	// Its syncs do nothing when fsync is off. Once one fails, it takes no
	// more writes.
	FS vfs.FS
	// Dir is the data directory. Pages owns base/ in it; an AM with files of
	// another kind should make a folder with its own name.
	Dir string

	WAL          WAL
	Transactions Transactions

	// Pages is the buffer pool that the heap, the indexes and any other AM share.
	Pages Pages

	// Store returns the ordered key-value store that goes with a file number.
	// The call is free; the first use opens Pebble.
	Store func(FileNumber) Store

	SharedBuffers int64 // bytes that the AM may use for its cache
	DataChecksums bool
}

// WAL is the part of the write-ahead log that an AM uses. See [wal.Log].
type WAL interface {
	Insert(rec *wal.Record, c *Counters) (end wal.LSN, err error)
	Flush(upTo wal.LSN) error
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
