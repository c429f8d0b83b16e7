// Package scan finds the rows and fields of COPY's input. In the binary format
// that is a walk over lengths (binary.go); the rest of this is about text and CSV.
//
// An [Input] is a window on the stream, with a mirror of the same size behind it:
//
//	| rows taken | verified ... | unverified | free | mirror                  |
//	0            start          Len                 mirror
//
// A [Field] is a stretch of that buffer. It is decoded into the mirror, at its own
// offset: it can only shrink, so it fits, and the raw line survives for an error
// to quote. The mirror is PostgreSQL's attribute_buf.
//
// There are two ways to a row. The scalar way is PostgreSQL's: a state machine
// finds the line's end (line.go) and a second pass splits it (split.go). It knows
// every rule and raises every error; the proposed patches only let it skip ahead
// (policy.go), as does an outsider's scanner (custom.go). The mask way (mask.go)
// gets field and line ends from a kernel, and leaves a field without quotes or
// escapes where it lies. It takes the rows that are well formed, and leaves any
// other to the scalar way.
//
// Both can stop at any byte and go on when more input comes, so the cost of a
// row does not depend on how reads cut it.
//
// PostgreSQL's counterparts are CopyReadLineText and CopyReadAttributes*.
package scan
