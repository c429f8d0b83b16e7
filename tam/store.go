package tam

import "iter"

// Store is an ordered map of byte strings, safe for concurrent use. It knows
// nothing of transactions: a write can be read at once, and is durable before
// the next commit is. It copies what it is given.
type Store interface {
	// Get returns a copy of the value, and whether the key was there.
	Get(key []byte) (value []byte, found bool, err error)

	// Last returns a copy of the greatest key, or nil if there is none.
	Last() (key []byte, err error)

	// Scan yields the entries with from <= key < to, in order, as they were
	// when it began. A nil bound is no bound.
	Scan(from, to []byte) iter.Seq2[Entry, error]

	// Set writes one entry.
	Set(key, value []byte) error

	// Drop removes every entry and gives the space back.
	Drop() error
}

// Entry is a key and its value, valid until the scan's next step.
type Entry struct {
	Key, Value []byte
}
