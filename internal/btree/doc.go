// Package btree is PostgreSQL's B-tree, byte for byte, and a multi-insert for it.
//
// # The problem
//
// A multi-insert shares a page's lock and WAL record among many rows. An index
// on the table takes that gain back: for each row it descends from the root,
// locks a leaf and writes a record. [Tree.Insert] does exactly that, and
// [MultiInsert] sorts the keys first, so that all which fall on one leaf share
// the descent, the lock and the record.
//
// # Layout
//
// Block 0 is the metapage, which names the root. The leaves hold an entry for
// each row: its key and its TID. The pages above hold pivots, each of which
// leads to the child that has the keys above it.
//
//	                 root  | -∞ | 40 |
//	                         ╱      ╲
//	leaf  | high key 40 | 10 | 20 | ⇄ | 40 | 50 |  leaf, rightmost: no high key
//
// A page has the heap's header and line pointers, in key order, and ends in:
//
//	8176   8180    8184    8188    8190
//	| left | right | level | flags | 0 |
//
// [Tuple] draws the three kinds of tuple.
//
// # Invariants
//
// Entries are ordered by their columns, NULL last, and then by TID, so no two are
// equal. A page's items lie above its pivot and not above its high key.
//
// A split takes two records: one divides the page, and one adds a pivot to its
// parent. In between, the left half is flagged, and the right is reached only
// through it. If a crash or an error comes there, the next insert that meets
// the flag adds the pivot.
//
// A unique index has at most one entry for a key without a NULL, since the entry
// of an aborted row is deleted before another takes its place. So a rival can
// only be right beside the place of the new entry.
//
// # In PostgreSQL
//
// src/backend/access/nbtree. There, backends lock only pages, and a descent
// moves right if a page has split under it. Here one mutex for each index,
// [bufmgr.Fork.Structure], lets one session at a time look at or change it.
// Nobody waits for a transaction while holding it.
package btree
