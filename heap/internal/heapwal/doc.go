// Package heapwal writes and reads the bodies of the heap's WAL records.
//
// A record need not hold a whole tuple. The transaction is in the record's
// header and the address follows from the block, so only the part from
// infomask2 on is logged, 18 bytes less. The command id is lost, and nobody
// misses it: it matters only to the transaction itself, which a crash ends.
//
// # Layout
//
//	record         main data                           data of block 0
//	INSERT         item:2 flags:1                      body
//	MULTI_INSERT   flags:1 pad:1 count:2 item:2 …      (pad to 2) length:2 body, …
//	VISIBLE        horizon:4 bits:1
//	LOCK           xmax:4 item:2 infobits:1 flags:1
//
//	body = infomask2:2 infomask:2 hoff:1 rest…     length counts the rest
//
// With [InitPage] in its info byte a record builds its page from nothing, so it
// needs no full-page image, and a MULTI_INSERT leaves out its items: 1, 2, 3 …
//
// An insert that spoils an all-visible page has the visibility map as block 1, and
// so has a lock on an all-frozen one. VISIBLE has the map as block 0 and the heap
// page as block 1.
//
// # In PostgreSQL
//
// heapam_xlog.h, and heapdesc.c for the descriptions.
package heapwal
