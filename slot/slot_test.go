package slot_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

func ExampleForm() {
	desc := slot.NewDesc(
		slot.Column{Name: "a", Type: slot.Bool},
		slot.Column{Name: "b", Type: slot.Int4},
		slot.Column{Name: "c", Type: slot.Int8},
		slot.Column{Name: "d", Type: slot.Text},
	)
	var arena slot.Arena
	t := slot.Form(&arena, desc, []slot.Datum{slot.BoolDatum(true), slot.IntDatum(7), {}, slot.BytesDatum([]byte("hi"))})
	fmt.Printf("infomask %#04x, nulls %04b\n", t.Infomask(), t[slot.TupleHeaderSize])
	fmt.Printf("data % x\n", []byte(t[t.Hoff():]))
	// Output:
	// infomask 0x0003, nulls 1011
	// data 01 00 00 00 07 00 00 00 07 68 69
}

var storageClasses = []slot.Type{slot.Bool, slot.Int2, slot.Int4, slot.Int8, slot.Float4, slot.Float8, slot.UUID, slot.Bytea}

func drawDatum(t *rapid.T, typ slot.Type) slot.Datum {
	switch typ {
	case slot.Bool:
		return slot.BoolDatum(rapid.Bool().Draw(t, "bool"))
	case slot.Float4:
		return slot.FloatDatum(float64(rapid.Float32().Draw(t, "float4")))
	case slot.Float8:
		return slot.FloatDatum(rapid.Float64().Draw(t, "float8"))
	case slot.UUID:
		return slot.BytesDatum(rapid.SliceOfN(rapid.Byte(), 16, 16).Draw(t, "uuid"))
	case slot.Bytea:
		n := rapid.SampledFrom([]int{0, 1, 2, 3, 60, 124, 125, 126, 127, 128, 252, 300}).Draw(t, "length")
		return slot.BytesDatum(bytes.Repeat([]byte{rapid.Byte().Draw(t, "byte")}, n))
	}
	limit := int64(math.MaxInt64) >> (64 - 8*typ.Len())
	return slot.IntDatum(rapid.Int64Range(-limit-1, limit).Draw(t, "int"))
}

func drawRow(t *rapid.T) (*slot.Desc, []slot.Datum) {
	var columns []slot.Column
	var values []slot.Datum
	nullable := rapid.Bool().Draw(t, "nullable")
	for _, typ := range rapid.SliceOfN(rapid.SampledFrom(storageClasses), 1, 80).Draw(t, "types") {
		var v slot.Datum
		if !nullable || rapid.Bool().Draw(t, "present") {
			v = drawDatum(t, typ)
		}
		columns, values = append(columns, slot.Column{Type: typ}), append(values, v)
	}
	return slot.NewDesc(columns...), values
}

func sameDatum(a, b slot.Datum) bool {
	return a.IsNull() == b.IsNull() && a.Int() == b.Int() && bytes.Equal(a.Bytes(), b.Bytes())
}

func TestEveryShapeHoldsTheSameRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		desc, want := drawRow(t)
		var arena slot.Arena
		s := slot.New(desc, nil)
		s.StoreVirtual(want)
		size := len(slot.Form(&arena, desc, want))

		for _, shape := range rapid.SliceOfN(rapid.IntRange(0, 2), 1, 5).Draw(t, "shapes") {
			next := slot.New(desc, nil)
			var err error
			switch shape {
			case 0:
				err = next.CopyFrom(s, &arena)
			case 1:
				var tuple slot.Tuple
				tuple, err = s.CopyHeap(&arena)
				next.StoreHeap(tuple)
			case 2:
				var tuple slot.Minimal
				tuple, err = s.AppendMinimal(nil)
				next.StoreMinimal(tuple)
			}
			if s = next; err != nil || s.Size() != size {
				t.Fatalf("shape %d: size %d, want %d; error %v", shape, s.Size(), size, err)
			}
			// Deforming part of the way must not disturb the rest.
			i := rapid.IntRange(0, len(want)-1).Draw(t, "column")
			if got, err := s.Value(i); err != nil || !sameDatum(got, want[i]) || s.IsNull(i) != want[i].IsNull() {
				t.Fatalf("shape %d: column %d is %v, %v; want %v", shape, i, got, err, want[i])
			}
		}
		got, err := s.Values()
		for i := range want {
			if err != nil || !sameDatum(got[i], want[i]) {
				t.Fatalf("column %d differs; error %v", i, err)
			}
		}
	})
}

