package lab

import (
	_ "embed" // for the cases of constraints
	"fmt"
	"slices"
	"strconv"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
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

// The cases of the experiment on indexes that its findings speak of.
const threeIndexes, builtAfter = "three-indexes", "built-after"

// keyedTables returns one table with an ascending key, with a random key, and
// with three indexes.
func (s *session) keyedTables() []data {
	keyed := func(name, about, indexes string) data {
		d := s.data(workload.Events(), workload.CSV).named(name)
		d.about, d.target = about, indexes
		return d
	}
	const ascending = "; ALTER TABLE target ADD PRIMARY KEY (id)"
	return []data{
		keyed("ascending-key", "a primary key on an ascending int4", ascending),
		keyed("random-key", "a primary key on a random uuid", "; ALTER TABLE target ADD PRIMARY KEY (token)"),
		keyed(threeIndexes, "the ascending key; indexes on the uuid and on 50 values", ascending+"; CREATE INDEX ON target (token); CREATE INDEX ON target (kind)"),
	}
}

func indexes(s *session) []plan {
	plain, keyed := s.data(workload.Events(), workload.CSV).named("no-index"), s.keyedTables()
	p := insertPlan(s, append([]data{plain}, keyed...)...)
	after := insertSelect.on(plain.named(builtAfter))
	after.about, after.sql = "the same three, built after the load", after.sql+keyed[len(keyed)-1].target
	after.work.Load = rig.SQL(after.sql)
	p.cases = append(p.cases, after)

	// The proposal batches the table's rows only. leaf is what an API for indexes would add.
	p.contenders, p.duels = s.designs("leaf"), [][2]string{{"formed+leaf", "formed"}}
	p.explain = []string{"WAL records", "WAL bytes", "index entries", "index descents", "index WAL records", "index WAL bytes"}
	p.answer, p.findings = worthUnderRules(p.duels), worthOfBuildingAfter
	return []plan{p}
}

//go:embed constraints.sql
var constraintCases string

func constraints(s *session) []plan {
	duels := [][2]string{{"formed+on_read", "formed"}, {"formed+keys", "formed"}}
	return []plan{{
		contenders: s.designs("on_read", "keys"), cases: s.casesIn(constraintCases, 500_000), duels: duels, answer: worthUnderRules(duels),
		explain: []string{"WAL records", "WAL bytes", "buffer pins", "flushes", "flushes on read"},
	}}
}

// worthUnderRules says what multi-insert gains in each case, and where the first
// of each duel is known to differ from the second.
func worthUnderRules(duels [][2]string) answer {
	return func(e report.Experiment) string {
		plain := recordOf(e, [2]string{duels[0][1], e.Baseline()})
		text := fmt.Sprintf("With the buffer of %s, multi-insert is worth %s", plain.name, report.List(plain.gains("on", true)))
		for _, duel := range duels {
			if list := recordOf(e, duel).gains("on", false); list != nil {
				text += fmt.Sprintf("; against that, %s runs at %s", duel[0], report.List(list))
			}
		}
		return text
	}
}

// worthOfBuildingAfter compares two cases, whose rounds are not paired.
func worthOfBuildingAfter(e report.Experiment) []string {
	during := slices.IndexFunc(e.Cases, func(c report.Case) bool { return c.Name == threeIndexes })
	after := slices.IndexFunc(e.Cases, func(c report.Case) bool { return c.Name == builtAfter })
	if during < 0 || after < 0 {
		return nil
	}
	var ratios []string
	for i, r := range e.Cases[during].Results {
		ratios = append(ratios, report.Ratio(r.Judged().Median/e.Cases[after].Results[i].Judged().Median)+" under "+r.Name)
	}
	return []string{"Building the three indexes after the load, instead of during it, is a speed-up of " + report.List(ratios) + ", by the median times."}
}
