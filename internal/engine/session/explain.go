package session

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func explainDesc(n *sql.Explain) *slot.Desc {
	if n.JSON {
		return slot.NewDesc(slot.Column{Name: "QUERY PLAN", Type: slot.JSON})
	}
	return exec.TextDesc("QUERY PLAN")
}

func (st *statement) planExplain(n *sql.Explain) (exec.Plan, error) {
	client, muted := st.Client, *st.Client
	muted.Columns = func([]slot.Column) error { return nil }
	muted.Row = func([][]byte) error { return nil }
	muted.CopyOut = func(bool, int) (io.Writer, error) { return io.Discard, nil }
	st.Client = &muted

	inner, err := st.plan(n.Statement)
	return exec.Plan{Writes: inner.Writes && n.Analyze, Run: func() (string, error) {
		rows, err := st.explain(n, inner)
		if err != nil {
			return "", err
		}
		st.Client = client
		return "EXPLAIN", st.sendText(explainDesc(n), rows...)
	}}, err
}

// explain returns EXPLAIN's rows. ANALYZE counts up to the commit, but without it. In
// JSON there is one row, which is an array of one object, as in PostgreSQL.
func (st *statement) explain(n *sql.Explain, p exec.Plan) (rows [][]string, err error) {
	report := struct {
		Plan     planNode
		Counters map[string]int64 `json:",omitempty"`
		Time     *float64         `json:"Execution Time,omitempty"`
	}{Counters: map[string]int64{}}
	plan, results := []string{"Nothing to do"}, []string(nil)
	if n.Analyze {
		began := time.Now()
		_, err := p.Run()
		if err := errors.Join(err, st.EndCommand()); err != nil {
			return nil, err
		}
		milliseconds := float64(time.Since(began).Microseconds()) / 1000
		results = append(results, "Counters:")
		for name, count := range st.Counters.All() {
			if count != 0 || name == "rows" {
				report.Counters[name], results = count, append(results, fmt.Sprintf("  %s: %d", name, count))
			}
		}
		if !n.NoTiming {
			report.Time, results = &milliseconds, append(results, fmt.Sprintf("Execution Time: %.3f ms", milliseconds))
		}
	}
	if p.Explain != nil {
		plan = p.Explain()
	}
	if n.JSON {
		report.Plan = planTree(plan)
		text, err := json.MarshalIndent([]any{report}, "", "  ")
		return [][]string{{string(text)}}, err
	}
	for _, line := range append(plan, results...) {
		rows = append(rows, []string{line})
	}
	return rows, nil
}

// planNode is a node of EXPLAIN (FORMAT JSON). Beside Node Type, Description and
// Plans, it has a string for each "Key: value" line of the text.
type planNode map[string]any

// target matches what follows a node's type, as in "Seq Scan on t".
var target = regexp.MustCompile(`(?s) (on|into|from|to|using) .*`)

// planTree reads the lines of a plan back as a tree, so that the two formats
// cannot disagree. A node's one source follows an arrow, and is indented as far.
func planTree(lines []string) planNode {
	const arrow = "  ->  "
	node := planNode{"Node Type": target.ReplaceAllString(lines[0], ""), "Description": lines[0]}
	for i, line := range lines[1:] {
		if strings.HasPrefix(line, arrow) {
			var source []string
			for _, indented := range lines[1+i:] {
				source = append(source, indented[len(arrow):])
			}
			node["Plans"] = []planNode{planTree(source)}
			break
		}
		key, value, _ := strings.Cut(strings.TrimLeft(line, " "), ": ")
		if earlier, ok := node[key].(string); ok {
			value = earlier + "; " + value
		}
		node[key] = value
	}
	return node
}
