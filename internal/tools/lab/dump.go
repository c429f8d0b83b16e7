package lab

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/dump"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// Dump is a table in the user's plain pg_dump. Without a name, it is the one with the most rows.
type Dump struct{ Path, Table string }

// The cases of a dump. Each adds to the one before, and is left out if it adds nothing.
const bare, withIndexes, withRules = "bare", "indexes", "keys+triggers"

// batched is the design by which a dump's answer judges multi-insert, and onRead
// the same under a rule that never gives up.
const batched, onRead = "formed", "formed+on_read"

// Experiment returns the comparison of the designs on INSERT…SELECT of the table's rows.
func (d Dump) Experiment() Experiment {
	return Experiment{Name: "dump", plans: func(ctx context.Context, s *session) (plans []plan, err error) {
		s.Progress("reading " + d.Path)
		err = s.withScratchDB(func(db *tamsim.DB) error {
			c, err := dump.Extract(ctx, d.Path, d.Table, s.dir, db)
			if err != nil {
				return fmt.Errorf("%s: %w", d.Path, err)
			}
			obstacle, err := obstacleTo(ctx, db, c.Insert)
			plans = []plan{dumpPlan(s, c, obstacle)}
			return err
		})
		return plans, err
	}}
}

// obstacleTo returns the rule by which the models do not batch a statement, or "".
func obstacleTo(ctx context.Context, db *tamsim.DB, insert string) (string, error) {
	session := db.Session()
	defer session.Close()
	result, err := session.Exec(ctx, "SET tamsim.design = "+batched+"; EXPLAIN "+insert)
	for _, row := range result.Rows {
		if _, rule, found := strings.Cut(row[0], "single insert, because "); found {
			return rule, nil
		}
	}
	return "", err
}

func dumpPlan(s *session, c *dump.Copy, obstacle string) plan {
	p := plan{
		question: fmt.Sprintf("What would multi-insert buy on %s?", c.Name), contenders: s.designs(),
		explain: []string{"WAL records", "WAL bytes", "buffer pins", "flushes", "index entries", "index WAL bytes"},
		answer:  worthOnDump(obstacle), findings: breakdown, facts: c.Changes,
	}
	if obstacle != "" {
		p.contenders = append(p.contenders, contender{
			name: onRead, about: "formed, which never gives up batching", settings: set("design", batched, "batch_when", "on_read"),
		})
	}
	const fewRows = 20_000
	if c.Rows < fewRows {
		p.facts = append(p.facts, "With so few rows, the commit and the CHECKPOINT are much of each time, and hide the gain.")
	}
	var fixture rig.Script
	for _, t := range c.Tables {
		fixture = fixture.Then(rig.SQL(t.Create)).Then(copyFromFile(t.Name, t.File))
	}
	var create []string
	add := func(name, about string, statements ...string) {
		if len(statements) > 0 {
			create = slices.Concat(create, statements)
			p.cases = append(p.cases, benchCase{
				name: name, about: about, sql: c.Insert, rows: c.Rows,
				fixture: fixture.Then(rig.SQL(c.Setup...)), work: rig.Work{Before: rig.SQL(create...), Load: rig.SQL(c.Insert)},
			})
		}
	}
	add(bare, fmt.Sprintf("columns: %d, with their NOT NULLs and checks", c.Columns), c.Bare...)
	add(withIndexes, fmt.Sprintf("and indexes: %d", len(c.Indexes)), c.Indexes...)
	add(withRules, fmt.Sprintf("and foreign keys: %d, triggers: %d", len(c.Keys), len(c.Triggers)), slices.Concat(c.Keys, c.Triggers)...)
	return p
}

// copyFromFile sends the rows as a client, so that no server needs leave to read them.
func copyFromFile(table, path string) rig.Script {
	return func(ctx context.Context, s rig.Session, _ tamsim.Client) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }() // it was only read
		return s.Run(ctx, "COPY "+table+" FROM STDIN", tamsim.Client{CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return file, nil }})
	}
}

// gain puts into words what a contender gains over the baseline, in time and in WAL.
func gain(c report.Case, name string) string {
	r := c.Result(name)
	words := "runs at " + report.Ratio(r.Ratio) + " the speed of single inserts"
	if r.Verdict == stats.TooClose {
		words += ", which is too close to call,"
	}
	if r.Server != nil {
		words += " (in the real server, " + report.Ratio(r.Server.Ratio) + ")"
	}
	saved := 1 - float64(r.Counters["WAL bytes"])/float64(max(c.Results[0].Counters["WAL bytes"], 1))
	if c.Results[0].Counters["WAL records"] < c.Rows { // the table is unlogged
		return words + " and has no WAL to save"
	}
	return words + " and writes " + report.Percent(max(saved, 0)) + " less WAL"
}

// worthOnDump answers for the whole table, and says what takes the rest of the time.
func worthOnDump(obstacle string) answer {
	return func(e report.Experiment) string {
		whole := e.Cases[len(e.Cases)-1]
		name, text := batched, "Multi-insert "
		if obstacle != "" && whole.Name == withRules {
			name, text = onRead, "Nothing, under the usual rule, because "+obstacle+"; under tamsim.batch_when = on_read, multi-insert "
		}
		text += gain(whole, name)
		var shares []string
		for i, c := range e.Cases[1:] {
			added := c.Result(name).Judged().Median - e.Cases[i].Result(name).Judged().Median
			share := report.Percent(min(max(added/whole.Result(name).Judged().Median, 0), 1))
			shares = append(shares, share+" to the "+strings.Replace(c.Name, "+", " and ", 1))
		}
		if shares == nil {
			return text + "; the rest of the time goes to reading, checking and writing the rows"
		}
		return text + "; of its time, " + strings.Replace(report.List(shares), "% to", "% goes to", 1) + ", which it does not batch"
	}
}

// breakdown gives the gain on each case.
func breakdown(e report.Experiment) (findings []string) {
	places := map[string]string{bare: "On the bare table", withIndexes: "With its indexes", withRules: "With its keys and triggers too"}
	for _, c := range e.Cases {
		if c.Result(batched) != nil && places[c.Name] != "" {
			findings = append(findings, fmt.Sprintf("%s, multi-insert (%s) %s.", places[c.Name], batched, gain(c, batched)))
		}
	}
	return findings
}
