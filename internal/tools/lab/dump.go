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
			explained, err := db.Session().Exec(ctx, "SET tamsim.design = "+batched+"; EXPLAIN "+c.Insert)
			obstacle := "" // the rule by which the models give up batching
			for _, line := range explained.Rows {
				_, rule, _ := strings.Cut(line[0], "single insert, because ")
				obstacle += rule
			}
			plans = []plan{dumpPlan(s, c, obstacle)}
			return err
		})
		return plans, err
	}}
}

func dumpPlan(s *session, c *dump.Copy, obstacle string) plan {
	p := plan{
		question: fmt.Sprintf("What would multi-insert buy on %s?", c.Name), contenders: s.designs(),
		explain: []string{"WAL records", "WAL bytes", "buffer pins", "flushes", "index entries", "index WAL bytes"},
		facts:   c.Changes, findings: breakdown,
	}
	if obstacle != "" {
		p.contenders = s.designs("on_read")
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
	add(bare, fmt.Sprintf("the %d columns of %s, with NOT NULLs and checks", c.Columns, c.Name), c.Bare...)
	add(withIndexes, fmt.Sprintf("and indexes: %d", len(c.Indexes)), c.Indexes...)
	add(withRules, fmt.Sprintf("and foreign keys: %d, triggers: %d", len(c.Keys), len(c.Triggers)), slices.Concat(c.Keys, c.Triggers)...)
	p.answer = worthOnDump(obstacle, len(p.cases))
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

// batcher returns the result that shows what multi-insert gains on a case: that of
// onRead where the usual rule gives up.
func batcher(c report.Case) *report.Result {
	if r := c.Result(onRead); r != nil && c.Result(batched).Counters["flushes"] == 0 {
		return r
	}
	return c.Result(batched)
}

// gain puts into words what multi-insert gains on a case, in time and in WAL.
func gain(c report.Case) string {
	r, single := batcher(c), c.Results[0]
	words := "runs at " + report.Ratio(r.Ratio) + " the speed of single inserts" + doubt(r.Verdict)
	if r.Name == onRead {
		words = "under tamsim.batch_when = on_read " + words
	}
	if r.Server != nil {
		words += ", in the real server at " + report.Ratio(r.Server.Ratio) + doubt(r.Server.Verdict) + ","
	}
	if single.Counters["WAL records"] < c.Rows { // the table is unlogged
		return words + " and has no WAL to save"
	}
	saved := 1 - float64(r.Counters["WAL bytes"])/float64(single.Counters["WAL bytes"])
	return words + " and writes " + report.Percent(max(saved, 0)) + " less WAL"
}

// worthOnDump answers for the last case, and if all have run, says what takes the rest of the time.
func worthOnDump(obstacle string, cases int) answer {
	return func(e report.Experiment) string {
		whole := e.Cases[len(e.Cases)-1]
		text := "Multi-insert " + gain(whole)
		if batcher(whole).Name == onRead {
			text = "Nothing, under the usual rule, because " + obstacle + "; multi-insert " + gain(whole)
		}
		var shares []string
		for i, c := range e.Cases[1:] {
			added := batcher(c).Judged().Median - batcher(e.Cases[i]).Judged().Median
			share := report.Percent(min(max(added/batcher(whole).Judged().Median, 0), 1))
			shares = append(shares, share+" to the "+strings.Replace(c.Name, "+", " and ", 1))
		}
		switch {
		case len(e.Cases) < cases:
			return text + ", on the case " + whole.Name
		case shares == nil:
			return text + "; the rest of the time goes to reading, checking and writing the rows"
		}
		return text + "; of its time, " + strings.Replace(report.List(shares), "% to", "% goes to", 1) + ", which it does not batch"
	}
}

// breakdown gives the gain on each case.
func breakdown(e report.Experiment) (findings []string) {
	places := map[string]string{bare: "On the bare table", withIndexes: "With its indexes", withRules: "With its keys and triggers too"}
	for _, c := range e.Cases {
		findings = append(findings, places[c.Name]+", multi-insert "+gain(c)+".")
		if c.Name == withRules {
			findings = append(findings, "Foreign keys and triggers cost the server several times what they cost tamsim, so there they leave less of the gain.")
		}
	}
	return findings
}
