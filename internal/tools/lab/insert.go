package lab

import (
	"strconv"

	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

var (
	insertCounters = []string{"WAL records", "WAL bytes", "buffer pins", "flushes", "tuples formed", "columns deformed", "bytes copied"}
	seriesCounters = []string{"WAL records", "WAL bytes", "buffer pins", "page locks", "flushes", "bytes copied"}
)

// tables returns narrow, mixed and wide, under their own names.
func (s *session) tables() (all []data) {
	for _, w := range []workload.Workload{workload.Narrow(), workload.Mixed(), workload.Wide()} {
		all = append(all, s.data(w, workload.CSV).named(w.Name))
	}
	return all
}

func multiInsert(s *session) []plan {
	p := insertPlan(s, s.tables()...)
	p.cases = append(p.cases, series{rows: s.scaled(workload.Narrow().Rows), statements: 1}.named("series"))
	p.answer = yesOrNo
	return []plan{p}
}

func insertPlan(s *session, tables ...data) plan {
	p := plan{contenders: s.designs(), explain: insertCounters}
	for _, d := range tables {
		p.cases = append(p.cases, insertSelect.on(d))
	}
	return p
}

// copyVsInsert runs each design twice: with COPY, and then with INSERT ... SELECT.
func copyVsInsert(s *session) []plan {
	duels := [][2]string{{"insert/pg18", "copy/pg18"}, {"insert/v25", "copy/v25"}, {"insert/tuned", "copy/tuned"}}
	p := plan{onSweep: multiply, explain: insertCounters, duels: duels, answer: spans(duels...)}
	for i, way := range [][2]string{{"copy/", "COPY from a CSV file, under "}, {"insert/", "INSERT ... SELECT from a table, under "}} {
		for _, c := range s.copyDesigns() {
			p.contenders = append(p.contenders, contender{name: way[0] + c.name, about: way[1] + c.name, settings: c.settings, copies: i == 0})
		}
	}
	for _, d := range s.tables() {
		c, copying := insertSelect.on(d), copyIn.on(d)
		c.byCopy, c.sql = copying.work, copying.sql+";\n"+c.sql
		p.cases = append(p.cases, c)
	}
	return []plan{p}
}

func accessMethods(s *session) []plan {
	p := plan{explain: []string{"WAL records", "WAL bytes", "buffer pins", "flushes", "lsm writes", "lsm bytes"}}
	for _, am := range s.AMs {
		for _, way := range [][2]string{{"single", "a row at a time"}, {"multi", "in batches, if it can"}} {
			p.contenders = append(p.contenders, contender{
				name: am + "/" + way[0], about: "USING " + am + ", " + way[1],
				settings: append(set("insert_method", way[0]), setting{Name: "default_table_access_method", Value: am}),
			})
		}
		p.duels = append(p.duels, [2]string{am + "/multi", am + "/single"})
	}
	p.answer = spans(p.duels...)
	for _, w := range []workload.Workload{workload.Narrow(), workload.Mixed()} {
		// A quarter of the rows, because single inserts into a tree are slow.
		plain := s.data(w.Scaled(0.25), workload.CSV).named(w.Name)
		w.Keyed, w.About = true, w.About+", with a primary key"
		p.cases = append(p.cases, insertSelect.on(plain), insertSelect.on(s.data(w.Scaled(0.25), workload.CSV).named(w.Name+"+key")))
	}
	return []plan{p}
}

func concurrent(s *session) []plan {
	p := plan{axis: "rows a statement", contenders: s.designs(), explain: seriesCounters, answer: rates}
	for _, rows := range []int{1, 10, 100, 1000, 10_000} {
		// A commit costs about as much as some hundreds of rows.
		load := series{rows: rows, statements: s.scaled(500_000 / (rows + 500)), sessions: 10}
		p.cases = append(p.cases, load.named(strconv.Itoa(rows)))
	}
	return []plan{p}
}
