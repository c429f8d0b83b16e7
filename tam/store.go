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

	// Write writes a batch of entries, all or none, for one Set's fixed cost.
	Write(batch []Entry) error

	// Load starts a bulk load, which pays from some thousands of entries up.
	Load() (Loader, error)

	// Size estimates the bytes that the entries take on disk.
	Size() (int64, error)

	// Drop removes every entry and gives the space back.
	Drop() error
}

// Loader writes entries straight into one sorted file, an sstable, past the
// log and the memtable. It belongs to one goroutine, and must be ended by
// Finish or Abort.
type Loader interface {
	// Add takes an entry whose key is greater than all before it.
	Add(key, value []byte) error

	// Finish makes all the entries part of the store at once. They replace
	// those with equal keys.
	Finish() error

	// Abort discards the entries. After Finish it does nothing.
	Abort()
}

// Entry is a key and its value. One from a scan is valid until the next.
type Entry struct {
	Key, Value []byte
}
