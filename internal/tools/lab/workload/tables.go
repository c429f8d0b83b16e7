package workload

import (
	"bytes"
	"fmt"
	"strconv"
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
		r.int(g)
		r.int(r.below(SpreadValues))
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
			r.int(g)
			r.int(g % 1000)
			r.raw(strconv.FormatFloat(float64(r.below(100_000))/100, 'f', -1, 64))
			r.hex(20)
			r.hex(30 + r.below(61))
			r.raw(start.Add(time.Duration(g) * time.Second).Format(time.DateTime))
			r.raw([]string{"f", "t"}[r.next()%2])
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
			a, b := r.next(), r.next()
			r.int(g)
			r.raw(fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", a>>32, uint16(a>>16), uint16(a), b>>48, b&(1<<48-1)))
			r.int(r.below(50))
			r.hex(20)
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
	w := alike(columns, "int4", func(r *row, g, c int) { r.int(g + c) })
	w.About, w.Rows = fmt.Sprintf("%d int4", columns), 20_000_000/(columns+6)
	return w
}

// Texts is like [Ints], with text columns of 4 to 12 bytes.
func Texts(columns int) Workload {
	w := alike(columns, "text", func(r *row, _, _ int) { r.hex(4 + r.below(9)) })
	w.About, w.Rows = fmt.Sprintf("%d short text", columns), 10_000_000/(columns+3)
	return w
}

// alike has so many columns of one type, each filled by its number.
func alike(columns int, typ string, field func(r *row, g, c int)) Workload {
	w := Workload{fill: func(r *row, g int) {
		for c := 1; c <= columns; c++ {
			field(r, g, c)
		}
	}}
	for c := 1; c <= columns; c++ {
		w.Columns = append(w.Columns, Column{fmt.Sprintf("c%d", c), typ})
	}
	return w
}

// LongClean is the SIMD thread's "no special" case.
func LongClean() Workload {
	w := filled(4096, func(*row, int) bool { return false })
	w.Name, w.About, w.Keyed, w.Unlogged = "long-clean", "4 kB of text, unlogged, keyed", true, true
	return w
}

// LongSpecial is the SIMD thread's "1/3 special" case.
func LongSpecial() Workload {
	w := filled(4095, func(_ *row, i int) bool { return i%3 == 1 })
	w.Name, w.About, w.Keyed, w.Unlogged = "long-special", "4 kB, 1/3 special, unlogged, keyed", true, true
	return w
}

// Specials has lines of 1000 bytes, short enough to be stored uncompressed,
// of which the given percentage, evenly spread, are special.
func Specials(percent int) Workload {
	w := filled(1000, func(_ *row, i int) bool { return (i+1)*percent/100 > i*percent/100 })
	w.About = fmt.Sprintf("1 kB of text, %d%% special", percent)
	return w
}

// Scattered is [Specials] with the specials at random places, which differ from
// row to row, so that no branch predictor can learn them.
func Scattered(percent int) Workload {
	w := filled(1000, func(r *row, _ int) bool { return r.below(100) < percent })
	w.About = fmt.Sprintf("1 kB of text, %d%% special at random", percent)
	return w
}

// filled has a text of so many bytes. Each is an A, or else the character that
// the format must escape: a backslash in text, and a quote in CSV.
func filled(size int, isSpecial func(r *row, i int) bool) Workload {
	return Workload{
		Rows: 50_000, Columns: []Column{{"id", "int4"}, {"filler", "text"}},
		fill: func(r *row, g int) {
			value, special := bytes.Repeat([]byte("A"), size), map[Format]byte{Text: '\\', CSV: '"'}[r.format]
			for i := range value {
				if isSpecial(r, i) {
					value[i] = special
				}
			}
			r.int(g)
			r.text(string(value))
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
			a, b := r.next(), r.next()
			r.int(g)
			r.text(fmt.Sprintf(object, g, a>>16, a&1 == 0, b%1000, b>>16%100, b>>24%50, b>>32%9000, b>>46%100_000))
		},
	}
}

// Parts is how many values the second column of [OrderLines] has.
const Parts = 200_000

// OrderLines is in the style of TPC-H's largest table.
func OrderLines() Workload {
	const money = "numeric(15,2) NOT NULL"
	start := time.Date(1992, time.January, 1, 0, 0, 0, 0, time.UTC)
	modes := []string{"AIR", "FOB", "MAIL", "RAIL", "REG AIR", "SHIP", "TRUCK"}
	return Workload{
		Name: "order-lines", About: "12 columns of 6 types, NOT NULL", Rows: 500_000,
		Columns: []Column{
			{"orderkey", "int8 NOT NULL"}, {"partkey", "int4 NOT NULL"}, {"line", "int4 NOT NULL"},
			{"quantity", money}, {"price", money}, {"discount", money}, {"tax", money},
			{"flag", "char(1) NOT NULL"}, {"shipped", "date NOT NULL"}, {"received", "date NOT NULL"},
			{"mode", "char(10) NOT NULL"}, {"comment", "varchar(44) NOT NULL"},
		},
		fill: func(r *row, g int) {
			r.int((g + 3) / 4)
			r.int(r.below(Parts))
			r.int((g+3)%4 + 1)
			quantity := 1 + r.below(50)
			for _, cents := range []int{100 * quantity, quantity * (90_000 + r.below(120_000)), r.below(11), r.below(9)} {
				r.raw(fmt.Sprintf("%d.%02d", cents/100, cents%100))
			}
			r.raw([]string{"A", "N", "R"}[r.below(3)])
			shipped := start.AddDate(0, 0, r.below(2500))
			r.raw(shipped.Format(time.DateOnly))
			r.raw(shipped.AddDate(0, 0, 1+r.below(30)).Format(time.DateOnly))
			r.raw(fmt.Sprintf("%-10s", modes[r.below(len(modes))]))
			r.raw(r.prose(10 + r.below(34)))
		},
	}
}

// Articles has texts of about 10 kB, which are compressed and still go out of line.
func Articles() Workload {
	return Workload{
		Name: "articles", About: "texts of about 10 kB, which are compressed", Rows: 4000,
		Columns: []Column{{"id", "int4"}, {"body", "text"}},
		fill: func(r *row, g int) {
			r.int(g)
			r.raw(r.prose(8000 + r.below(4000)))
		},
	}
}

// Children has a second column that refers, in no order, to the numbers from 1 to parents.
func Children(parents int) Workload {
	return Workload{
		Name: "children", About: fmt.Sprintf("a foreign key to %d parents", parents), Rows: 200_000,
		Columns: []Column{{"id", "int4"}, {"parent", "int4"}, {"note", "text"}},
		fill: func(r *row, g int) {
			r.int(g)
			r.int(1 + r.below(parents))
			r.raw(r.prose(10 + r.below(21)))
		},
	}
}

var words = strings.Fields(`the of and to in that was with for on as by at from which this not but they were have had been
	their there would when more after before between under against during without order parcel invoice account deposit
	request package customer supplier warehouse harbour engine letter window garden river mountain village market
	evening morning arrives waits travels changes follows carries returns opens closes counts quickly slowly carefully
	finally rarely always early late heavy narrow quiet regular special pending express final ordinary distant`)

// prose returns so many bytes of words in no order.
func (r *row) prose(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[r.below(len(words))])
		text.WriteByte(' ')
	}
	return text.String()[:size]
}
