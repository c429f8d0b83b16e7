// Package modify is the insert path, and only that.
//
// Six statements put rows into a table: COPY FROM, INSERT, CREATE TABLE AS,
// CREATE and REFRESH MATERIALIZED VIEW, and the rewrite of ALTER TABLE. They
// differ only in where the rows come from. Each chooses a [Path], begins an
// [Inserter], and hands it one slot after another:
//
//	scan, VALUES ─ query.go ─┐                                  ┌─ table
//	                         ├─ insert.go ─ tam.MultiInsert ────┤
//	copy.Reader ── copy.go ──┘  constraints                     └─ callback.go ─ indexes
//
// That is the plain path. Single insert takes it too, through the MultiInsert
// that stores each row as it comes. A first reading can skip the other files:
//
//	explain.go, blame.go     EXPLAIN's text; which row an error belongs to
//	trigger.go, when.go      triggers and RETURNING; when rows may wait despite them
//	route*.go                in front of the path, for a partitioned table
//	handoff.go, copy_*.go    shortcuts, each behind a setting
//
// # Invariant
//
// Whatever the path, a statement stores the same rows in the same order, or
// fails with the same error. The exceptions are those of what is modelled. A server
// that batches finds a duplicate key at the flush, and so may first meet a fault in a
// later row, and a rule other than on_read can let a function see the batches.
//
// # In PostgreSQL
//
// ExecInsert in nodeModifyTable.c, and CopyFrom in copyfrom.c.
package modify
