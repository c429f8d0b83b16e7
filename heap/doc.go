// Package heap is PostgreSQL's own table access method: rows in no order, on
// pages of 8 KB, with every change logged.
//
// # The problem
//
// To store a tuple is to find a page with room, pin it, lock it, copy the tuple
// in and log that. Only the copy depends on the row. A single insert does all
// of it for each row; a multi-insert does it once for each page, and its one
// record says once what a record for each row would repeat. Compare insertTuple
// with insertOnPage: both follow the recipe of package bufmgr, step by step.
//
// The heap uses nothing that an outsider could not. Copy this folder to try a
// change: docs/extending.md shows how.
//
// # Invariant
//
// Rows are never removed. Those of an aborted transaction stay where they are,
// and no snapshot sees them.
//
// # Layout
//
//	base/N       the table: see package page, and package slot for a tuple
//	base/N_fsm   where there is room
//	base/N_vm    which pages everyone sees whole; made by COPY FREEZE
//	base/N+1     chunks of values too long for a row; made when first needed
//	base/N+2     their index
//
// # In PostgreSQL
//
// heapam.c (insert.go, multi.go, scan.go), hio.c (choose.go), heaptoast.c
// (toast.go, chunks.go), visibilitymap.c and heapam_xlog.c (redo.go). The same
// loads give the same pages and records; docs/fidelity.md has the exceptions.
package heap
