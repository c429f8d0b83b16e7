package column

import (
	"encoding/binary"
	"slices"

	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/slot"
)

const wordSize = 8

var le = binary.LittleEndian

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
		for k := range s.width {
			if s.parse != nil {
				c.columns = append(c.columns, kernel.Column{Words: s.words[k:], Step: s.width, Size: s.size})
			} else {
				c.columns = append(c.columns, kernel.Column{Fields: s.places[k:], Bytes: s.data, Step: s.step, Size: s.size})
			}
		}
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

// isFixed reports whether the chunk has only words, none of them NULL. Its tuples
// then all have one length, and each column one place in them.
func (c *Converter) isFixed() bool {
	return !slices.ContainsFunc(c.spans, func(s span) bool { return s.parse == nil || s.hasNulls })
}

// formFixed fills in such tuples. They lie side by side: the zeros that a store
// leaves past the end of one are those with which the next header begins.
func (c *Converter) formFixed(tuples []slot.Tuple, arena *slot.Arena) {
	length := kernel.PlainHoff
	for i := range c.spans {
		s := &c.spans[i]
		length = kernel.AlignUp(length, s.size) + s.width*s.size
	}
	step := kernel.AlignUp(length, wordSize)
	block := arena.Alloc(len(tuples)*step + wordSize)
	startTuples(tuples, block, length, step, c.width)

	at := kernel.PlainHoff
	for i := range c.spans {
		s := &c.spans[i]
		at = kernel.AlignUp(at, s.size)
		for k := range s.width {
			storeColumn(block[at:], step, s.words[k:], s.width, kernel.Mask(s.size))
			at += s.size
		}
	}
}

// The loops are functions of their own, so that each keeps to registers.

//go:noinline
func startTuples(tuples []slot.Tuple, block []byte, length, step, columns int) {
	at := 0
	for i := range tuples {
		tuple := block[at : at+length : at+length]
		kernel.StoreHeader(tuple, columns)
		tuples[i], at = tuple, at+step
	}
}

//go:noinline
func storeColumn(block []byte, step int, words []int64, width int, mask uint64) {
	for at, i := 0, uint(0); i < uint(len(words)); at, i = at+step, i+uint(width) {
		le.PutUint64(block[at:at+wordSize:at+wordSize], uint64(words[i])&mask)
	}
}
