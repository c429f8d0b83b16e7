package column

import (
	"slices"

	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/slot"
)

const wordSize = 8

// CanForm reports whether the input holds all of the table's columns, in its order.
func (c *Converter) CanForm() bool {
	return c.width == c.tableWidth && !slices.ContainsFunc(c.spans, func(s span) bool { return s.field != s.position })
}

// Form appends the tuples that [slot.Form] would build of the chunk's rows.
func (c *Converter) Form(tuples []slot.Tuple, arena *slot.Arena) []slot.Tuple {
	first := len(tuples)
	tuples = slices.Grow(tuples, c.rows)[:first+c.rows]
	if c.isFixed() {
		c.formFixed(tuples[first:], arena)
	} else {
		c.formAny(tuples[first:], arena)
	}
	return tuples
}

// formAny takes room for the most that the tuples could need, so that none has to
// be measured first.
func (c *Converter) formAny(tuples []slot.Tuple, arena *slot.Arena) {
	c.columns, c.lengths = c.columns[:0], sized(c.lengths, c.rows)
	bytes, hasNulls := 0, false
	for i := range c.spans {
		s := &c.spans[i]
		c.describe(s)
		bytes += s.bytes
		hasNulls = hasNulls || s.hasNulls
	}
	block := arena.Alloc(kernel.MostBytes(c.columns, c.rows, bytes))
	kernel.Form(block, c.lengths, c.columns, c.fields, hasNulls, c.level)
	at := 0
	for row, length := range c.lengths[:len(tuples)] {
		tuples[row] = block[at : at+length : at+length]
		at += kernel.AlignUp(length, wordSize)
	}
}

// describe adds a span's columns to those that the kernel will store.
func (c *Converter) describe(s *span) {
	if s.parse == nil && s.typ != slot.Text {
		s.pack()
	}
	for k := range s.width {
		column := kernel.Column{Step: s.width, Size: s.size}
		switch {
		case s.parse != nil:
			column.Words = s.words[k:]
		case s.typ == slot.Text:
			column.Fields, column.Bytes, column.Step = c.fields[s.field+k:], c.input, c.width
		default:
			column.Fields, column.Bytes = s.places[k:], s.packed
		}
		c.columns = append(c.columns, column)
	}
}

// pack copies the datums to one buffer, in which the kernel may read past each.
func (s *span) pack() {
	s.packed, s.places = sized(s.packed, s.bytes+kernel.Slack), sized(s.places, len(s.datums))
	at := 0
	for i, d := range s.datums {
		n := copy(s.packed[at:], d.Bytes())
		s.places[i] = scan.Field{Start: uint32(at), Len: int32(n)}
		at += n
	}
}
