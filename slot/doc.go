// Package slot is how a row travels: as values, as bytes, or as either.
//
// An executor wants a row as an array of values. A page wants it as one run of
// bytes. Turning values into bytes is called forming, the reverse deforming,
// and both cost time for every column. A [Slot] holds a row in whichever shape
// it arrived and converts only when asked, so a row that goes from one table
// to another untouched is never taken apart. Most of the difference between
// two multi-insert designs is how often they give that up.
//
// # Invariant
//
// A slot borrows. What it was given, and what it hands out, lives until its
// owner stores the next row in it. To keep a row, copy it into an [Arena].
//
// # Layout
//
// A heap [Tuple] is little-endian:
//
//	0      4      8     12     18          20         22     23       hoff
//	| xmin | xmax | cid | ctid | infomask2 | infomask | hoff | nulls… | data…
//
// The null bitmap is there only if some column is NULL; a set bit means a value
// is present. Each value starts at its type's alignment. A value of varying
// length, a varlena, opens with a header whose low bits tell its form:
//
//	xxxxxxx1  1 byte of length, unaligned; for up to 126 bytes of data
//	xxxxxx00  4 bytes of length, then the data
//	xxxxxx10  4 bytes of length, 4 of raw size, then pglz data
//	00000001  a tag, then a 16-byte pointer into the TOAST relation
//
// A [Minimal] tuple drops what only a page needs: a length and six bytes of
// padding stand in place of the first 18 bytes.
//
// # In PostgreSQL
//
// TupleTableSlot and its virtual, heap and minimal kinds (tuptable.h),
// heap_form_tuple and slot_deform_heap_tuple. Here a [Datum]
// carries its own NULL flag and length, and is never a bare pointer.
package slot
