package tuplestore_test

import (
	"bytes"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/tuplestore"
	"github.com/tamsim/tamsim/slot"
)

// unpack returns every row of p formed again, so that rows compare as bytes.
func unpack(p *tuplestore.Pack, s *slot.Slot) (tuples []slot.Tuple, err error) {
	var a slot.Arena
	for columns := s.Desc().Len(); ; {
		values, rows, err := p.Next(s)
		for i := range rows {
			tuples = append(tuples, slot.Form(&a, s.Desc(), values[i*columns:][:columns]))
		}
		if err != nil || rows == 0 {
			return tuples, err
		}
	}
}

func TestPackEqualsCopyingAndDeformingEachRow(t *testing.T) {
	types := []slot.Type{slot.Bool, slot.Int2, slot.Int4, slot.Date, slot.Int8, slot.Float8, slot.UUID, slot.Text}
	rapid.Check(t, func(t *rapid.T) {
		var columns []slot.Column
		for _, typ := range rapid.SliceOfN(rapid.SampledFrom(types), 0, 4).Draw(t, "types") {
			columns = append(columns, slices.Repeat([]slot.Column{{Type: typ}}, rapid.IntRange(1, 40).Draw(t, "run"))...)
		}
		var (
			a         slot.Arena
			pack      tuplestore.Pack
			want      []slot.Tuple
			got, each counter.Set
		)
		desc, values := slot.NewDesc(columns...), make([]slot.Datum, len(columns))
		packed, single := slot.New(desc, &got), slot.New(desc, &each)
		for range rapid.IntRange(0, 30).Draw(t, "rows") {
			bits := rapid.Int64().Draw(t, "bits")
			for i, c := range columns {
				if values[i] = slot.IntDatum(bits * int64(2*i+1)); c.Type == slot.UUID || c.Type == slot.Text {
					values[i] = slot.BytesDatum(bytes.Repeat([]byte{byte(bits)}, 16))
				}
			}
			if null := rapid.IntRange(0, 8*len(values)).Draw(t, "null"); null < len(values) {
				values[null] = slot.Datum{}
			}
			want = append(want, slot.Form(&a, desc, values))
			packed.StoreHeap(want[len(want)-1])
			single.StoreHeap(want[len(want)-1])
			m, copyErr := single.AppendMinimal(nil)
			single.StoreMinimal(m)
			if _, err := single.Values(); err != nil || copyErr != nil || pack.Add(packed) != nil {
				t.Fatal("a sound row failed")
			}
		}
		if tuples, err := unpack(&pack, packed); err != nil || !slices.EqualFunc(tuples, want, slices.Equal) {
			t.Fatalf("got %x, %v; want %x", tuples, err, want)
		}
		if got.BytesCopied != each.BytesCopied || got.ColumnsDeformed != each.ColumnsDeformed {
			t.Fatalf("counted %+v, want %+v", got, each)
		}
	})
}

func TestPackKeepsSigns(t *testing.T) {
	desc := slot.NewDesc(slices.Repeat([]slot.Column{{Type: slot.Int4}}, 3)...)
	want, s := []slot.Datum{slot.IntDatum(-1), slot.IntDatum(-1 << 31), slot.IntDatum(-3)}, slot.New(desc, nil)
	var pack tuplestore.Pack
	if s.StoreVirtual(want); pack.Add(s) != nil {
		t.Fatal("a sound row failed")
	}
	if got, _, err := pack.Next(s); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestPackGivesTheRowsBeforeADamagedOne(t *testing.T) {
	desc := slot.NewDesc(slot.Column{Type: slot.Int4}, slot.Column{Type: slot.Int8})
	sound := slot.Form(new(slot.Arena), desc, []slot.Datum{slot.IntDatum(1), slot.IntDatum(2)})
	changed := func(at int, to byte) slot.Tuple { return slices.Replace(slices.Clone(sound), at, at+1, to) }
	for name, damaged := range map[string]slot.Tuple{"cut short": sound[:len(sound)-1], "columns": changed(18, 3), "data offset": changed(22, 32)} {
		var pack tuplestore.Pack
		s := slot.New(desc, nil)
		for _, tuple := range []slot.Tuple{sound, sound, damaged, sound} {
			if s.StoreHeap(tuple); pack.Add(s) != nil {
				t.Fatal("copying looked into a tuple")
			}
		}
		if tuples, err := unpack(&pack, s); len(tuples) != 2 || err == nil {
			t.Errorf("%s: got %d rows and %v, want 2 and an error", name, len(tuples), err)
		}
	}
}

func TestResetEmptiesAPack(t *testing.T) {
	s := slot.New(slot.NewDesc(slot.Column{Type: slot.Int4}), nil)
	var pack tuplestore.Pack
	for _, room := range []int{0, 8, 1000, 0} {
		want := []slot.Datum{slot.IntDatum(int64(room))}
		pack.Reset(room)
		if s.StoreVirtual(want); pack.Add(s) != nil {
			t.Fatal("a sound row failed")
		}
		if got, _, err := pack.Next(s); err != nil || !slices.Equal(got, want) {
			t.Errorf("with room for %d: got %v, %v; want %v", room, got, err, want)
		}
	}
}
