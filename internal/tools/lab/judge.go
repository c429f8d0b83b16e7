package lab

import (
	"cmp"
	"maps"
	"path/filepath"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// judge turns a trial's measurements into a case's results.
func (b *bench) judge(c benchCase, outcome trial.Outcome) report.Case {
	contenders := len(b.Runners) - len(b.twinOf)
	out := report.Case{
		Name: c.name, About: c.about, SQL: b.excerpt(c.sql), Transactions: c.transactions,
		Rows: cmp.Or(int64(c.rows), outcome.Measurements[0].Last.Rows), Check: report.SameRows,
		Results: b.results(c, outcome.Measurements[:contenders]),
	}
	switch {
	case outcome.Rows == 0:
		out.Check = report.Unchecked
	case outcome.Unrepeatable:
		out.Check = report.SameCount
	}
	for i, twin := range b.results(c, outcome.Measurements[contenders:]) {
		out.Results[b.twinOf[i]].Server = &twin
	}
	for _, pair := range b.plan.duels {
		if d, ok := duel(out, pair); ok {
			out.Duels = append(out.Duels, d)
		}
	}
	return out
}

// results compares each measurement with the first.
func (b *bench) results(c benchCase, measurements []trial.Measurement) (all []report.Result) {
	for _, m := range measurements {
		r := report.Result{
			Name: m.Name, Wall: stats.Summarize(m.Wall), CPU: stats.Summarize(m.CPU), ByCPU: b.ByCPU, Comparison: stats.Itself,
			Counters: maps.Collect(m.Last.Counters.All()), Hardware: map[string]int64{}, Theirs: b.plan.said.figures(c.name, m.Name),
		}
		if all != nil {
			r.Comparison = stats.Compare(all[0].Judged(), r.Judged())
		}
		r.Counters["flushes"] = m.Last.Counters.Flushes()
		maps.DeleteFunc(r.Counters, func(_ string, n int64) bool { return n == 0 })
		for name, rounds := range m.Events {
			r.Hardware[name] = int64(stats.Summarize(rounds).Median)
		}
		all = append(all, r)
	}
	return all
}

// duel compares two contenders on one case, if both ran it.
func duel(c report.Case, pair [2]string) (report.Duel, bool) {
	one, other := c.Result(pair[0]), c.Result(pair[1])
	if one == nil || other == nil {
		return report.Duel{}, false
	}
	return report.Duel{Name: one.Name, Against: other.Name, Comparison: stats.Compare(other.Judged(), one.Judged())}, true
}

// excerpt keeps scratch paths, and data that may be all of a dump, out of the report.
func (b *bench) excerpt(sql string) string {
	const most = 2000
	sql = strings.ReplaceAll(strings.TrimSpace(sql), b.caseDir()+string(filepath.Separator), "")
	if len(sql) > most {
		return strings.ToValidUTF8(sql[:most], "") + " ..."
	}
	return sql
}
