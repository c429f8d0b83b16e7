// Package lsm is a table access method on a log-structured merge tree, Pebble:
//
//	CREATE TABLE t (a int) USING lsm
//
// It is here to keep package tam honest. It has no pages, no buffer pool and
// no WAL records, and uses nothing that an outsider's AM could not.
//
// # The problem
//
// A write to an LSM tree goes to a log and to a sorted table in memory, which
// is later flushed to a sorted file, an sstable, and merged with others. The
// more rows the AM sees at once, the more of that it can skip:
//
//	single insert   one write a row
//	multi-insert    one write a flush
//	a large load    rows go straight into an sstable, which is ingested whole
//
// # Invariant
//
// A row is written once, under a key that no other row has, and never changed.
// It carries the transaction and command that inserted it, so a rollback has
// nothing to undo. The store is synced before each commit, so there is nothing
// to redo either.
//
// # Layout
//
// Each table is one [tam.Store]. Rows are numbered as they are inserted, and
// the number, in 6 big-endian bytes, is both the key and the ctid:
//
//	key    | block, 4 bytes | offset, 2 bytes |
//	value  | a heap tuple, with xmin and cid set; never toasted |
//
// # In PostgreSQL
//
// Nothing in core. It is the kind of AM that the multi-insert proposal wants
// to be free to batch in its own way.
package lsm
