package column

import (
	"slices"

	"github.com/tamsim/tamsim/copy/internal/kernel"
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
	for k := range s.width {
		if s.parse != nil {
			c.columns = append(c.columns, kernel.Column{Words: s.words[k:], Step: s.width, Size: s.size})
		} else {
			c.columns = append(c.columns, kernel.Column{Fields: s.places[k:], Bytes: s.data, Step: s.step, Size: s.size})
		}
	}
}
