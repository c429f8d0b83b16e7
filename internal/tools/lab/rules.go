package lab

import (
	_ "embed" // for the cases of constraints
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
