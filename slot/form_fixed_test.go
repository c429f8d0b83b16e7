package slot_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

func TestABatchFormsWhatASlotDoes(t *testing.T) {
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
			got, batchErr := (&slot.Batch{Desc: desc, Values: values}).Tuple(0, &a)
			if err != nil || batchErr != nil || !bytes.Equal(got, want) || slot.FormedSize(desc, values) != len(want) {
				t.Fatalf("got %x, want %x; %v, %v", got, want, batchErr, err)
			}
		}
	})
}

func TestADatumOfTheWrongKindIsAnError(t *testing.T) {
	number, text := slot.IntDatum(12), slot.BytesDatum([]byte("twelve"))
	for _, c := range []struct {
		typ   slot.Type
		value slot.Datum
	}{{slot.Text, number}, {slot.Numeric, slot.FloatDatum(1.5)}, {slot.UUID, number}, {slot.UUID, text}, {slot.Int4, text}} {
		desc, values, a := slot.NewDesc(slot.Column{Name: "c", Type: c.typ}), []slot.Datum{c.value}, new(slot.Arena)
		row, kept := slot.New(desc, nil), slot.New(desc, nil)
		row.StoreVirtual(values)
		_, heapErr := row.CopyHeap(a)
		_, minimalErr := row.AppendMinimal(nil)
		_, batchErr := (&slot.Batch{Desc: desc, Values: values}).Tuple(0, a)
		bufferErr := kept.CopyFrom(row, a)
		if bufferErr == nil {
			_, bufferErr = kept.FetchHeap(a)
		}
		for i, err := range []error{heapErr, minimalErr, batchErr, bufferErr} {
			if err == nil || pgerr.From(err).Code != pgerr.DatatypeMismatch {
				t.Errorf("%s, way %d: got %v", c.typ, i, err)
			}
		}
	}
}
