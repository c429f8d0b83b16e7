package tam

import "github.com/tamsim/tamsim/slot"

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
