package slot_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/testing/valuegen"
	"github.com/tamsim/tamsim/slot"
)

func ExampleType_Parse() {
	price, _ := slot.LookupType("numeric", 6, 2)
	var arena slot.Arena
	d, _ := price.Parse([]byte(" 1_234.565 "), &arena)
	fmt.Printf("%s: %s, stored as % x\n", price, price.AppendText(nil, d), d.Bytes())
	_, err := price.Parse([]byte("1e4"), &arena)
	fmt.Println(err)
	// Output:
	// numeric(6,2): 1234.57, stored as 00 81 d2 04 44 16
	// 22003: numeric field overflow
}

func typeNamed(t testing.TB, name string) (typ slot.Type) {
	t.Helper()
	if err := typ.UnmarshalText([]byte(name)); err != nil {
		t.Fatal(err)
	}
	return typ
}

func mustParse(t testing.TB, typ slot.Type, text string) slot.Datum {
	t.Helper()
	d, err := typ.Parse([]byte(text), new(slot.Arena))
	if err != nil {
		t.Fatalf("%s %q: %v", typ, text, err)
	}
	return d
}

// outcome is a value's text, or else the SQLSTATE of its error.
func outcome(typ slot.Type, d slot.Datum, err error) string {
	if err != nil {
		return string(pgerr.From(err).Code)
	}
	return string(typ.AppendText(nil, d))
}

func TestTypeNames(t *testing.T) {
	for name, want := range map[string]string{
		"INT": "integer", "float": "double precision", "float(24)": "real", "float(54)": "22023",
		"decimal(5)": "numeric(5,0)", "numeric(3, -2)": "numeric(3,-2)", "numeric(1001)": "22023",
		"char": "character(1)", "bpchar": "bpchar", "varchar(7)": "character varying(7)", "varchar(0)": "22023",
		"timestamptz(9)": "timestamp(6) with time zone", "timestamp(0)": "timestamp(0) without time zone",
		"text(3)": "42601", "char(1": "42601", "jsonb": "0A000", "nonesuch": "42704", "": "42704",
	} {
		var typ slot.Type
		err := typ.UnmarshalText([]byte(name))
		got := typ.String()
		if err != nil {
			got = string(pgerr.From(err).Code)
		} else if again := typeNamed(t, got); again != typ {
			t.Errorf("%q reads back as %q", got, again)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", name, got, want)
		}
	}
}

func TestSpellings(t *testing.T) {
	for _, c := range [][3]string{
		{"bool", " oF ", "f"}, {"bool", "o", "22P02"},
		{"int4", " -0x8000_0000 ", "-2147483648"}, {"int4", "2147483648x", "22P02"}, {"int4", "99999999999x", "22003"},
		{"float8", "1e23", "9.999999999999999e+22"}, {"float8", "-0", "-0"}, {"float8", "0x.8", "0.5"}, {"float8", "2e-324", "22003"},
		{"float8", "0." + strings.Repeat("0", 200000) + "1e200001", "1"}, {"float4", "1234567", "1.234567e+06"},
		{"float4", "0x1p-12", "0.00024414062"},
		{"numeric", "1.50e1", "15.0"}, {"numeric(3,-2)", "99949", "99900"}, {"numeric(3,-2)", "99950", "22003"},
		{"numeric", "0x" + strings.Repeat("f", 1<<20), "22003"},
		{"varchar(2)", "éé  ", "éé"}, {"char(3)", "é", "é  "}, {"char(1)", "ab", "22001"},
		{"bytea", `a\\\001`, `\x615c01`}, {"uuid", "{0123-4567-89abcdef0123456789ABCDEF}", "01234567-89ab-cdef-0123-456789abcdef"},
		{"date", "7mar24", "2024-03-07"}, {"date", "J0", "4714-11-24 BC"}, {"date", "2024.060", "2024-02-29"},
		{"date", "25/04/2022", "22008"}, {"timestamp(0)", "1999-12-31 23:59:59.5", "1999-12-31 23:59:59"},
		{"timestamp", "Thu Mar 07 12:09:10 AM MSK 2024", "2024-03-07 00:09:10"},
		{"timestamptz", "2024-03-07 08:09 PDT", "2024-03-07 15:09:00+00"},
		{"timestamptz", "2024-03-07 08:09 UTC+3", "2024-03-07 11:09:00+00"},
		{"timestamptz", "2024-03-07 08:09 MSK", "0A000"}, {"timestamptz", "2024-03-07 08:09 Mars/Olympus", "22023"},
		{"json", strings.Repeat("[", 1000) + strings.Repeat("]", 1000), strings.Repeat("[", 1000) + strings.Repeat("]", 1000)},
		{"json", strings.Repeat("[", 1001), "54001"},
	} {
		typ := typeNamed(t, c[0])
		d, err := typ.Parse([]byte(c[1]), new(slot.Arena))
		if got := outcome(typ, d, err); got != c[2] {
			t.Errorf("%s %.40q is %.40q, want %.40q", typ, c[1], got, c[2])
		}
	}
}

func TestARealKeepsTheBitsOfItsNaN(t *testing.T) {
	desc := slot.NewDesc(slot.Column{Name: "r", Type: slot.Float4})
	for _, sent := range []string{"\x7f\x80\x00\x01", "\xff\xa0\x12\x34", "\x7f\xc0\x00\x00"} {
		d, _ := slot.Float4.Receive([]byte(sent), nil)
		row := slot.New(desc, nil)
		row.StoreHeap(slot.Form(new(slot.Arena), desc, []slot.Datum{d}))
		stored, err := row.Value(0)
		if got := slot.Float4.AppendBinary(nil, stored); err != nil || string(got) != sent {
			t.Errorf("%x came back as %x, %v", sent, got, err)
		}
	}
}

