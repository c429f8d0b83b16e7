package workload

import (
	"fmt"
	"strings"
	"time"
)

// All returns the named workloads, at scale 1.
func All() []Workload {
	return []Workload{Narrow(), Mixed(), Wide(), LongClean(), LongSpecial(), JSON()}
}

// Narrow is where the cost of a row, not of its bytes, decides.
func Narrow() Workload {
	return Workload{
		Name: "narrow", About: "2 int4", Rows: 3_000_000,
		Columns: []Column{{"a", "int4"}, {"b", "int4"}},
		fill: func(r *row, g int) {
			r.int(g)
			r.int(g % 1000)
		},
	}
}

// SpreadValues is how many values the second column of [Spread] has.
const SpreadValues = 1024

// Spread is Narrow with a second column in no order, to partition by.
func Spread() Workload {
	w := Narrow().WithRows(1_000_000)
	w.Name = "spread"
	w.fill = func(r *row, g int) {
		rng := stream(g)
		r.int(g)
		r.int(rng.below(SpreadValues))
	}
	return w
}

// Mixed looks like an application's table, with rows of varying length.
func Mixed() Workload {
	start := time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
	return Workload{
		Name: "mixed", About: "7 columns of 6 types", Rows: 1_000_000,
		Columns: []Column{
			{"id", "int8"}, {"qty", "int4"}, {"price", "float8"}, {"code", "text"},
			{"note", "text"}, {"created", "timestamp"}, {"paid", "bool"},
		},
		fill: func(r *row, g int) {
			rng := stream(g)
			r.int(g)
			r.int(g % 1000)
			r.price(rng.next() % 100_000)
			r.hex(&rng, 20)
			r.hex(&rng, 30+rng.below(61))
			r.buf = start.Add(time.Duration(g)*time.Second).AppendFormat(r.buf, time.DateTime)
			r.delimit()
			r.raw([]string{"f", "t"}[rng.next()%2])
		},
	}
}

// Events has a column for each kind of key: one that ascends, one that is
// random, and one with few values.
func Events() Workload {
	return Workload{
		Name: "events", About: "int4, uuid, int4 and text", Rows: 500_000,
		Columns: []Column{{"id", "int4"}, {"token", "uuid"}, {"kind", "int4"}, {"note", "text"}},
		fill: func(r *row, g int) {
			rng := stream(g)
			a, b := rng.next(), rng.next()
			r.int(g)
			r.raw(fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", a>>32, uint16(a>>16), uint16(a), b>>48, b&(1<<48-1)))
			r.int(rng.below(50))
			r.hex(&rng, 20)
		},
	}
}

// Wide is where the cost of a column decides.
func Wide() Workload {
	w := Ints(100).WithRows(200_000)
	w.Name = "wide"
	return w
}

// Ints has the given number of int4 columns. The more columns, the fewer
// rows, so that a sweep over the count takes about as long at every step.
func Ints(columns int) Workload {
	w := Workload{
		Name: fmt.Sprintf("ints-%d", columns), About: fmt.Sprintf("%d int4", columns),
		Rows: 20_000_000 / (columns + 6),
		fill: func(r *row, g int) {
			for c := 1; c <= columns; c++ {
				r.int(g + c)
			}
		},
	}
	for c := 1; c <= columns; c++ {
		w.Columns = append(w.Columns, Column{fmt.Sprintf("c%d", c), "int4"})
	}
	return w
}

// Texts is like [Ints], with text columns of 4 to 12 bytes.
func Texts(columns int) Workload {
	w := Workload{
		Name: fmt.Sprintf("texts-%d", columns), About: fmt.Sprintf("%d short text", columns),
		Rows: 10_000_000 / (columns + 3),
		fill: func(r *row, g int) {
			rng := stream(g)
			for range columns {
				r.hex(&rng, 4+rng.below(9))
			}
		},
	}
	for c := 1; c <= columns; c++ {
		w.Columns = append(w.Columns, Column{fmt.Sprintf("c%d", c), "text"})
	}
	return w
}

// LongClean is the SIMD thread's "no special" case.
func LongClean() Workload {
	w := filled(strings.Repeat("A", 4096))
	w.Name, w.About, w.Keyed = "long-clean", "4 kB of text", true
	return w
}

// LongSpecial is the SIMD thread's "1/3 special" case. The special character
// is a backslash in text format and a quote in CSV.
func LongSpecial() Workload {
	w := filled(strings.Repeat(`A\A`, 1365))
	w.Name, w.About, w.Keyed = "long-special", "4 kB, 1/3 special", true
	return w
}

// Specials has lines of 1000 bytes, short enough to be stored uncompressed,
// of which the given percentage, evenly spread, are special as in [LongSpecial].
func Specials(percent int) Workload {
	value := make([]byte, 1000)
	for i := range value {
		value[i] = 'A'
		if (i+1)*percent/100 > i*percent/100 {
			value[i] = '\\'
		}
	}
	w := filled(string(value)).WithRows(100_000)
	w.Name, w.About = fmt.Sprintf("specials-%d", percent), fmt.Sprintf("1 kB of text, %d%% special", percent)
	return w
}

// Scattered is [Specials] with the specials at random places, which differ from
// row to row, so that no branch predictor can learn them.
func Scattered(percent int) Workload {
	w := Specials(percent)
	w.Name, w.About = fmt.Sprintf("scattered-%d", percent), w.About+" at random"
	w.fill = func(r *row, g int) {
		rng, value := stream(g), []byte(strings.Repeat("A", 1000))
		for i := range value {
			if rng.next()%100 < uint64(percent) {
				value[i] = r.format.special()
			}
		}
		r.int(g)
		r.raw(escape(string(value), r.format))
	}
	return w
}

// special returns the character that the format must escape.
func (f Format) special() byte {
	if f == CSV {
		return '"'
	}
	return '\\'
}

// filled repeats one value in every row, its backslashes turned to quotes in CSV.
func filled(value string) Workload {
	field := map[Format]string{
		Text: escape(value, Text),
		CSV:  escape(strings.ReplaceAll(value, `\`, `"`), CSV),
	}
	return Workload{
		Rows:    50_000,
		Columns: []Column{{"id", "int4"}, {"filler", "text"}},
		fill: func(r *row, g int) {
			r.int(g)
			r.raw(field[r.format])
		},
	}
}

// JSON holds objects of about 200 bytes, so that its CSV is full of quotes.
func JSON() Workload {
	const object = `{"id": %d, "user": "%012x", "active": %t, "score": %d.%02d, "tags": ["red", "t%d", "blue"], ` +
		`"address": {"street": "%d Main Street", "city": "Springfield", "zip": "%05d"}, "note": null}`
	return Workload{
		Name: "json", About: "200-byte JSON objects", Rows: 500_000,
		Columns: []Column{{"id", "int4"}, {"doc", "json"}},
		fill: func(r *row, g int) {
			rng := stream(g)
			a, b := rng.next(), rng.next()
			r.int(g)
			r.raw(escape(fmt.Sprintf(object, g, a>>16, a&1 == 0, b%1000, b>>16%100, b>>24%50, b>>32%9000, b>>46%100_000), r.format))
		},
	}
}
