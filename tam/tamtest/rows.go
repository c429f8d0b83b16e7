package tamtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/slot"
)

// samples are the values that rows take in turn, in one column for each type.
var samples = []sample{
	sampleOf(slot.Bool, "t", "f"),
	sampleOf(slot.Int8, "-9223372036854775808", "0", "9223372036854775807"),
	sampleOf(slot.Int2, "-1", "32767"),
	sampleOf(slot.Varchar, "", "naïve", strings.Repeat("x", 127)),
	sampleOf(slot.Float4, "1.5", "NaN"),
	sampleOf(slot.Char, "a ", "b"),
	sampleOf(slot.Float8, "-0", "Infinity", "0.1"),
	sampleOf(slot.Numeric, "1.50", "-123456789.000000001"),
	sampleOf(slot.UUID, "123e4567-e89b-12d3-a456-426614174000"),
	sampleOf(slot.Date, "1999-12-31", "infinity"),
	sampleOf(slot.Timestamp, "2000-01-01 00:00:00.000001"),
	sampleOf(slot.JSON, `{"a": [1]}`),
	sampleOf(slot.TimestampTZ, "1970-01-01 00:00:00+00"),
	sampleOf(slot.Int4, "-2147483648", "7"),
	sampleOf(slot.Bytea, `\x`, `\x00ff`), // last, so that tuples have odd lengths too
}

type sample struct {
	typ    slot.Type
	values []slot.Datum
}

func sampleOf(t slot.Type, texts ...string) sample {
	s := sample{typ: t}
	for _, text := range texts {
		v, err := t.Parse([]byte(text), new(slot.Arena))
		must("the kit's own input", err)
		s.values = append(s.values, v)
	}
	return s
}

// idTypes are those that can hold a row's number, the best first.
var idTypes = []slot.Type{slot.Int4, slot.Int8, slot.Int2, slot.Float8, slot.Float4, slot.Numeric, slot.Text, slot.Varchar}

// descOf describes the kit's rows: an id, a text of any length, then the samples'
// columns. It keeps to the given types, unless there are none.
func descOf(types []slot.Type) (*slot.Desc, error) {
	allowed := func(t slot.Type) bool { return len(types) == 0 || slices.Contains(types, t) }
	id := slices.IndexFunc(idTypes, allowed)
	if id < 0 {
		return nil, fmt.Errorf("tamtest numbers its rows, and so needs one of the types %v", idTypes)
	}
	columns := []slot.Column{{Name: "id", Type: idTypes[id]}, {Name: "body", Type: slot.Text}}
	for i, s := range samples {
		columns = append(columns, slot.Column{Name: "c" + strconv.Itoa(i), Type: s.typ})
	}
	return slot.NewDesc(slices.DeleteFunc(columns, func(c slot.Column) bool { return !allowed(c.Type) })...), nil
}

// span is the rows with from <= id < to. A row follows from its id alone.
type span struct{ from, to int }

// nth returns a span of some rows, apart from that of any other n.
func nth(n int) span { return span{n * some, (n + 1) * some} }

// Enough rows for several batches, and enough to pass a megabyte or two, where
// an AM may change its ways.
const (
	some = 120
	many = 3000
)

// valuesOf returns a row, whose bytes are its own.
func (s *source) valuesOf(id int) []slot.Datum {
	values := sampleOf(s.desc.Column(0).Type, strconv.Itoa(id)).values
	for column := 1; column < s.desc.Len(); column++ {
		var v slot.Datum
		if t := s.desc.Column(column).Type; t == slot.Text {
			v = slot.BytesDatum(bodyOf(id))
		} else if id%2 == 0 || (id+column)%5 != 0 {
			choices := samples[slices.IndexFunc(samples, func(s sample) bool { return s.typ == t })].values
			v = choices[id%len(choices)]
		}
		if v.Bytes() != nil {
			v = slot.BytesDatum(bytes.Clone(v.Bytes()))
		}
		values = append(values, v)
	}
	return values
}

const longBody = 10_000

// letters is longBody of one letter, then twice as many at random.
var letters = func() []byte {
	text, random := bytes.Repeat([]byte{'a'}, longBody), rand.New(rand.NewPCG(1, 0))
	for range 2 * longBody {
		text = append(text, '0'+byte(random.IntN(64)))
	}
	return text
}()

// The rows whose body is longer than a page, and those 40, 80… above them.
const (
	incompressible = 7
	compressible   = 8
)

func bodyOf(id int) []byte {
	noise := letters[longBody+id%longBody:]
	switch id % 40 {
	case incompressible:
		return noise[:longBody]
	case compressible:
		return letters[:longBody]
	}
	return noise[:id%200]
}

// source hands out rows, in turn as virtual slots, heap tuples and minimal ones.
type source struct {
	desc *slot.Desc

	// An unkind source reuses one slot, and wipes each row when its time is
	// up. A kind one never does, so that only one rule is about borrowing.
	unkind bool
}

