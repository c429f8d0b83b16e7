package tam

import (
	"iter"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

// FileNumber names one generation of a table's storage. TRUNCATE and rewrites
// move a table to a new number, so that a rollback only has to forget it. No
// number is given out twice, and the AM may use the next one up as well, as
// the heap does for TOAST.
type FileNumber = wal.FileNumber

// Relation is what an AM is told of a table.
type Relation struct {
	Name string
	File FileNumber
	Desc *slot.Desc
	// An unlogged table need not survive a crash: after one, it is dropped
	// and created again under the same number.
	Unlogged bool
	// Fillfactor is the percentage of a page that inserts should fill, or 0 for all.
	Fillfactor int
}

// OpenAM starts an access method for one database, before recovery. It should
// be quick: a database starts every AM, whether or not a table uses it.
type OpenAM func(Env) (AM, error)

// AM stores tables. Sessions call it concurrently.
//
// It is never told of commit or abort. It stores with each row the XID and CID
// of the [Statement] that inserted it, and asks the [Snapshot] when it scans.
type AM interface {
	// Create makes empty storage for rel.
	Create(st *Statement, rel Relation) error

	// Open returns rel for the use of one statement, which may have it open
	// twice: to scan and to insert.
	Open(st *Statement, rel Relation, opts InsertOptions) (Table, error)

	// Drop removes storage that nobody can see any more. Recovery repeats it,
	// so the storage may be gone already, or never have been made.
	Drop(file FileNumber) error

	// Sync makes every earlier Create, Insert and Drop durable. It is called
	// at each checkpoint and, unless the AM is a [Redoer], before the commit
	// of each transaction that wrote to it.
	Sync(st *Statement) error
}

// Table is a relation opened by one statement, on one goroutine.
type Table interface {
	// Insert stores the row and sets its TID. The caller reuses the slot as
	// soon as Insert returns.
	Insert(row *slot.Slot) error

	// Scan yields the rows that the statement's snapshot sees, each with its
	// TID and valid until the next. After an error it yields nothing more.
	Scan() iter.Seq2[*slot.Slot, error]

	// Close is called once, also after an error.
	Close() error
}

// InsertOptions tell an AM what it may assume about a statement's inserts. It
// is free to ignore them.
type InsertOptions struct {
	// Bulk says that many rows are coming: extend the table in strides, and
	// keep it from sweeping the buffer pool. It is PostgreSQL's bulk state.
	Bulk bool
	// RingSize is the bytes of the pool that a load with Bulk or WriteBehind keeps to.
	// Zero is PostgreSQL's 16 MB, and a negative size is no limit.
	RingSize int
	// SkipFSM says that looking for free space in older pages is not worth it.
	SkipFSM bool
	// Frozen says that the storage is new in this transaction, so its rows can
	// be written as visible to all.
	Frozen bool
	// WriteBehind asks that full pages be written while the load goes on, and
	// not only when their memory is needed. PostgreSQL does not do that.
	WriteBehind bool
	// FusedFill asks that a multi-insert fill a page and its WAL record in one
	// pass. PostgreSQL makes two.
	FusedFill bool
}
