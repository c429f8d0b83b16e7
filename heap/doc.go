// Package heap is PostgreSQL's own table access method: rows in no order, on
// pages of 8 KB, with every change logged.
//
// # The problem
//
// To store a tuple is to find a page with room, pin it, lock it, copy the tuple
// in and log that. Only the copy depends on the row. A single insert does all
// of it for each row; a multi-insert does it once for each page, and its one
// record says once what a record for each row would repeat. Both go through
// the same function, put, and differ only in how many tuples they bring.
//
// # Invariant
//
// After a crash, redo rebuilds each page as of the last record that reached the
// disk. That holds because every change follows one recipe:
//
//  1. Pin every page that will change, then lock it. Pinning may fail or wait
//     for I/O, and must do neither under a lock.
//  2. Change the pages.
//  3. Mark them dirty, before logging. Otherwise a checkpoint could start after
//     the record, find the page clean, and leave the change behind for good.
//  4. Insert the record, which holds a page's whole image if this is its first
//     change since the checkpoint: a write may tear, and only an image mends
//     that. If the log refuses, take the change back.
//  5. Stamp the pages with the record's end. The pool writes no page before
//     the log is flushed that far, and redo skips what a page already has.
//  6. Unlock and unpin. Only now can anyone see the change, or write it.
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
//
// # In PostgreSQL
//
// heapam.c (insert.go, multi.go, scan.go), hio.c (choose.go), heaptoast.c
// (toast.go, chunks.go), visibilitymap.c and heapam_xlog.c (redo.go). The same
// loads give the same pages and records; docs/fidelity.md has the exceptions.
package heap
