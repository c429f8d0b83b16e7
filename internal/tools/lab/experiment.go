package lab

import (
	"context"
	_ "embed" // for the notes
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// Experiment is a question that [Run] can answer.
type Experiment struct {
	Name     string
	Question string
	plans    func(context.Context, *session) ([]plan, error)
	only     []string // its cases, if not all
	outside  bool     // it is the user's, so notes.json has nothing on it, whatever its name
}

// Builtin returns tamsim's own experiments.
func Builtin() []Experiment {
	return []Experiment{
		simple("multi-insert", "Does batching speed up INSERT ... SELECT, and in which kind of buffer?", multiInsert),
		simple("copy-from", "Does SIMD speed up COPY FROM, and what do special characters cost it?", copyFiles(copyIn)),
		simple("copy-to", "Does SIMD speed up COPY TO, and what do special characters cost it?", copyFiles(copyOut)),
		simple("copy-vs-insert", "With multi-insert, does INSERT ... SELECT catch up with COPY?", copyVsInsert),
		simple("checksum", "What does the page checksum cost, with SIMD and without?", checksums),
		simple("access-methods", "Does multi-insert help an LSM tree as it helps the heap?", accessMethods),
		simple("indexes", "What is multi-insert worth on a table with indexes, and what would an index API add?", indexes),
		simple("constraints", "What is multi-insert worth with a foreign key, a trigger, a volatile default or RETURNING?", constraints),
		simple("statements", "What does batching gain in each statement that fills a table, and how much of that is the log?", statements),
		simple("concurrent", "How many transactions a second do 10 sessions commit to one table?", concurrent),
		simple("everyday", "How fast is each design on order lines, long texts, keys and small statements?", everyday),
		simple("sweep-columns", "At how many integer columns does a buffer stop paying for itself?", sweepColumns(workload.Ints)),
		simple("sweep-texts", "At how many text columns does a buffer stop paying for itself?", sweepColumns(workload.Texts)),
		simple("sweep-batch", "How many rows must a batch hold?", sweepBatch),
		simple("sweep-statement", "How many rows must a statement insert before batching pays?", sweepStatement),
		simple("sweep-partitions", "At how many partitions does batching stop paying, and who should decide when to flush?", sweepPartitions),
		simple("sweep-specials", "At what share of special characters does SIMD stop paying?", sweepSpecials),
	}
}

// Starters returns a first look: multi-insert, and copy-from on its best, worst
// and most ordinary cases.
func Starters() []Experiment {
	starters := Builtin()[:2]
	starters[1].only = []string{"long-clean/text", "long-special/csv", "mixed/csv"}
	return starters
}

func simple(name, question string, plans func(*session) []plan) Experiment {
	return Experiment{Name: name, Question: question, plans: func(_ context.Context, s *session) ([]plan, error) { return plans(s), nil }}
}

// plan is one table of results to be: some contenders on some cases. Most
// experiments have one.
type plan struct {
	part       string // tells an experiment's plans apart
	question   string // if it is not the experiment's
	axis       string // what the cases vary, if they are the steps of a sweep
	contenders []contender
	onSweep    onSweep
	cases      []benchCase
	explain    []string                         // counters
	duels      [][2]string                      // contenders to compare with each other, besides the baseline
	answer     answer                           // if it is not the usual one
	findings   func(report.Experiment) []string // may be nil
	facts      []string                         // about its cases, whichever engine runs them
	remarks    []remark
	said       notes // in notes.json
}

// remark is a sentence about some cases or contenders, whose names stand in its middle.
type remark struct {
	start, end string
	names      []string
}

// remark adds a name to the sentence that starts and ends so.
func (p *plan) remark(start, name, end string) {
	i := slices.IndexFunc(p.remarks, func(r remark) bool { return r.start == start && r.end == end })
	if i < 0 {
		i, p.remarks = len(p.remarks), append(p.remarks, remark{start: start, end: end})
	}
	p.remarks[i].names = appendNew(p.remarks[i].names, name)
}

// onSweep is what --sweep does to a plan's contenders.
type onSweep int

const (
	replace  onSweep = iota // they are only settings, and the values take their place
	multiply                // they are more than that, and each runs with each value
	ignore                  // they read no settings
)

// adapt applies --sweep, --against, --postgres and --only, and tells contenders of one name apart.
func (p *plan) adapt(s *session) {
	if s.swept != nil && p.onSweep != ignore {
		if p.onSweep == replace {
			p.contenders = slices.Clone(s.swept)
		} else {
			p.contenders = product(p.contenders, s.swept)
		}
		p.duels, p.findings, p.answer, p.said = nil, nil, fastest, notes{Caveats: p.said.Caveats}
		p.question = "Which value of " + report.List(s.sweptNames) + " is fastest here?"
	}
	seen := map[string]int{}
	for i, c := range p.contenders {
		seen[c.name]++
		if seen[c.name] > 1 {
			p.contenders[i].name = fmt.Sprintf("%s(%d)", c.name, seen[c.name])
		}
	}
	switch {
	case s.Against != "":
		p.betweenBuilds(s)
	case s.rivals != nil:
		p.betweenServers(s)
	default:
		p.cases = slices.DeleteFunc(p.cases, func(c benchCase) bool {
			return !s.wants(func(only string) bool { return p.selects(only, c) })
		})
	}
}

// product returns each contender with each value's settings added.
func product(contenders, values []contender) (all []contender) {
	for _, c := range contenders {
		for _, v := range values {
			both := c
			both.name, both.about, both.settings = c.name+","+v.name, c.about+"; "+v.about, slices.Concat(c.settings, v.settings)
			all = append(all, both)
		}
	}
	return all
}

// selects reports whether a value of --only asks for a case. A sweep's steps
// are numbers, and 1 does not ask for 100.
func (p *plan) selects(only string, c benchCase) bool {
	if p.axis != "" {
		return c.name == only || strings.Contains(p.part, only)
	}
	return strings.Contains(p.part+"/"+c.name, only)
}

//go:embed notes.json
var notesFile []byte

// notes is what a report says beside an experiment's figures.
type notes struct {
	Caveats []string // on ours; docs/results.md has the same
	Like    string   // an experiment whose caveats hold here too
	// The rest was measured on PostgreSQL, on other machines. It is shown beside
	// our results, and never used to compute them.
	Theirs []string
	Saved  []struct {
		Patch, Machine string
		Percent        map[string]float64 // of the time, by case
	}
}

// notesOn returns the notes on one part of an experiment, or else those on the whole.
func notesOn(experiment, part string) notes {
	var all map[string]notes
	_ = json.Unmarshal(notesFile, &all) // a test reads it strictly
	n, found := all[experiment+"/"+part]
	if !found {
		n = all[experiment]
	}
	n.Caveats = slices.Concat(n.Caveats, all[n.Like].Caveats)
	return n
}

// figures returns the speed-ups that were published for a contender on a case.
func (n notes) figures(benchCase, contender string) (all []report.Figure) {
	for _, row := range n.Saved {
		if saved, found := row.Percent[benchCase]; found && row.Patch == contender {
			all = append(all, report.Figure{Source: row.Machine, Speedup: 100 / (100 - saved)})
		}
	}
	return all
}
