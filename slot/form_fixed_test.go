package slot_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/slot"
)

func TestFormFixedEqualsForm(t *testing.T) {
	types := []slot.Type{slot.Bool, slot.Int2, slot.Int4, slot.Date, slot.Int8, slot.Float4, slot.Float8, slot.UUID, slot.Text}
	rapid.Check(t, func(t *rapid.T) {
		var columns []slot.Column
		for _, typ := range rapid.SliceOfN(rapid.SampledFrom(types), 1, 4).Draw(t, "types") {
			columns = append(columns, slices.Repeat([]slot.Column{{Type: typ}}, rapid.IntRange(1, 9).Draw(t, "run"))...)
		}
		desc, values := slot.NewDesc(columns...), make([]slot.Datum, 4*len(columns))
		for i := range values {
			values[i] = slot.IntDatum(rapid.Int64().Draw(t, "bits"))
			if typ := columns[i%len(columns)].Type; typ == slot.UUID || typ == slot.Text {
				values[i] = slot.BytesDatum(bytes.Repeat([]byte{byte(i)}, 16))
			}
		}
		null := rapid.IntRange(0, 2*len(values)).Draw(t, "null")
		if null < len(values) {
			values[null] = slot.Datum{}
		}

		var a slot.Arena
		var want []slot.Tuple
		for i := 0; i < min(null/len(columns), 4) && !slices.Contains(columns, slot.Column{Type: slot.Text}); i++ {
			want = append(want, slot.Form(&a, desc, values[i*len(columns):][:len(columns)]))
		}
		if got := slot.FormFixed(nil, &a, desc, values); !slices.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("got %x, want %x", got, want)
		}
	})
}

func BenchmarkFormFixed(b *testing.B) {
	for name, columns := range map[string]int{"narrow": 2, "wide": 100} {
		b.Run(name, func(b *testing.B) {
			const rows = 200
			desc := slot.NewDesc(slices.Repeat([]slot.Column{{Type: slot.Int4}}, columns)...)
			values := slices.Repeat([]slot.Datum{slot.IntDatum(1)}, rows*columns)
			var a slot.Arena
			var tuples []slot.Tuple
			for b.Loop() {
				a.Reset()
				tuples = slot.FormFixed(tuples[:0], &a, desc, values)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
