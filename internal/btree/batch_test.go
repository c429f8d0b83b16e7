package btree

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/slot"
)

// alike lists, for some types, values whose abbreviations tie or nearly do.
var alike = map[slot.Type][]string{
	slot.Int8:   {"0", "-1", "9223372036854775807", "-9223372036854775808"},
	slot.Float8: {"0", "-0", "NaN", "Infinity", "-1e-300"},
	slot.Numeric: {
		"0", "0.00", "1", "1.0", "-1", "NaN", "Infinity", "-Infinity", "1e-30", "9999", "10000", "123456789012.5",
		"123456789012.25", "-123456789012.5", "-123456789012.25", "-123456789012",
		"1." + strings.Repeat("0", 200) + "1", "1." + strings.Repeat("0", 200) + "2",
	},
	slot.Char:  {"", " ", "a", "a  ", "a\x01", "a long enough start", "a long enough start ", "a long enough start, and more"},
	slot.Text:  {"", "a", strings.Repeat("x", 100), strings.Repeat("x", 100) + "y", strings.Repeat("x", 900)},
	slot.Bytea: {`\x`, `\x00`, `\x61`, `\x6100`, `\xffffffffffffffff`, `\xffffffffffffffffff`},
}

func TestTheSortOrdersKeysThatStartAlike(t *testing.T) {
	types := []slot.Type{slot.Int8, slot.Float8, slot.Numeric, slot.Char, slot.Text, slot.Bytea}
	for seed := range uint64(60) {
		rng := rand.New(rand.NewPCG(seed, 0))
		s := shape{}
		for range 1 + rng.IntN(3) {
			s.types = append(s.types, types[rng.IntN(len(types))])
		}
		w := newWorld(t, s, 16)
		tree := &Tree{def: w.def, key: NewKey(w.def.Desc, w.def.Columns)}
		b, row := batch{key: tree.key}, slot.New(w.def.Desc, nil)
		for _, block := range rng.Perm(1 << (1 + rng.IntN(11))) {
			var values []slot.Datum
			for _, typ := range s.types {
				v, err := typ.Parse([]byte(alike[typ][rng.IntN(len(alike[typ]))]), new(slot.Arena))
				w.must(err)
				values = append(values, orNull(rng, v))
			}
			row.StoreVirtual(values)
			row.SetTID(slot.TID{Block: uint32(block), Offset: 1})
			w.must(b.add(tree, row))
		}
		want := slices.SortedFunc(slices.Values(b.handles), b.compareTies)
		if b.sort(); !slices.Equal(b.handles, want) {
			t.Errorf("seed %d: %d keys of %v are out of order", seed, b.len(), s.types)
		}
	}
}
