package lab

import (
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// statements runs each statement that fills new storage at each wal_level. Under
// minimal none of them logs its rows, so what batching still gains there is not the log.
func statements(s *session) (plans []plan) {
	const anew = "BEGIN;\nTRUNCATE target;\n%s;\nCOMMIT;"
	d := s.data(workload.Narrow().Scaled(1.0/3), workload.CSV)
	create := d.create(rig.Target)
	for _, st := range []struct{ part, name, before, load string }{
		{"create-as", "CREATE TABLE AS", "", "CREATE TABLE target AS SELECT * FROM source"},
		{"refresh", "REFRESH", "CREATE MATERIALIZED VIEW target AS SELECT * FROM source WITH NO DATA", "REFRESH MATERIALIZED VIEW target"},
		{"rewrite", "a rewrite", "CREATE TABLE target USING lsm AS SELECT * FROM source", "ALTER TABLE target SET ACCESS METHOD heap"},
		{"insert", "INSERT ... SELECT", create, fmt.Sprintf(anew, "INSERT INTO target SELECT * FROM source")},
		{"copy", "COPY", create, fmt.Sprintf(anew, d.copyInto(rig.Target))},
	} {
		p := plan{
			part: st.part, question: "What does batching gain in " + st.name + ", and how much of that is the log?",
			contenders: s.designs(), explain: []string{"WAL records", "WAL bytes", "buffer pins", "page locks", "pages written"},
			answer: shareOfTheLog("formed"),
		}
		switch st.part {
		case "insert": // the others have a bulk state as it is
			bulk := contender{name: "pg18+bulk", about: "pg18, keeping its page pinned as COPY does", settings: set("design", "pg18", "bulk_state", "on")}
			p.contenders = slices.Insert(p.contenders, 1, bulk)
		case "copy": // which pg18 batches already
			single := contender{name: "single", about: "pg18, with COPY inserting a row at a time", settings: set("design", "pg18", "copy_method", "single")}
			p.contenders, p.answer = slices.Insert(p.contenders, 0, single), shareOfTheLog("pg18")
		}
		for _, level := range []string{"replica", "minimal", "logical"} {
			c := insertSelect.on(d, setting{Name: "wal_level", Value: level})
			c.name, c.about, c.sql = level, d.about+", wal_level = "+level, st.load
			c.work.Before, c.work.Load = rig.Psql(st.before), rig.Psql(st.load)
			p.cases = append(p.cases, c)
		}
		plans = append(plans, p)
	}
	return plans
}

// shareOfTheLog gives a contender's speed-up at each level, and compares the time that
// it saves with the log and without. The rounds of two levels are not paired.
func shareOfTheLog(name string) answer {
	return func(e report.Experiment) string {
		r, saved := recordOf(e, [2]string{name, e.Baseline()}), map[string]float64{}
		var gains []string
		for i, c := range e.Cases {
			gains = append(gains, report.Ratio(r.ratios[i])+" under "+c.Name+doubt(r.points[i].Verdict))
			saved[c.Name] = c.Result(r.against).Judged().Median - c.Result(name).Judged().Median
		}
		text := fmt.Sprintf("Against %s, %s runs at %s", r.against, name, report.List(gains))
		if with, without := saved["replica"], saved["minimal"]; with > without && without > 0 {
			text += fmt.Sprintf("; it saves %s with the log and %s without, so about %s of its gain is the log",
				report.Seconds(with), report.Seconds(without), report.Percent(1-without/with))
		}
		return text
	}
}
