package lab

import (
	_ "embed" // for the cases
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

//go:embed statements.sql
var statementCases string

// statements runs each statement that fills new storage at each wal_level. Under
// minimal none of them logs its rows, so what batching still gains there is not the log.
func statements(s *session) (plans []plan) {
	d := s.data(workload.Narrow().Scaled(1.0/3), workload.CSV)
	for _, st := range s.casesIn(strings.ReplaceAll(statementCases, ":file ", sql.QuoteLiteral(d.path)+" "), 0) {
		p := plan{
			part: st.name, question: "What does batching gain in " + st.about + ", and how much of that is the log?",
			contenders: s.designs(), answer: shareOfTheLog("formed"),
			explain: []string{"WAL records", "WAL bytes", "buffer pins", "page locks", "pages written"},
		}
		if len(s.swept) > 0 { // perhaps of ring_size
			p.explain = append(p.explain, "WAL flushes for the ring")
		}
		switch st.name {
		case "insert": // the others have a bulk state as it is
			p.contenders = slices.Insert(p.contenders, 1, listed("bulk")...)
		case "copy": // which every design batches
			p.contenders, p.answer = with(append(listed("copy single"), p.contenders...), listed("copy pg18")[0]), shareOfTheLog("pg18")
		}
		for _, level := range []string{"replica", "minimal", "logical"} {
			// Below the threshold, the commit would log a small load after all, as pages.
			c := insertSelect.on(d.named(level), setting{Name: "wal_level", Value: level}, setting{Name: "wal_skip_threshold", Value: "0"})
			c.sql, c.work.Before, c.work.Load = st.sql, st.work.Before, st.work.Load
			p.cases = append(p.cases, c)
		}
		plans = append(plans, p)
	}
	return plans
}

// shareOfTheLog gives a contender's speed-up at each level, and compares the time that
// it saves with the log and without, if it wins both. Each saving follows from the
// speed-up beside it, but the rounds of two levels are not paired.
func shareOfTheLog(name string) answer {
	return func(e report.Experiment) string {
		r, saved := recordOf(e, [2]string{name, e.Baseline()}), map[string]float64{}
		for _, c := range e.Cases {
			if d, ok := duel(c, [2]string{name, r.against}); ok && d.Verdict == stats.Faster {
				saved[c.Name] = c.Result(r.against).Judged().Median * (1 - 1/d.Ratio)
			}
		}
		text := fmt.Sprintf("Against %s, %s runs at %s", r.against, name, report.List(r.gains("under", true)))
		if with, without := saved["replica"], saved["minimal"]; with > without && without > 0 {
			text += fmt.Sprintf("; it saves %s with the log and %s without, so about %s of its gain is the log",
				report.Seconds(with), report.Seconds(without), report.Percent(1-without/with))
		}
		return text
	}
}
