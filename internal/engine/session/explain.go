package session

import (
	"fmt"
	"io"
	"time"

	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func (st *statement) planExplain(n *sql.Explain) (exec.Plan, error) {
	client, muted := st.Client, *st.Client
	muted.Columns = func([]slot.Column) error { return nil }
	muted.Row = func([][]byte) error { return nil }
	muted.CopyOut = func(bool, int) (io.Writer, error) { return io.Discard, nil }
	st.Client = &muted

	inner, err := st.plan(n.Statement)
	if err != nil {
		return exec.Plan{}, err
	}
	return exec.Plan{Writes: inner.Writes && n.Analyze, Run: func() (string, error) {
		report := explanation{plan: []string{"Nothing to do"}}
		if n.Analyze {
			if err := st.analyze(inner, !n.NoTiming, &report); err != nil {
				return "", err
			}
		}
		if inner.Explain != nil {
			report.plan = inner.Explain()
		}
		st.Client = client
		if n.JSON {
			return "EXPLAIN", st.sendJSON(report)
		}
		var rows [][]string
		for _, line := range report.lines() {
			rows = append(rows, []string{line})
		}
		return "EXPLAIN", st.sendText([]string{"QUERY PLAN"}, rows)
	}}, nil
}

// explanation is what EXPLAIN says, in either format.
type explanation struct {
	plan         []string
	counters     []namedCount // nil without ANALYZE
	milliseconds *float64     // nil without TIMING
}

type namedCount struct {
	name string
	n    int64
}

// analyze runs a plan and notes its counters, up to but without the commit.
func (st *statement) analyze(p exec.Plan, timing bool, report *explanation) error {
	began := time.Now()
	if _, err := p.Run(); err != nil {
		return err
	}
	if timing {
		report.milliseconds = new(float64(time.Since(began).Microseconds()) / 1000)
	}
	for name, n := range st.Counters.All() {
		if n != 0 || name == "rows" {
			report.counters = append(report.counters, namedCount{name, n})
		}
	}
	return nil
}

func (r explanation) lines() []string {
	lines := r.plan
	if r.counters != nil {
		lines = append(lines, "Counters:")
	}
	for _, c := range r.counters {
		lines = append(lines, fmt.Sprintf("  %s: %d", c.name, c.n))
	}
	if r.milliseconds != nil {
		lines = append(lines, fmt.Sprintf("Execution Time: %.3f ms", *r.milliseconds))
	}
	return lines
}
