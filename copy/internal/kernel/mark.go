package kernel

import (
	"math/bits"

	"github.com/tamsim/tamsim/internal/base/simd"
)

// BlockSize is the number of bytes that one set of masks describes.
const BlockSize = 64

// Mark is the end of a field: a delimiter, CR or LF that is not quoted or
// escaped. It holds the position, below MaxPos, and two flags.
type Mark uint32

// The flags of a Mark.
const (
	Dirty   Mark = 1 // the field has quotes or escapes to take out
	LineEnd Mark = 2 // the byte is CR or LF

	markFlagBits = 2
)

// MaxPos is the first position that a Mark cannot hold.
const MaxPos = 1 << (32 - markFlagBits)

// Pos returns the position of the byte.
func (m Mark) Pos() uint32 { return uint32(m) >> markFlagBits }

// Carry is what one block tells the next. At a line's start it is zero.
type Carry struct {
	escaped uint64 // 1 after an acting escape
	inside  uint64 // all ones within quotes
	dirty   uint64 // 1 within a dirty field

	// QuotedLineEnds is not zero once a CR or LF has been seen within quotes.
	QuotedLineEnds uint64
}

// Marker finds the marks of one dialect.
type Marker struct {
	syntax  syntax
	level   simd.Level
	classes [256]uint32 // for the twin: a byte of it to each mask
}

// syntax is the dialect as the assembly reads it. A character that the dialect
// lacks is zero, which verified input never holds.
type syntax struct {
	text                     uint64 // all ones if an escape protects any byte, as in text
	delimiter, quote, escape byte
}

// NewMarker returns a Marker for CSV or, if quote is zero, for text. In CSV,
// escape is zero if quotes are escaped by doubling them.
func NewMarker(delimiter, quote, escape byte, level simd.Level) *Marker {
	m := &Marker{syntax: syntax{delimiter: delimiter, quote: quote, escape: escape}, level: level.Resolve()}
	if quote == 0 {
		m.syntax.text = ^uint64(0)
	}
	m.classes[delimiter] |= 1
	m.classes['\r'] |= 1 << 8
	m.classes['\n'] |= 1 << 8
	m.classes[quote] |= 1 << 16
	m.classes[escape] |= 1 << 24
	return m
}

// Append appends the marks of src, whole blocks that start at position pos.
// There must be room in marks for len(src) + Slack more.
func (m *Marker) Append(marks []Mark, src []byte, pos uint32, c *Carry) []Mark {
	if m.level == simd.Off {
		return m.appendPlain(marks, src, pos, c)
	}
	n := len(marks)
	if m.level == simd.AVX512 {
		return marks[:n+markWide(marks[n:n+len(src)+Slack], src, pos, &m.syntax, c)]
	}
	return marks[:n+markVector(marks[n:n+len(src)+Slack], src, pos, &m.syntax, c)]
}

func (m *Marker) appendPlain(marks []Mark, src []byte, pos uint32, c *Carry) []Mark {
	for ; len(src) >= BlockSize; src, pos = src[BlockSize:], pos+BlockSize {
		masks := m.Masks((*[BlockSize]byte)(src), c)
		for ends := masks.Ends; ends != 0; ends &= ends - 1 {
			i := uint(bits.TrailingZeros64(ends)) % BlockSize
			marks = append(marks, Mark(pos+uint32(i))<<markFlagBits|Mark(masks.lineEnds>>i&1)<<1|Mark(masks.dirty>>i&1))
		}
	}
	return marks
}

// Masks describe a block, with a bit for each of its bytes.
type Masks struct {
	Separators uint64 // delimiters and line ends
	Quotes     uint64 // in text, escapes
	Protected  uint64 // within quotes; in text, after an acting escape
	Ends       uint64 // of fields

	lineEnds, dirty uint64
}

// Masks returns the masks of a block, and updates c for the next.
func (m *Marker) Masks(block *[BlockSize]byte, c *Carry) Masks {
	delimiters, lineEnds, quotes, escapes := m.classify(block)
	masks := Masks{Separators: delimiters | lineEnds, Quotes: quotes | escapes&m.syntax.text, lineEnds: lineEnds}

	var escaped uint64
	escaped, c.escaped = findEscaped(escapes, c.escaped)
	inside := findInside(quotes, escaped, c.inside)
	c.inside = uint64(int64(inside) >> 63)
	c.QuotedLineEnds |= lineEnds & inside
	masks.Protected = inside | escaped&m.syntax.text
	masks.Ends = masks.Separators &^ masks.Protected
	masks.dirty, c.dirty = findDirty(masks.Quotes, masks.Ends, c.dirty)
	return masks
}

// classify stands in for the vector comparisons. Eight look-ups, each shifted
// by its position, add up to one byte of all four masks.
func (m *Marker) classify(block *[BlockSize]byte) (delimiters, lineEnds, quotes, escapes uint64) {
	t := &m.classes
	for i := 0; i <= BlockSize-8; i += 8 {
		b := block[i : i+8 : i+8]
		x := uint64(t[b[0]] | t[b[1]]<<1 | t[b[2]]<<2 | t[b[3]]<<3 | t[b[4]]<<4 | t[b[5]]<<5 | t[b[6]]<<6 | t[b[7]]<<7)
		delimiters = delimiters>>8 | x<<56
		lineEnds = lineEnds>>8 | x>>8<<56
		quotes = quotes>>8 | x>>16<<56
		escapes = escapes>>8 | x>>24<<56
	}
	return delimiters, lineEnds, quotes, escapes
}

// Field is a stretch of a buffer.
type Field struct {
	Start uint32
	Len   int32
}

// In returns the field's bytes.
func (f Field) In(buf []byte) []byte { return buf[f.Start:][:f.Len] }

// Cut fills in the field that ends at each mark; the first begins at start. It
// sets a bit in notable for each that is dirty or has one of the two lengths,
// and returns the number of line ends. The level must be resolved.
func Cut(fields []Field, notable []uint64, marks []Mark, start uint32, lengths [2]int32, level simd.Level) (lineEnds int) {
	const group = 8
	fields, notable = fields[:len(marks)], notable[:(len(marks)+63)/64]
	clear(notable)
	done := 0
	if level != simd.Off && len(marks) >= group {
		done = len(marks) &^ (group - 1)
		lineEnds = cutVector(fields, notable, marks[:done], start, lengths[0], lengths[1])
		start = marks[done-1].Pos() + 1
	}
	for i := uint(done); i < uint(len(marks)); i++ {
		mark := marks[i]
		size := int32(mark.Pos() - start)
		fields[i], start = Field{start, size}, mark.Pos()+1
		lineEnds += int(mark & LineEnd / LineEnd)
		if mark&Dirty != 0 || size == lengths[0] || size == lengths[1] {
			notable[i/64] |= 1 << (i % 64)
		}
	}
	return lineEnds
}
