// Package column is the shortcut of tamsim.copy_convert = column. It turns the
// fields of many rows into values, or straight into heap tuples.
//
// Row by row, each field costs a choice of input function. Going down a column
// makes that choice once, keeps one type's code hot, and lets a kernel take several
// values at a time. Neighbouring columns of one type go together, as a span:
//
//	fields   7 12 ab t     span 0, int4   words   7 12 8 30
//	         8 30 c  f     span 1, text   left where it lies
//	                       span 2, bool   words   1 0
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
	"github.com/tamsim/tamsim/slot"
)

// Converter holds one chunk of rows, between [Converter.Convert] and either
// [Converter.Values] or [Converter.Form].
type Converter struct {
	spans             []span
	width, tableWidth int // fields and values to a row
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
	parse                  wordParser

	// The values, row by row: words if the type has a parser of them. Text needs
	// neither words nor datums, since the input is known to be UTF-8.
	words    []int64
	datums   []slot.Datum
	bytes    int // in all the values that are not words
	hasNulls bool

	// The datums once more, as the kernel takes them.
	packed []byte
	places []scan.Field
}

// New returns a Converter for input that holds the columns at these positions.
func New(desc *slot.Desc, positions []int, level simd.Level, now time.Time) *Converter {
	c := &Converter{width: len(positions), tableWidth: desc.Len(), level: level.Resolve()}
	for i, p := range positions {
		typ := desc.Column(p).Type
		if i == 0 || p != positions[i-1]+1 || typ != desc.Column(p-1).Type {
			c.spans = append(c.spans, span{typ: typ, field: i, position: p, size: typ.Len(), parse: parserFor(typ, now)})
		}
		c.spans[len(c.spans)-1].width++
	}
	return c
}

// Convert reads whole rows of fields, and reports whether each is NULL or a good
// value. The values borrow from input and from the arena.
func (c *Converter) Convert(fields []scan.Field, input []byte, arena *slot.Arena) bool {
	c.rows, c.fields, c.input = len(fields)/c.width, fields, input
	for i := range c.spans {
		s := &c.spans[i]
		s.hasNulls, s.bytes = false, 0
		var ok bool
		switch {
		case s.parse != nil:
			ok = s.readWords(c.gather(s), input, c.level)
		case s.typ == slot.Text:
			ok = s.measureText(c.gather(s))
		default:
			ok = s.readDatums(c.gather(s), input, arena)
		}
		if !ok {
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
	from, to, step := c.fields[s.field:], c.gathered, c.width
	if s.width == 1 {
		for row := range to {
			to[row] = from[row*step]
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

func (s *span) readWords(fields []scan.Field, input []byte, level simd.Level) bool {
	s.words = sized(s.words, len(fields))
	words, parse := s.words, s.parse
	// A kernel reads the short integers, and leaves the others negative. No word
	// of another type has been read.
	var limit uint64
	if s.typ == slot.Int2 || s.typ == slot.Int4 || s.typ == slot.Int8 {
		limit = 1 << (8*s.size - 1)
		if uint64(kernel.Digits(words, input, fields, level)) < limit {
			return true
		}
	}
	for i, f := range fields {
		switch {
		case uint64(words[i]) < limit:
		case f.Len >= 0:
			word, ok := parse(f.In(input))
			if !ok {
				return false
			}
			words[i] = word
		case f.Len == scan.Null:
			s.hasNulls = true
		default:
			return false
		}
	}
	return true
}

func (s *span) measureText(fields []scan.Field) bool {
	bytes := 0
	for _, f := range fields {
		switch {
		case f.Len >= 0:
			bytes += int(f.Len)
		case f.Len == scan.Null:
			s.hasNulls = true
		default:
			return false
		}
	}
	s.bytes = bytes
	return true
}

func (s *span) readDatums(fields []scan.Field, input []byte, arena *slot.Arena) bool {
	s.datums = sized(s.datums, len(fields))
	datums := s.datums
	for i, f := range fields {
		switch {
		case f.Len == scan.Null:
			datums[i], s.hasNulls = slot.Datum{}, true
		case f.Len < 0:
			return false
		default:
			d, err := s.typ.Parse(f.In(input), arena)
			if err != nil {
				return false
			}
			datums[i] = d
			s.bytes += len(d.Bytes())
		}
	}
	return true
}

// Values puts the chunk's values in rows of the table's full width. It leaves
// alone the columns that the input does not hold.
func (c *Converter) Values(values []slot.Datum) {
	for i := range c.spans {
		s := &c.spans[i]
		for row := range c.rows {
			to := values[row*c.tableWidth+s.position:][:s.width]
			if s.typ == slot.Text {
				c.textDatums(to, c.fields[row*c.width+s.field:])
				continue
			}
			if s.parse == nil {
				copy(to, s.datums[row*s.width:])
				continue
			}
			for k, word := range s.words[row*s.width:][:len(to)] {
				to[k] = datum(s.typ, word)
				if s.hasNulls && c.isNull(row, s.field+k) {
					to[k] = slot.Datum{}
				}
			}
		}
	}
}

func (c *Converter) textDatums(to []slot.Datum, fields []scan.Field) {
	for k, f := range fields[:len(to)] {
		to[k] = slot.Datum{}
		if f.Len != scan.Null {
			to[k] = slot.BytesDatum(f.In(c.input))
		}
	}
}

func (c *Converter) isNull(row, field int) bool { return c.fields[row*c.width+field].Len == scan.Null }

func datum(t slot.Type, word int64) slot.Datum {
	switch t {
	case slot.Float4:
		return slot.FloatDatum(float64(math.Float32frombits(uint32(word))))
	case slot.Float8:
		return slot.FloatDatum(math.Float64frombits(uint64(word)))
	}
	return slot.IntDatum(word)
}
