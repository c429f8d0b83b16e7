// Package column is the shortcut of tamsim.copy_convert = column. It turns the
// fields of many rows into values, or straight into heap tuples.
//
// Row by row, each field costs a choice of input function. Going down a column
// makes that choice once, keeps one type's code hot, and lets a kernel take several
// values at a time. Neighbouring columns of one type go together, as a span:
//
//	fields   7 12 ab 1.5     span 0, int4      words    7 12 8 30
//	         8 30 c  2       span 1, text      left where it lies
//	                         span 2, numeric   packed   8080 0001 1388, 8000 0002
//
// Errors would be met out of order, so the invariant is that nothing here raises
// one or has a side effect. Rows with anything amiss are left to the plain path.
//
// PostgreSQL has no counterpart: NextCopyFrom and heap_form_tuple go row by row.
package column

import (
	"math"
	"slices"
	"time"

	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// Converter holds one chunk of rows, between [Converter.Convert] and either
// [Converter.Values] or [Converter.Form].
type Converter struct {
	spans             []span
	width, tableWidth int // fields and values to a row
	binary            bool
	level             simd.Level

	rows     int
	fields   []scan.Field // row by row
	gathered []scan.Field // one span's
	input    []byte
	columns  []kernel.Column
	lengths  []int // of the tuples
}

// span is columns of one type that are neighbours in the input and in the table.
type span struct {
	typ                    slot.Type
	field, position, width int // where it starts in each, and its number of columns
	size                   int // of a stored value, or -1 for a varlena
	hasNulls               bool

	// The values, row by row, are words if the type has a parser of them.
	parse wordParser
	words []int64

	// Otherwise they are places in data, with step places to a row. That is the input,
	// if they are all stored as they are, and otherwise the buffer packed.
	asIs         asIs
	appendStored appender
	data, packed []byte
	places, own  []scan.Field
	step         int
	bytes        int // in all the values
}

// New returns a Converter of input that holds the columns at the given positions in a table.
func New(desc *slot.Desc, positions []int, binary bool, level simd.Level, now time.Time) *Converter {
	c := &Converter{width: len(positions), tableWidth: desc.Len(), binary: binary, level: level.Resolve()}
	for i, p := range positions {
		typ := desc.Column(p).Type
		if i == 0 || p != positions[i-1]+1 || typ != desc.Column(p-1).Type {
			s := span{typ: typ, field: i, position: p, size: typ.Len(), parse: parserFor(typ, now)}
			if binary && s.parse != nil {
				s.parse = receiverFor(typ)
			}
			s.asIs, s.appendStored = asIsFor(typ, binary), appenderFor(typ, binary)
			c.spans = append(c.spans, s)
		}
		c.spans[len(c.spans)-1].width++
	}
	return c
}

// Convert reads whole rows of fields, and reports whether each is NULL or a good
// value. The input must have [kernel.Slack] after its last field.
func (c *Converter) Convert(fields []scan.Field, input []byte) bool {
	c.rows, c.fields, c.input = len(fields)/c.width, fields, input
	for i := range c.spans {
		s := &c.spans[i]
		s.hasNulls = false
		ofSpan := c.gather(s)
		switch {
		case s.parse != nil:
			if !c.readWords(s, ofSpan) {
				return false
			}
		case s.allAsIs(ofSpan, input):
			s.data, s.places, s.step = input, fields[s.field:], c.width
		case !s.pack(ofSpan, input):
			return false
		}
	}
	return true
}

// gather returns a span's fields, with no others between them.
func (c *Converter) gather(s *span) []scan.Field {
	if s.width == c.width {
		return c.fields
	}
	c.gathered = sized(c.gathered, c.rows*s.width)
	from, to, step, width := c.fields[s.field:], c.gathered, c.width, uint(s.width)
	if width < 6 { // too few to be worth a call for each row
		for k := range width {
			for i, at := k, k; i < uint(len(to)); i, at = i+width, at+uint(step) {
				to[i] = from[at]
			}
		}
		return to
	}
	for row := range c.rows {
		copy(to[row*s.width:][:s.width], from[row*step:])
	}
	return to
}

// sized returns a slice of n elements, whatever their values, reusing s if it can.
func sized[E any](s []E, n int) []E { return slices.Grow(s[:0], n)[:n] }

// Values puts the chunk's values in rows of the table's full width. It leaves
// alone the columns that the input does not hold. The values borrow from the input
// and from the arena.
func (c *Converter) Values(values []slot.Datum, arena *slot.Arena) {
	for i := range c.spans {
		s := &c.spans[i]
		data := s.data
		if s.parse == nil && &data[0] != &c.input[0] {
			data = arena.Copy(data[:s.bytes]) // the next chunk overwrites the buffer
		}
		for row := range c.rows {
			to, fields := values[row*c.tableWidth+s.position:][:s.width], c.fields[row*c.width+s.field:]
			for k := range to {
				switch {
				case s.hasNulls && fields[k].Len == scan.Null:
					to[k] = slot.Datum{}
				case s.parse != nil:
					to[k] = datum(s.typ, s.words[row*s.width+k])
				default:
					to[k] = slot.BytesDatum(s.places[row*s.step+k].In(data))
				}
			}
		}
	}
}

func datum(t slot.Type, word int64) slot.Datum {
	switch t {
	case slot.Float4:
		return slot.FloatDatum(pgtype.WidenFloat4(uint32(word)))
	case slot.Float8:
		return slot.FloatDatum(math.Float64frombits(uint64(word)))
	}
	return slot.IntDatum(word)
}
