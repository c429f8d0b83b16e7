package numeric_test

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/internal/testing/valuegen"
	"github.com/tamsim/tamsim/slot"
)

var heap pgtype.GoHeap

func parse(text string) (numeric.Numeric, error) {
	return numeric.Parse([]byte(text), numeric.NoTypmod, heap)
}

func outcome[T any](v T, err error) string {
	if err != nil {
		return pgerr.From(err).Message
	}
	return fmt.Sprint(v)
}

// operations maps SQL over a and b to the same computed here.
var operations = map[string]func(a, b numeric.Numeric) string{
	"a + b":             func(a, b numeric.Numeric) string { return outcome(numeric.Add(a, b, heap)) },
	"a - b":             func(a, b numeric.Numeric) string { return outcome(numeric.Sub(a, b, heap)) },
	"a * b":             func(a, b numeric.Numeric) string { return outcome(numeric.Mul(a, b, heap)) },
	"a / b":             func(a, b numeric.Numeric) string { return outcome(numeric.Div(a, b, heap)) },
	"a % b":             func(a, b numeric.Numeric) string { return outcome(numeric.Mod(a, b, heap)) },
	"-a":                func(a, _ numeric.Numeric) string { return numeric.Neg(a, heap).String() },
	"numeric_cmp(a, b)": func(a, b numeric.Numeric) string { return strconv.Itoa(numeric.Compare(a, b)) },
	"a::int4":           func(a, _ numeric.Numeric) string { return outcome(a.Int(32)) },
	"a::int8::numeric": func(a, _ numeric.Numeric) string {
		v, err := a.Int(64)
		return outcome(numeric.FromInt(v, heap), err)
	},
	"a::float4::numeric": viaFloat(32),
	"a::float8::numeric": viaFloat(64),
}

func viaFloat(bitSize int) func(a, _ numeric.Numeric) string {
	return func(a, _ numeric.Numeric) string {
		f, err := a.Float(bitSize)
		return outcome(numeric.FromFloat(f, bitSize), err)
	}
}

func TestArithmetic(t *testing.T) {
	for _, c := range [][4]string{
		{"a + b", "9999.99", "0.010", "10000.000"}, {"a - b", "inf", "inf", "NaN"}, {"a * b", "-1.50", "2.0", "-3.000"},
		{"a / b", "2", "3", "0.66666666666666666667"}, {"a / b", "10", "4", "2.5000000000000000"},
		{"a / b", "1", "0", "division by zero"}, {"a % b", "-7.5", "2", "-1.5"},
		{"a * b", "1e100000", "1e100000", "value overflows numeric format"},
		{"a::int4", "-2.5", "0", "-3"}, {"a::int4", "2147483647.5", "0", "integer out of range"},
		{"a::int8::numeric", "-9223372036854775808", "0", "-9223372036854775808"},
		{"a::int8::numeric", "9223372036854775808", "0", "bigint out of range"}, {"a::int8::numeric", "18446744073709551617", "0", "bigint out of range"},
		{"a - b", "1", "10000.0001", "-9999.0001"}, {"a * b", "0", "-0.10", "0.00"}, {"a / b", "-0.0", "7", "0.00000000000000000000"},
		{"a::float4::numeric", "1.23456789", "0", "1.23457"},
	} {
		a, _ := parse(c[1])
		b, _ := parse(c[2])
		if got := operations[c[0]](a, b); got != c[3] {
			t.Errorf("%q: got %.40s", c, got)
		}
	}
}

func TestStoredHeaders(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0080", "-0.5": "ffa08813", "1e255": "3f80e803", "1e256": "000040000100", "0e-64": "40000000", "-inf": "00f0",
	} {
		if n, _ := parse(text); fmt.Sprintf("%x", []byte(n)) != want {
			t.Errorf("%s is stored as %x, want %s", text, []byte(n), want)
		}
	}
}

// nearAWord returns a number of up to 20 places, on either side of what a machine word holds.
func nearAWord(g valuegen.Gen) string {
	return fmt.Sprintf("%s%de%d", g.Of("|-"), g.Uint64()>>g.IntN(64), valuegen.Pick(g, -g.IntN(6), -g.IntN(40), g.IntN(8), 100+g.IntN(20)))
}

func TestArithmeticAgreesWithServer(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Start(t))
	g := valuegen.New(1)
	operand := func() numeric.Numeric {
		for {
			if n, err := parse(valuegen.Pick(g, g.Odd(slot.Numeric), g.Odd(slot.Numeric), nearAWord(g), nearAWord(g), g.Of("0|1|-1|inf|-inf|NaN|9999.9999|-0.0001|0.07|9223372036854775807.5|-9223372036854775808.4|999999999999"))); err == nil {
				return n
			}
		}
	}
	pairs := make([][2]numeric.Numeric, 3000)
	values := "CREATE TABLE pairs (n int, a numeric, b numeric); INSERT INTO pairs VALUES "
	for i := range pairs {
		pairs[i] = [2]numeric.Numeric{operand(), operand()}
		values += "(" + strconv.Itoa(i) + ", '" + pairs[i][0].String() + "', '" + pairs[i][1].String() + "'),"
	}
	pgtest.Query(t, conn, values[:len(values)-1])
	for sql, compute := range operations {
		rows := pgtest.Query(t, conn, `CREATE OR REPLACE FUNCTION try(a numeric, b numeric) RETURNS text LANGUAGE plpgsql
			AS 'BEGIN RETURN `+sql+`; EXCEPTION WHEN OTHERS THEN RETURN SQLERRM; END';
			SELECT try(a, b) FROM pairs ORDER BY n`)
		for i, p := range pairs {
			if got := compute(p[0], p[1]); got != rows[i][0] {
				t.Fatalf("%s of %.60s and %.60s\n   got %.200s\nserver %.200s", sql, p[0], p[1], got, rows[i][0])
			}
		}
	}
}

func BenchmarkOrdinaryNumbers(b *testing.B) {
	var arena slot.Arena
	mod, _ := numeric.Typmod(15, 2)
	text := []byte("21168.23")
	price, _ := parse(string(text))
	rate, _ := parse("0.96")
	sent := price.AppendBinary(nil)
	for name, run := range map[string]func(){
		"parse":   func() { _, _ = numeric.Parse(text, mod, &arena) },
		"receive": func() { _, _ = numeric.Receive(sent, mod, &arena) },
		"compare": func() { numeric.Compare(price, price) },
		"sub":     func() { _, _ = numeric.Sub(price, rate, &arena) },
		"mul":     func() { _, _ = numeric.Mul(price, rate, &arena) },
		"div":     func() { _, _ = numeric.Div(price, rate, &arena) },
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				arena.Reset()
				run()
			}
		})
	}
}
