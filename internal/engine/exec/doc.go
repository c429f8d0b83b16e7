// Package exec runs the statements that read and write rows: SELECT, INSERT and
// COPY. For those that store rows it does the planning, and package modify does
// the rest.
//
// State lasts for one of four spans. An [Engine] lasts as long as the database is
// open, a [Backend] as long as a session, a [Transaction] until its commit or
// abort, and a [State] for one statement.
//
// A statement runs in two steps. Planning takes the locks and changes nothing,
// so EXPLAIN can stop there. Running takes the snapshot, after the locks, so
// that it sees the work of whoever it waited for.
//
// # Invariant
//
// A failed statement undoes nothing. Its rows stay where they are, invisible
// because their transaction is aborted, and its storage is removed as a stray.
// So an error, a cancellation and a crash all end the same way.
//
// # In PostgreSQL
//
// execMain.c, copy.c, namespace.c, and the commit and abort of xact.c.
package exec
