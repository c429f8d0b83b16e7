package lab

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// index is a B-tree on one column of the target.
type index struct {
	column  string
	primary bool
}

// createAll returns the statements that create some indexes, each after a semicolon.
func createAll(indexes []index) string {
	var text strings.Builder
	for _, x := range indexes {
		if x.primary {
			fmt.Fprintf(&text, "; ALTER TABLE %s ADD PRIMARY KEY (%s)", rig.Target, x.column)
		} else {
			fmt.Fprintf(&text, "; CREATE INDEX ON %s (%s)", rig.Target, x.column)
		}
	}
	return text.String()
}

// The cases of the experiment on indexes that its findings speak of.
const threeIndexes, builtAfter = "three-indexes", "built-after"

// keyedTables returns one table with an ascending key, with a random key, and
// with three indexes.
func (s *session) keyedTables() []data {
	keyed := func(name, about string, indexes ...index) data {
		d := s.data(workload.Events(), workload.CSV).named(name)
		d.about, d.indexes = about, indexes
		return d
	}
	return []data{
		keyed("ascending-key", "a primary key on an ascending int4", index{"id", true}),
		keyed("random-key", "a primary key on a random uuid", index{"token", true}),
		keyed(threeIndexes, "the ascending key; indexes on the uuid and on 50 values", index{"id", true}, index{"token", false}, index{"kind", false}),
	}
}

func indexes(s *session) []plan {
	tables := slices.Insert(s.keyedTables(), 0, s.data(workload.Events(), workload.CSV).named("no-index"))
	after := tables[len(tables)-1].named(builtAfter)
	after.about, after.indexLater = "the same three, built after the load", true

	// The proposal batches the table's rows only. leaf is what an API for indexes would add.
	leaf := contender{name: "formed+leaf", about: "formed, with multi-insert for the indexes too", settings: set("design", "formed", "index_insert", "leaf")}
	p := insertPlan(s, append(tables, after)...)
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
		for i, c := range plain.results {
			gains = append(gains, report.Ratio(c.Ratio)+" on "+plain.cases[i])
		}
		best := slices.Index(added.ratios(), slices.Max(added.ratios()))
		return fmt.Sprintf("With the buffer of %s, multi-insert is worth %s; an index API adds most on %s, a further %s",
			plain.name, report.List(gains), added.cases[best], report.Ratio(added.results[best].Ratio))
	}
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
		ratios = append(ratios, report.Ratio(r.Wall.Median/e.Cases[after].Results[i].Wall.Median)+" under "+r.Name)
	}
	return []string{"Building the three indexes after the load, instead of during it, is a speed-up of " + report.List(ratios) + ", by the median times."}
}