func TestDamagedTupleIsAnError(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		desc, values := drawRow(t)
		tuple := slot.Form(new(slot.Arena), desc, values)
		s := slot.New(desc, nil)

		s.StoreHeap(tuple[:rapid.IntRange(0, len(tuple)-1).Draw(t, "cut")])
		if _, err := s.Values(); err == nil || pgerr.From(err).Code != pgerr.DataCorrupted {
			t.Fatalf("a cut tuple gave %v", err)
		}

		tuple[rapid.IntRange(0, len(tuple)-1).Draw(t, "at")] = rapid.Byte().Draw(t, "garbage")
		s.StoreHeap(tuple)
		if got, err := s.Values(); err == nil && len(got) != desc.Len() {
			t.Fatalf("got %d values, want %d", len(got), desc.Len())
		}
	})
}

func TestDeformingIsLazy(t *testing.T) {
	column := slot.Column{Type: slot.Int4}
	desc := slot.NewDesc(column, column, column)
	var arena slot.Arena
	var c counter.Set
	s := slot.New(desc, &c)
	s.StoreHeap(slot.Form(&arena, desc, []slot.Datum{slot.IntDatum(1), slot.IntDatum(2), slot.IntDatum(3)}))

	for _, step := range []struct {
		name     string
		do       func() error
		deformed int64
	}{
		{"copying bytes", func() error { _, err := s.AppendMinimal(nil); return err }, 0},
		{"the second column", func() error { _, err := s.Value(1); return err }, 2},
		{"the first column", func() error { _, err := s.Value(0); return err }, 2},
		{"a virtual copy", func() error { return slot.New(desc, &c).CopyFrom(s, &arena) }, 3},
	} {
		if err := step.do(); err != nil || c.ColumnsDeformed != step.deformed || c.TuplesFormed != 0 {
			t.Errorf("after %s: %d columns deformed, want %d; %d tuples formed; error %v",
				step.name, c.ColumnsDeformed, step.deformed, c.TuplesFormed, err)
		}
	}
}

// shelf is a TOAST relation that holds one compressed value.
type shelf []byte

func (s shelf) Detoast(_ slot.Datum, a *slot.Arena) (slot.Datum, error) {
	return slot.ToastDatum(a.Copy(s), slot.Compressed), nil
}

func TestCopiesHoldNoToastPointer(t *testing.T) {
	compressed := shelf{10, 0, 0, 0, 0b10, 'x', 9 - 3, 1} // "x", then nine bytes from one back
	desc := slot.NewDesc(slot.Column{Type: slot.Text})
	var arena slot.Arena
	scanned := slot.New(desc, nil)
	scanned.SetDetoaster(compressed)
	scanned.StoreHeap(slot.Form(&arena, desc, []slot.Datum{slot.ToastDatum(make([]byte, 16), slot.External)}))

	tuple, err := scanned.FetchHeap(&arena)
	if err != nil || tuple.Infomask()&slot.HasExternal != 0 {
		t.Fatalf("the copy still points into TOAST; error %v", err)
	}
	elsewhere := slot.New(desc, nil)
	elsewhere.StoreHeap(tuple)
	if stored, err := elsewhere.Stored(); err != nil || stored[0].Toast() != slot.Compressed {
		t.Errorf("the copy was not kept compressed; error %v", err)
	}
	if v, err := elsewhere.Value(0); err != nil || string(v.Bytes()) != "xxxxxxxxxx" {
		t.Errorf("got %q, %v", v.Bytes(), err)
	}
}
