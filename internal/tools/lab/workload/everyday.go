package workload

import (
	"fmt"
	"strings"
	"time"
)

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
