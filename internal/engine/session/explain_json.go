package session

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tamsim/tamsim/slot"
)

// planNode is a node of EXPLAIN (FORMAT JSON). Beside Node Type, Description and
// Plans, it has a string for each "Key: value" line of the text.
type planNode map[string]any

// target matches what follows a node's type, as in "Seq Scan on t".
var target = regexp.MustCompile(`(?s) (on|into|from|to|using) .*`)

// planTree reads the lines of a plan back as a tree, so that the two formats
// cannot disagree. A node's source follows an arrow, and is indented.
func planTree(lines []string) planNode {
	const arrow, indent = "  ->  ", "      "
	node := planNode{"Node Type": target.ReplaceAllString(lines[0], ""), "Description": lines[0]}
	var children [][]string
	for _, line := range lines[1:] {
		if child, ok := strings.CutPrefix(line, arrow); ok {
			children = append(children, []string{child})
			continue
		}
		if rest, ok := strings.CutPrefix(line, indent); ok && children != nil {
			children[len(children)-1] = append(children[len(children)-1], rest)
			continue
		}
		key, value, _ := strings.Cut(strings.TrimLeft(line, " "), ": ")
		if earlier, ok := node[key].(string); ok {
			value = earlier + "; " + value
		}
		node[key] = value
	}
	var plans []planNode
	for _, child := range children {
		plans = append(plans, planTree(child))
	}
	if plans != nil {
		node["Plans"] = plans
	}
	return node
}

func explainColumns(isJSON bool) []slot.Column {
	columns := textColumns("QUERY PLAN")
	if isJSON {
		columns[0].Type = slot.JSON
	}
	return columns
}

// sendJSON sends the report as PostgreSQL does: one value, an array of one object.
func (st *statement) sendJSON(r explanation) error {
	report := struct {
		Plan     planNode
		Counters map[string]int64 `json:",omitempty"`
		Time     *float64         `json:"Execution Time,omitempty"`
	}{Plan: planTree(r.plan), Counters: map[string]int64{}, Time: r.milliseconds}
	for _, c := range r.counters {
		report.Counters[c.name] = c.n
	}
	text, err := json.MarshalIndent([]any{report}, "", "  ")
	if err != nil {
		return err
	}
	if err := st.Client.Columns(explainColumns(true)); err != nil {
		return err
	}
	return st.Client.Row([][]byte{text})
}
