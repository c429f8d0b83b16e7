// Package tamsim is a model of PostgreSQL 18's insert path, from COPY input and
// INSERT…SELECT down to heap pages and WAL.
//
// [Open] a database, start a [Session], and run SQL. Every statement comes back
// with exact [Counters] of its work, and settings such as tamsim.design change
// how that work is done without changing the rows.
//
// # What this package does
//
// The layers below each solve one problem and do not know each other. This one
// wires them together and keeps the promise that spans them all: whatever
// instant the process dies at, the next Open finds every acknowledged commit
// and nothing else. Checkpoints (checkpoint.go) bound the work of keeping it,
// and recovery (recovery.go) does that work.
//
// # Layout of a data directory
//
//	tamsim_control  format version, last checkpoint, catalog
//	tamsim.lock     keeps a second Open out
//	tamsim.reserve  space that is given back when the disk is full
//	base/           heap files, TOAST, B-trees, sequences
//	pebble/         lsm tables, and primary keys that are not B-trees
//	pg_wal/         the log
//	pg_xact/        the fate of each transaction
//	pgsql_tmp/      spill files
//
// # In PostgreSQL
//
// The postmaster, the startup process and the checkpointer.
package tamsim
