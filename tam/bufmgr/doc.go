// Package bufmgr is the buffer pool, and the one way to change a page in it. The
// heap, the B-tree, sequences and anyone's access method all use it alike.
//
// Nobody reads or changes a page on disk. A statement pins the page, which
// finds or loads it and keeps it from being evicted, and then takes its content
// lock. A single insert pays for both with every row; a multi-insert, once a
// page.
//
//	          pin                    claim                    the writer
//	disk ───────────▶ clean ⇄ dirty ───────▶ queued ──▶ copy, flush WAL,
//	      verify        │                               checksum, write
//	                    ▼ clock sweep or ring
//	                 reused
//
// # Changing a page
//
// After a crash, redo rebuilds each page as of the last record that reached the
// disk. That holds because every change follows one recipe:
//
//  1. [Client.Pin] every page that will change, and only then [Client.Lock] them.
//     A pin may wait for the writer, and the writer may be waiting for a lock.
//  2. [Client.Register] them, so that the change can be taken back.
//  3. Change them.
//  4. [Client.Log] a record of your own kind, with what its redo needs.
//  5. [Client.Unlock] and [Buffer.Unpin]. Only now can anyone see the change,
//     or write it.
//
// Recovery hands the record to your access method, which repeats the change
// with [Pool.Redo].
//
// # Invariants
//
// WAL before data: no page reaches the disk before the log that explains it.
// Otherwise a crash could leave a row whose record was lost, or a torn page with
// no image to mend it. Every write goes through one queue, the writer's, so the
// rule is kept in one place, and two writes of a page can never pass each other.
//
// A statement decides which pages are written, and counts them, when it claims
// them. The writer only does as it is told, so counts do not depend on timing.
//
// # In PostgreSQL
//
// bufmgr.c and freelist.c, and for change.go xloginsert.c. A [Ring] is a
// BufferAccessStrategy. There a load writes a page when it needs the frame, and so
// it does here, unless it asks for write-behind (behind.go).
package bufmgr
