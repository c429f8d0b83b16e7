package slot_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/slot"
)

func TestFormBuildsWhatASlotDoes(t *testing.T) {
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
		row := slot.New(desc, nil)
		for values := range slices.Chunk(values, len(columns)) {
			row.StoreVirtual(values)
			want, err := row.CopyHeap(&a)
			if got := slot.Form(&a, desc, values); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("got %x, want %x; %v", got, want, err)
			}
		}
	})
}
