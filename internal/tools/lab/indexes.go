package lab

import (
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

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
	leaf := contender{name: "formed+leaf", about: "formed, with multi-insert for the indexes too", settings: set("design", "formed", "index_insert", "leaf")}
	p.contenders = slices.Insert(p.contenders, slices.IndexFunc(p.contenders, func(c contender) bool { return c.name == "tuned" }), leaf)
	p.duels = [][2]string{{leaf.name, "formed"}}
	p.explain = []string{"WAL records", "WAL bytes", "index entries", "index descents", "index WAL records", "index WAL bytes"}
	p.answer, p.findings = worthWithIndexes(p.duels[0]), worthOfBuildingAfter
	return []plan{p}
}

// worthWithIndexes says what multi-insert gains in each case, and the most that
// the first of a duel adds to the second.
func worthWithIndexes(duel [2]string) answer {
	return func(e report.Experiment) string {
		plain, added := recordOf(e, [2]string{duel[1], e.Baseline()}), recordOf(e, duel)
		var gains []string
		for i := range plain.points {
			gains = append(gains, plain.gainOn(i))
		}
		return fmt.Sprintf("With the buffer of %s, multi-insert is worth %s; an index API adds at most %s",
			plain.name, report.List(gains), added.gainOn(slices.Index(added.ratios, slices.Max(added.ratios))))
	}
}

func (r record) gainOn(i int) string {
	return report.Ratio(r.ratios[i]) + " on " + r.points[i].Label + doubt(r.points[i].Verdict)
}

// worthOfBuildingAfter compares two cases, whose rounds are not paired.
func worthOfBuildingAfter(e report.Experiment) []string {
	find := func(name string) int {
		return slices.IndexFunc(e.Cases, func(c report.Case) bool { return c.Name == name })
	}
	during, after := find(threeIndexes), find(builtAfter)
	if during < 0 || after < 0 {
		return nil
	}
	var ratios []string
	for i, r := range e.Cases[during].Results {
		ratios = append(ratios, report.Ratio(r.Judged().Median/e.Cases[after].Results[i].Judged().Median)+" under "+r.Name)
	}
	return []string{"Building the three indexes after the load, instead of during it, is a speed-up of " + report.List(ratios) + ", by the median times."}
}
