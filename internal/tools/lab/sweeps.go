package lab

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// sweepColumns varies the number of columns in a kind of table.
func sweepColumns(table func(columns int) workload.Workload) func(*session) []plan {
	return func(s *session) []plan {
		var tables []data
		for _, columns := range []int{1, 2, 4, 8, 16, 32, 64, 100, 128} {
			tables = append(tables, s.data(table(columns), workload.CSV).named(strconv.Itoa(columns)))
		}
		p := insertPlan(s, tables...)
		p.axis = "columns"
		return []plan{p}
	}
}

func sweepBatch(s *session) []plan {
	p := plan{axis: "rows a batch", contenders: s.designs(), explain: insertCounters}
	narrow := s.data(workload.Narrow(), workload.CSV)
	for _, rows := range []string{"1", "2", "4", "10", "30", "100", "1000", "10000"} {
		p.cases = append(p.cases, insertSelect.on(narrow.named(rows), set("batch_rows", rows, "batch_bytes", "0")...))
	}
	return []plan{p}
}

// sweepStatement runs each step in one transaction, or commits would hide all else.
func sweepStatement(s *session) []plan {
	selects := plan{axis: "rows a statement", contenders: s.designs(), explain: seriesCounters}
	lists := selects
	lists.part, lists.question = "values", "How many rows must a VALUES list have before batching pays?"
	for _, rows := range []int{1, 2, 4, 10, 30, 100, 1000, 10_000} {
		// A statement costs about as much as some tens of rows, and a row that is parsed as some.
		selects.cases = append(selects.cases, series{rows: rows, statements: s.scaled(2_000_000 / (rows + 50))}.named(strconv.Itoa(rows)))
		lists.cases = append(lists.cases, series{rows: rows, values: true, statements: s.scaled(400_000 / (rows + 10))}.named(strconv.Itoa(rows)))
	}
	return []plan{selects, lists}
}

func sweepSpecials(s *session) (plans []plan) {
	for _, st := range []statement{copyIn, copyOut} {
		for _, format := range []workload.Format{workload.Text, workload.CSV} {
			plans = append(plans, s.specialsPlan(st, format, "", workload.Specials), s.specialsPlan(st, format, "-random", workload.Scattered))
		}
	}
	return plans
}

func (s *session) specialsPlan(st statement, format workload.Format, suffix string, lines func(percent int) workload.Workload) plan {
	var files []data
	for _, percent := range []int{0, 1, 3, 10, 20, 33, 50, 100} {
		files = append(files, s.data(lines(percent), format).named(strconv.Itoa(percent)))
	}
	p := s.copyPlan(st, files...)
	p.part, p.axis = strings.TrimPrefix(string(st), "copy-")+"-"+string(format)+suffix, "percent special"
	return p
}

// sweepPartitions loads one file into more and more partitions. Partitioned by its
// ascending column, it fills one after another; by its random one, all at once.
func sweepPartitions(s *session) (plans []plan) {
	file := s.data(workload.Spread(), workload.CSV)
	for _, st := range []statement{copyIn, insertSelect} {
		for _, key := range []struct {
			order, column string
			values        int
		}{{"clustered", "a", file.rows + 1}, {"interleaved", "b", workload.SpreadValues}} {
			p := plan{
				part: strings.TrimSuffix(string(st), "-from") + "-" + key.order, axis: "partitions",
				contenders: listed("flushes"), onSweep: multiply,
				duels:   [][2]string{{"each", "shared"}, {"tuned/each", "tuned/shared"}},
				explain: []string{"WAL records", "WAL bytes", "rows per flush", "most bytes buffered", "partitions opened", "pages extended"},
			}
			for _, count := range []int{1, 4, 16, 32, 64, 256, 1024} {
				d := file.named(strconv.Itoa(count))
				d.about += ", " + key.order
				d.target = inRanges(key.column, key.values, count)
				p.cases = append(p.cases, st.on(d))
			}
			plans = append(plans, p)
		}
	}
	return plans
}

// inRanges returns the end of the target's CREATE TABLE, and then the statements that share
// so many values of a column, from 0 on, evenly among so many partitions.
func inRanges(column string, values, partitions int) string {
	var text strings.Builder
	fmt.Fprintf(&text, " PARTITION BY RANGE (%s)", column)
	width := (values + partitions - 1) / partitions
	for i := range partitions {
		fmt.Fprintf(&text, "; CREATE TABLE target_%d PARTITION OF target FOR VALUES FROM (%d) TO (%d)", i, i*width, (i+1)*width)
	}
	return text.String()
}