func TestOnlyExplicitCastsTruncate(t *testing.T) {
	for _, name := range []string{"char(2)", "varchar(2)"} {
		typ := typeNamed(t, name)
		for explicit, want := range map[bool]string{true: "é€", false: "22001"} {
			d, err := typ.Fit(slot.BytesDatum([]byte("é€x")), explicit, new(slot.Arena))
			if got := outcome(typ, d, err); got != want {
				t.Errorf("%s, explicit %v: got %q, want %q", typ, explicit, got, want)
			}
		}
	}
}

func TestKeysSortAsValues(t *testing.T) {
	for seed, typ := range valuegen.Types() {
		g := valuegen.New(uint64(seed))
		var values []slot.Datum
		var keys [][]byte
		for len(values) < 120 {
			if d, err := typ.Parse([]byte(g.Odd(typ)), new(slot.Arena)); err == nil {
				values, keys = append(values, d), append(keys, typ.AppendKey(nil, d))
			}
		}
		for i, a := range values {
			for j, b := range values {
				order := typ.Compare(a, b)
				if bytes.Compare(keys[i], keys[j]) != order || order != 0 && bytes.HasPrefix(keys[i], keys[j]) {
					t.Fatalf("%s: %q and %q compare as %d, but have the keys %x and %x",
						typ, typ.AppendText(nil, a), typ.AppendText(nil, b), order, keys[i], keys[j])
				}
			}
		}
	}
}

func TestEqualValuesShareAKey(t *testing.T) {
	for _, c := range [][3]string{{"numeric", "1.0", "1.000"}, {"float8", "0", "-0"}, {"float4", "nan", "-nan(1)"}, {"bpchar", "a", "a  "}} {
		typ := typeNamed(t, c[0])
		if a, b := typ.AppendKey(nil, mustParse(t, typ, c[1])), typ.AppendKey(nil, mustParse(t, typ, c[2])); !bytes.Equal(a, b) {
			t.Errorf("%q have the keys %x and %x", c, a, b)
		}
	}
}

// usualValues has one everyday spelling of each type.
var usualValues = [][2]string{
	{"bool", "t"}, {"int4", "123456"}, {"int8", "-1234567890123"}, {"float4", "12.5"}, {"float8", "1234.56"},
	{"float8", "0.12345678901234566"}, {"numeric(10,2)", "1234.567"}, {"char(8)", "abc"}, {"bytea", `\x00ff`},
	{"date", "2024-03-07"}, {"timestamp", "2024-03-07 08:09:10"}, {"timestamptz", "2024-03-07T08:09:10.25+01:00"},
	{"uuid", "5b1e7c90-3ad2-4f68-9c04-e7d1a2b3c4f5"},
	{"json", `{"id":12345,"name":"a name of some length","tags":["one","two"],"price":12.5,"stock":{"left":7,"more":true}}`},
}

func TestUsualValuesDoNotAllocate(t *testing.T) {
	for _, c := range usualValues {
		typ, text, buf := typeNamed(t, c[0]), []byte(c[1]), make([]byte, 0, 1024)
		var arena slot.Arena
		if n := testing.AllocsPerRun(10, func() {
			arena.Reset()
			d, _ := typ.Parse(text, &arena)
			d, _ = typ.Receive(typ.AppendBinary(buf, d), &arena)
			typ.AppendKey(typ.AppendText(buf[512:512], d), d)
		}); n > 0 {
			t.Errorf("%q: %v allocations", c, n)
		}
	}
}

// checkRoundTrips requires both outputs of d to read back as d.
func checkRoundTrips(t *testing.T, typ slot.Type, d slot.Datum) {
	text := typ.AppendText(nil, d)
	fromText, textErr := typ.Parse(text, new(slot.Arena))
	fromBinary, binaryErr := typ.Receive(typ.AppendBinary(nil, d), new(slot.Arena))
	if typ != typ.Base() && bytes.HasPrefix(text, []byte("294277-01-01")) {
		return // as in PostgreSQL, rounding can carry a timestamp past the end of its range
	}
	for _, got := range []string{outcome(typ, fromText, textErr), outcome(typ, fromBinary, binaryErr)} {
		if got != string(text) {
			t.Fatalf("%s %q reads back as %q", typ, text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	types, g := valuegen.Types(), valuegen.New(1)
	for i := range 8 * len(types) {
		f.Add(uint8(i), g.Odd(types[i%len(types)]))
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			return
		}
		typ := types[int(which)%len(types)]
		if d, err := typ.Parse([]byte(text), new(slot.Arena)); err == nil {
			checkRoundTrips(t, typ, d)
		}
	})
}

func FuzzReceive(f *testing.F) {
	types, g := valuegen.Types(), valuegen.New(1)
	for i, typ := range types {
		f.Add(uint8(i), typ.AppendBinary(nil, mustParse(f, typ.Base(), g.Plain(typ))))
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		typ := types[int(which)%len(types)]
		if d, err := typ.Receive(data, new(slot.Arena)); err == nil {
			checkRoundTrips(t, typ, d)
		}
	})
}

func BenchmarkType(b *testing.B) {
	for _, c := range usualValues {
		typ, text, buf := typeNamed(b, c[0]), []byte(c[1]), make([]byte, 0, 1024)
		b.Run("parse/"+c[0], func(b *testing.B) {
			var arena slot.Arena
			for b.Loop() {
				arena.Reset()
				_, _ = typ.Parse(text, &arena)
			}
		})
		b.Run("print/"+c[0], func(b *testing.B) {
			d := mustParse(b, typ, c[1])
			for b.Loop() {
				typ.AppendText(buf, d)
			}
		})
	}
}
