package tamtest

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tamsim/tamsim/slot"
)

// samples are the values that rows take in turn, in one column for each type.
var samples = []struct {
	typ    slot.Type
	values []string
}{
	{slot.Bool, []string{"t", "f"}},
	{slot.Int8, []string{"-9223372036854775808", "0", "9223372036854775807"}},
	{slot.Int2, []string{"-1", "32767"}},
	{slot.Varchar, []string{"", "naïve", strings.Repeat("x", 127)}},
	{slot.Float4, []string{"1.5", "NaN"}},
	{slot.Char, []string{"a ", "b"}},
	{slot.Float8, []string{"-0", "Infinity", "0.1"}},
	{slot.Numeric, []string{"1.50", "-123456789.000000001"}},
	{slot.UUID, []string{"123e4567-e89b-12d3-a456-426614174000"}},
	{slot.Date, []string{"1999-12-31", "infinity"}},
	{slot.Bytea, []string{`\x`, `\x00ff`}},
	{slot.Timestamp, []string{"2000-01-01 00:00:00.000001"}},
	{slot.JSON, []string{`{"a": [1]}`}},
	{slot.TimestampTZ, []string{"1970-01-01 00:00:00+00"}},
	{slot.Int4, []string{"-2147483648", "7"}},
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

// Enough rows for several batches, and enough to pass a megabyte or two, where
// an AM may change its ways.
const (
	some = 120
	many = 3000
)

func parse(t slot.Type, text string) slot.Datum {
	v, err := t.Parse([]byte(text), new(slot.Arena))
	must("the kit's own input", err)
	return v
}

// parsed is the samples as datums.
var parsed = sync.OnceValue(func() map[slot.Type][]slot.Datum {
	byType := map[slot.Type][]slot.Datum{}
	for _, s := range samples {
		for _, text := range s.values {
			byType[s.typ] = append(byType[s.typ], parse(s.typ, text))
		}
	}
	return byType
})

// valueOf returns one value of a row. Its bytes are shared.
func valueOf(desc *slot.Desc, id, column int) slot.Datum {
	switch c := desc.Column(column); {
	case column == 0:
		return parse(c.Type, strconv.Itoa(id))
	case c.Type == slot.Text:
		return slot.BytesDatum(bodyOf(id))
	case id%2 == 1 && (id+column)%5 == 0:
		return slot.Datum{}
	default:
		values := parsed()[c.Type]
		return values[id%len(values)]
	}
}

// valuesOf returns a row whose bytes are all in the arena.
func (s *source) valuesOf(id int, arena *slot.Arena) []slot.Datum {
	values := make([]slot.Datum, s.desc.Len())
	for i := range values {
		values[i] = valueOf(s.desc, id, i)
		if values[i].Bytes() != nil {
			values[i] = slot.BytesDatum(arena.Copy(values[i].Bytes()))
		}
	}
	return values
}

const longBody = 10_000

// letters is longBody of one letter, then twice as many at random.
var letters = sync.OnceValue(func() []byte {
	text, random := bytes.Repeat([]byte{'a'}, longBody), rand.New(rand.NewPCG(1, 0))
	for range 2 * longBody {
		text = append(text, '0'+byte(random.IntN(64)))
	}
	return text
})

// The rows whose body is longer than a page, and those 40, 80… above them.
const (
	incompressible = 7
	compressible   = 8
)

func bodyOf(id int) []byte {
	noise := letters()[longBody+id%longBody:]
	switch id % 40 {
	case incompressible:
		return noise[:longBody]
	case compressible:
		return letters()[:longBody]
	}
	return noise[:id%200]
}

// source hands out rows, in turn as virtual slots, heap tuples and minimal ones.
type source struct {
	desc *slot.Desc

	// An unkind source reuses one slot, and wipes each row when its time is
	// up. A kind one never does, so that only one rule is about borrowing.
	unkind bool

	slot *slot.Slot
}

// each lends f each row of the span.
func (s *source) each(rows span, f func(*slot.Slot)) {
	const room = 64 << 10 // for a row in all its forms
	arena := new(slot.Arena)
	if s.unkind {
		arena.Alloc(room) // then all that is handed out comes from one block
		arena.Reset()
	}
	for id := rows.from; id < rows.to; id++ {
		if s.slot == nil || !s.unkind {
			s.slot = slot.New(s.desc, nil)
		}
		values := s.valuesOf(id, arena)
		present(s.slot, values, id%3, arena)
		f(s.slot)
		if s.unkind {
			clear(values)
			used := arena.Size()
			arena.Reset()
			clear(arena.Alloc(used))
			arena.Reset()
		}
	}
}

func present(s *slot.Slot, values []slot.Datum, form int, arena *slot.Arena) {
	s.StoreVirtual(values)
	switch form {
	case 1:
		s.StoreHeap(slot.Form(arena, s.Desc(), values))
	case 2:
		m, err := s.AppendMinimal(nil)
		must("the kit's own input", err)
		s.StoreMinimal(arena.Copy(m))
	}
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
	for i := range got {
		want := valueOf(s.desc, id, i)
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
