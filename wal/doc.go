// Package wal is the write-ahead log, in PostgreSQL 18's format.
//
// A transaction changes pages all over a table, and a crash may keep any part
// of those writes. So each change is first described in a record, appended to
// one sequential log. A commit waits only for the log; recovery repeats the
// records since the last checkpoint. Two rules make that work:
//
//  1. A page goes to disk only after the log is flushed up to the page's LSN.
//     Otherwise a page could hold a change that recovery knows nothing about.
//  2. The first change to a page after a checkpoint logs the page's whole
//     image. A crash can tear a page, and a change to half a page repairs nothing.
//
// The first is the caller's duty, with [Log.Flush]. [Log.Insert] sees to the second.
//
// # Layout
//
// The log is one stream of bytes, and an [LSN] is a position in it. The stream
// is cut into segment files, and those into pages of 8192 bytes. Records start
// at multiples of 8 and flow around the page headers. Numbers are little-endian.
//
//	page    | magic 2 | flags 2 | timeline 4 | own LSN 8 | bytes left of a record 4 | 0 4 |
//	        | system id 8 | segment size 4 | page size 4 |    on a segment's first page
//
//	record  | length 4 | xid 4 | previous LSN 8 | info 1 | rmgr 1 | 0 2 | CRC 4 |
//	        | block header ... | main header | block image, block data ... | main data |
//
//	block   | id 1 | fork and flags 1 | data length 2 |
//	header  | image length 2 | hole offset 2 | image flags 1 |    with an image
//	        | tablespace 4 | database 4 | file 4 |    unless as in the block before
//	        | block number 4 |
//
//	main    | 255 | length 1 |  or  | 254 | length 4 |
//
// A row of 32 bytes thus costs 63 when it has a record to itself. That, and
// the lock around each record, is what multi-insert saves here.
//
// A [Codec] may store the part after the first line in a form of its own.
//
// # Where the log ends
//
// The end is the first record that fails a check. Each page names its own LSN
// and each record its predecessor, so the old contents of a recycled segment
// fail too. But a record that was once durable and now fails is damage, not the
// end. To tell the two apart, each flush leaves a note of how far it reached.
//
// # In PostgreSQL
//
// The counterparts are xloginsert.c, xlog.c and xlogreader.c. PostgreSQL
// assembles a record before it takes one of eight insertion locks; we assemble
// it under the only one. It fills a new segment with zeros; we only reserve the
// space. It keeps a record that a crash cut short; we erase it. It has no
// note, and so takes damage after the last checkpoint for the end of the log.
package wal
