package column_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/tamsim/tamsim/copy/internal/column"
	"github.com/tamsim/tamsim/copy/internal/kernel"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/testing/valuegen"
	"github.com/tamsim/tamsim/slot"
)

// chunk is some fields, and what the input functions make of them.
type chunk struct {
	input  []byte
	fields []scan.Field
	values []slot.Datum
	bad    bool
}

// randomChunk has good values and NULLs, and sometimes one bad value.
func randomChunk(g valuegen.Gen, desc *slot.Desc, binary bool) (c chunk) {
	nullsOneIn, mayBeBad := valuegen.Pick(g, 2, 30, 1<<30), g.OneIn(8)
	spell := valuegen.Pick(g, g.Plain, g.Odd) // an odd spelling that is bad becomes a NULL
	for i := range desc.Len() * (1 + g.IntN(9)) {
		typ := desc.Column(i % desc.Len()).Type
		text := valuegen.Pick(g, g.Plain, g.Plain, spell)(typ)
		d, err := typ.Parse([]byte(text), new(slot.Arena))
		if binary {
			if err == nil {
				text = string(typ.AppendBinary(nil, d))
			}
			if g.OneIn(20) {
				text += valuegen.Pick(g, "\x00", "\xc3", "é", " ")
			}
			d, err = typ.Receive([]byte(text), new(slot.Arena))
		}
		f := scan.Field{Start: uint32(len(c.input)), Len: int32(len(text))}
		switch {
		case err != nil && mayBeBad && !c.bad:
			c.bad = true
		case err != nil, g.OneIn(nullsOneIn):
			f, d = scan.Field{Len: scan.Null}, slot.Datum{}
		}
		c.input, c.fields, c.values = append(c.input, text...), append(c.fields, f), append(c.values, d)
	}
	c.input = append(c.input, bytes.Repeat([]byte{'7'}, kernel.Slack)...)
	return c
}

func TestTuplesAndValuesAreThoseOfThePlainPath(t *testing.T) {
	types := valuegen.Types()
	var arena slot.Arena
	for seed := range uint64(1200) {
		g := valuegen.New(seed)
		var columns []slot.Column
		var positions []int
		for range 1 + g.IntN(2+3*int(seed%2)) {
			typ := valuegen.Pick(g, types...)
			for range valuegen.Pick(g, 1, 1, 2, 4, 9) {
				columns, positions = append(columns, slot.Column{Type: typ}), append(positions, len(positions))
			}
		}
		desc, binary := slot.NewDesc(columns...), g.OneIn(3)
		converter := column.New(desc, positions, binary, valuegen.Pick(g, simd.Auto, simd.Off), time.Time{})
		for range 3 {
			c := randomChunk(g, desc, binary)
			arena.Reset()
			copy(arena.Alloc(1<<15), bytes.Repeat([]byte{0xFF}, 1<<15)) // so that unwritten padding shows
			arena.Reset()
			if converter.Convert(c.fields, c.input) == c.bad {
				t.Fatalf("seed %d: wrong verdict on %q as %v", seed, c.input, columns)
			}
			if c.bad {
				continue
			}
			values, tuples := make([]slot.Datum, len(c.values)), converter.Form(nil, &arena)
			converter.Values(values, &arena)
			for row, at := 0, 0; at < len(values); row, at = row+1, at+desc.Len() {
				want := slot.Form(&arena, desc, c.values[at:][:desc.Len()])
				if ofValues := slot.Form(&arena, desc, values[at:][:desc.Len()]); !bytes.Equal(tuples[row], want) || !bytes.Equal(ofValues, want) {
					t.Fatalf("seed %d, row %d of %v:\nformed %x\nvalues %x\n  want %x", seed, row, columns, tuples[row], ofValues, want)
				}
			}
		}
	}
}
