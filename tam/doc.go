// Package tam is the table access method API: all that the executor knows of
// storage, and all that an access method (AM) knows of the executor.
//
// # The problem
//
// Inserting a row has a fixed cost: find a page, pin it, lock it, assemble a
// WAL record. A statement with a million rows pays it a million times, unless
// the AM gets to see many rows at once. PostgreSQL 18 batches only in COPY,
// with code private to COPY. The proposal modelled here moves batching behind
// the API, so that every statement gets it and each AM sets its own pace:
//
//	begin(options, callback) → insert, insert, insert … → end
//	                              │ a limit is reached
//	                              ▼
//	                 flush: Buffer → storage → callback, once a row
//
// Between insert and flush the rows wait in a [Buffer]. The form in which they
// wait decides whether batching gains or loses.
//
// # Invariant
//
// Multi-insert changes cost and nothing else. It stores the rows that single
// inserts would, and the callback sees each of them once, in order, with its
// address. Package tamtest checks this for any AM.
//
// # Writing an AM
//
// Implement [AM] and [Table]. All else is optional, and found by type
// assertion: [MultiInserter] on a Table; [Redoer], [Durable], [Sizer],
// [Locator], [Checker], [Exporter] and io.Closer on an AM. So a change to the
// API is a new interface, and breaks nobody.
//
// # In PostgreSQL
//
// TableAmRoutine in tableam.h, and the proposal's table_modify_begin,
// table_modify_buffer_insert, table_modify_buffer_flush and table_modify_end.
package tam
