package tam

import (
	"io"

	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

// Redoer is an AM that logs its changes, through [Env.Pool] or in [Env.WAL], so
// that a commit need not wait for its files. That includes Create, unless Create syncs.
type Redoer interface {
	// ResourceManagers lists the ids in its records. Those from 129 up are
	// free for outside use.
	ResourceManagers() []wal.RmgrID

	// Redo applies one record after a crash. It must do no harm if the change
	// is there already, or if its relation has been dropped since. The record's
	// bytes are valid only during the call.
	Redo(rec *wal.Record) error
}

// RecordDescriber is a [Redoer] whose records inspect, explore and crosscheck can show.
type RecordDescriber interface {
	Records() wal.Describer
}

// Pooled is an AM that claims to keep nothing outside the files of [Env.Pool].
// Recovery can clean those up unaided, so making a table needs no flush of the WAL.
type Pooled interface {
	Pooled() bool
}

// Durable is an AM that claims to keep committed rows through a crash.
type Durable interface {
	Durable() bool
}

// Traits are what the executor can know of an AM before a table exists.
type Traits struct {
	// Shape is how the AM wants rows, or zero if it does not mind. One that asks
	// for values, as a column store would, has no tuple formed for it: its batches
	// hold values, and the virtual buffer stands in for the heap buffer.
	Shape slot.Shape

	// The rest only keep EXPLAIN from saying what is not so.
	Batcher    bool // it always flushes at the limits that it is given
	Pages      bool // it uses the buffer pool
	FusedFill  bool // it heeds the option of that name
	Compresses bool // it heeds tamsim.pglz_search
	LogsRows   bool // its records hold rows, and never just the images of their pages

	ChangesOptions bool // it may depart from the InsertOptions that it is given
}

// Describer is an AM that tells its Traits.
type Describer interface {
	Traits() Traits
}

// Sizer is an AM that can answer pg_relation_size.
type Sizer interface {
	Size(rel Relation) (bytes int64, err error)
}

// Locator is an AM that keeps each table in a file, for pg_relation_filepath.
type Locator interface {
	// Path returns the file's name relative to [Env.Dir].
	Path(rel Relation) string
}

// Checker is an AM that can verify its own storage.
type Checker interface {
	// Check reports every fault that it finds in rel, each naming its place.
	// It returns an error only if it could not look.
	Check(st *Statement, rel Relation, report func(finding string)) error
}

// Exporter is an AM that can write a table as a heap file for PostgreSQL.
type Exporter interface {
	// Export writes the rows that the statement sees, frozen.
	Export(st *Statement, rel Relation, w io.Writer) error
}

// Indexable is an AM that claims that each of its tables is a [Fetcher]. Such
// tables can have B-tree indexes; any other can have only a primary key.
type Indexable interface {
	Indexable() bool
}

// Fetcher is a [Table] that can find a row by its TID. An index entry holds a
// key and a TID and nothing else, so a unique check has to ask the table whether
// the row behind an equal key is alive.
type Fetcher interface {
	// Fetch returns the row at tid, whether or not the statement sees it, and
	// the transaction that inserted it. The slot is valid until the next Fetch.
	// It may be called from the flush callback, for any row that was reported.
	//
	// If no row is there, as after a crash, Fetch returns nil and 0. For a row
	// that another transaction has yet to finish storing, it may return nil
	// and that transaction.
	Fetch(tid slot.TID) (row *slot.Slot, inserter XID, err error)
}

// Locker is a [Table] that records a lock in the row itself. A foreign key's check
// locks the parent that it has found, if its table is one.
type Locker interface {
	// LockKeyShare locks a row that Fetch has returned, FOR KEY SHARE, until the
	// statement's transaction ends. Such locks never conflict, so it never waits.
	LockKeyShare(tid slot.TID) error
}