// each lends f each row of the span.
func (s *source) each(rows span, f func(*slot.Slot)) {
	row, arena := slot.New(s.desc, nil), new(slot.Arena)
	for id := rows.from; id < rows.to; id++ {
		values := s.valuesOf(id)
		row.StoreVirtual(values)
		var tuple []byte
		switch id % 3 {
		case 1:
			tuple = slot.Form(arena, s.desc, values)
			row.StoreHeap(tuple)
		case 2:
			tuple, _ = row.AppendMinimal(nil) // the values are of their types
			row.StoreMinimal(tuple)
		}
		row.SetTID(slot.TID{})
		f(row)
		if s.unkind {
			wipe(values, tuple)
		} else {
			row = slot.New(s.desc, nil)
		}
	}
}

// lendBatch lends f the rows in the given shape, and then wipes them.
func (s *source) lendBatch(rows span, shape slot.Shape, f func(*slot.Batch)) {
	batch, arena := &slot.Batch{Desc: s.desc, Shape: shape}, new(slot.Arena)
	for id := rows.from; id < rows.to; id++ {
		values := s.valuesOf(id)
		batch.Sizes = append(batch.Sizes, int32(slot.FormedSize(s.desc, values)))
		if shape == slot.AsTuples {
			batch.Tuples = append(batch.Tuples, slot.Form(arena, s.desc, values))
		} else {
			batch.Values = append(batch.Values, values...)
		}
	}
	f(batch)
	wipe(batch.Values, batch.Tuples...)
}

func wipe(values []slot.Datum, tuples ...slot.Tuple) {
	for _, v := range values {
		clear(v.Bytes())
	}
	for _, tuple := range tuples {
		clear(tuple)
	}
	clear(values)
}

// seen is a row that the kit was handed and found to be whole.
type seen struct {
	id  int
	tid slot.TID
}

// see fails unless the slot holds one of the kit's rows, unchanged.
func (s *source) see(row *slot.Slot) seen {
	got, err := row.Values()
	must("reading a row", err)
	if len(got) != s.desc.Len() || got[0].IsNull() {
		failf("a row has lost its first column")
	}
	id, err := strconv.Atoi(string(s.desc.Column(0).Type.AppendText(nil, got[0])))
	if err != nil || id < 0 {
		failf("a row has lost its first column")
	}
	for i, want := range s.valuesOf(id) {
		// Int is a datum's own bits: the number, or the length.
		if got[i].IsNull() != want.IsNull() || got[i].Int() != want.Int() || !bytes.Equal(got[i].Bytes(), want.Bytes()) {
			c := s.desc.Column(i)
			failf("row %d has %s in its %s column, not %s", id, show(c.Type, got[i]), c.Type, show(c.Type, want))
		}
	}
	return seen{id, row.TID()}
}

func show(t slot.Type, d slot.Datum) string {
	switch {
	case d.IsNull():
		return "NULL"
	case d.Bytes() != nil: // which may be too damaged to print as its type
		return fmt.Sprintf("%.30q", d.Bytes())
	}
	return string(t.AppendText(nil, d))
}

// expectRows fails unless got has each row of the spans once, in any order.
func expectRows(where string, got []seen, want ...span) {
	times := map[int]int{}
	for _, row := range got {
		times[row.id]++
		if times[row.id] > 1 {
			failf("%s has row %d twice", where, row.id)
		}
		if !slices.ContainsFunc(want, func(s span) bool { return s.from <= row.id && row.id < s.to }) {
			failf("%s has row %d, and should not", where, row.id)
		}
	}
	for _, s := range want {
		for id := s.from; id < s.to; id++ {
			if times[id] == 0 {
				failf("%s lacks row %d", where, id)
			}
		}
	}
}

// expectInOrder is expectRows, for rows that must also be in order.
func expectInOrder(where string, got []seen, want span) {
	expectRows(where, got, want)
	for i, row := range got {
		if row.id != want.from+i {
			failf("%s has row %d where row %d belongs", where, row.id, want.from+i)
		}
	}
}

// expectTIDs fails unless the rows were given the distinct addresses that a
// scan finds them at.
func expectTIDs(given, scanned []seen) {
	at := map[slot.TID]int{}
	for _, row := range scanned {
		if other, taken := at[row.tid]; taken {
			failf("rows %d and %d are both at %v", other, row.id, row.tid)
		}
		at[row.tid] = row.id
	}
	for _, row := range given {
		if row.tid == (slot.TID{}) {
			failf("row %d was given no TID", row.id)
		}
		if id, found := at[row.tid]; !found || id != row.id {
			failf("row %d was given %v, but a scan does not find it there", row.id, row.tid)
		}
	}
}
