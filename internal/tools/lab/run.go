package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// Run runs experiments. If it fails or is cancelled after a case has finished,
// it returns the report so far with the error.
func Run(ctx context.Context, cfg Config, experiments ...Experiment) (r *report.Report, err error) {
	s, err := newSession(cfg)
	if err != nil {
		return nil, UsageError{err}
	}
	if err := s.findServers(ctx); err != nil {
		return nil, err
	}
	if err := s.makeDirs(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()

	r, err = s.newReport()
	if err != nil {
		return nil, err
	}
	var names []string // of the cases that --only chose from
	for _, e := range experiments {
		err = s.runExperiment(ctx, e, r, &names)
		if err != nil {
			break
		}
	}
	if len(r.Experiments) == 0 {
		return nil, cmp.Or[error](err, UsageError{fmt.Errorf("--only matches none of the cases: %s", strings.Join(names, ", "))})
	}
	return r, err
}

// newReport returns a report that holds the conditions of the run.
func (s *session) newReport() (r *report.Report, err error) {
	r = &report.Report{Version: report.Version, Build: report.ThisBuild(), Machine: report.ThisMachine(s.dir), Scale: s.Scale, Rounds: s.Rounds}
	if s.Against != "" {
		other, err := report.ReadBuild(s.Against)
		if err != nil {
			return nil, UsageError{fmt.Errorf("--against takes a build of tamsim: %w", err)}
		}
		r.Against = &other
	}
	if err := trial.CanCount(trial.Hardware); err != nil {
		r.NoHardwareCounters = err.Error()
	} else {
		s.events = trial.Hardware
	}
	r.Settings = s.describeSettings()
	return r, nil
}

func (s *session) makeDirs() error {
	for _, dir := range []string{s.Dir, s.ProfileDir} {
		if dir == "" {
			continue
		}
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	// COPY and other processes get these paths, so they must not be relative.
	parent, err := filepath.Abs(cmp.Or(s.Dir, os.TempDir()))
	if err == nil {
		s.dir, err = os.MkdirTemp(parent, "tamsim-bench-")
	}
	return err
}

func (s *session) runExperiment(ctx context.Context, e Experiment, r *report.Report, names *[]string) error {
	plans, err := e.plans(ctx, s)
	for _, p := range plans {
		for _, c := range p.cases {
			if !slices.Contains(*names, c.name) {
				*names = append(*names, c.name)
			}
		}
		p.adapt(s)
		out := p.describe(e)
		if err == nil {
			err = s.runCases(ctx, &p, &out)
		}
		if len(out.Cases) > 0 {
			p.conclude(&out, s.Rounds)
			r.Experiments = append(r.Experiments, out)
		}
	}
	return cmp.Or(err, s.stopServers())
}

func (p *plan) describe(e Experiment) report.Experiment {
	out := report.Experiment{
		Name: path.Join(e.Name, p.part), Question: cmp.Or(p.question, e.Question),
		Axis: p.axis, Explain: p.explain, Theirs: p.theirs.notes,
	}
	for _, c := range p.contenders {
		out.Contenders = append(out.Contenders, report.Contender{Name: c.name, About: c.about})
	}
	return out
}

// runCases leaves out, with a remark, the cases that another build cannot run.
// If that is all of them, it fails.
func (s *session) runCases(ctx context.Context, p *plan, out *report.Experiment) (lacking error) {
	for i, c := range p.cases {
		err := s.runCase(ctx, p, i, out)
		if reason, ok := errors.AsType[lackingError](err); ok {
			p.remark("Left out ", c.name, ", since "+reason.Error()+".")
			lacking = trial.Within(out.Name, reason)
		} else if err != nil {
			return err
		}
	}
	if len(out.Cases) > 0 {
		return nil
	}
	return lacking
}

// runCase runs a plan's i'th case, and adds it to out.
func (s *session) runCase(ctx context.Context, p *plan, i int, out *report.Experiment) (err error) {
	c := p.cases[i]
	progress := func(step string) {
		s.Progress(fmt.Sprintf("%s %d/%d, %s: %s", out.Name, i+1, len(p.cases), c.name, step))
	}
	b := &bench{session: s, plan: p, contenders: slices.Clone(p.contenders)}
	b.Trial = trial.Trial{Rounds: s.Rounds, Events: s.events, Progress: func(round int) {
		if round == 0 {
			progress("warming up")
		} else {
			progress(fmt.Sprintf("round %d/%d", round, s.Rounds))
		}
	}}
	defer func() { err = trial.Within(out.Name+", "+c.name, cmp.Or(err, b.close())) }()

	progress("setting up")
	if err := b.open(ctx, c); err != nil {
		return err
	}
	if b.twinOf != nil {
		out.Server = s.server
	}
	outcome, err := b.Run(ctx)
	if err != nil {
		return err
	}
	result := b.judge(c, outcome)
	out.Cases = append(out.Cases, result)
	if s.ProfileSamples == 0 || p.axis != "" && i > 0 && i < len(p.cases)-1 {
		return nil // of a sweep, the two ends tell the story
	}
	for j, r := range b.Runners[:len(result.Results)] {
		progress("profiling " + r.Name)
		result.Results[j].Profile, err = s.profile(ctx, r, result.Results[j].CPU.Median, out.Name, c.name)
		if err != nil {
			return err
		}
	}
	return nil
}

// judge turns a trial's measurements into results.
func (b *bench) judge(c benchCase, outcome trial.Outcome) report.Case {
	out := report.Case{
		Name: c.name, About: c.about, SQL: b.excerpt(c.sql), Transactions: c.transactions,
		Rows: cmp.Or(int64(c.rows), outcome.Measurements[0].Last.Rows), Check: report.SameRows,
	}
	switch {
	case outcome.Rows == 0:
		out.Check = report.Unchecked
	case outcome.Unrepeatable:
		out.Check = report.SameCount
	}
	contenders := len(b.Runners) - len(b.twinOf)
	for i, m := range outcome.Measurements[:contenders] {
		name := b.Runners[i].Name
		r := report.Result{
			Name: name, Wall: stats.Summarize(m.Wall), CPU: stats.Summarize(m.CPU),
			Comparison: stats.Itself, Hardware: medians(m.Events),
			Counters: nonZero(&m.Last.Counters), Theirs: b.plan.theirs.figures[[2]string{c.name, name}],
		}
		if i > 0 {
			r.Comparison = stats.Compare(out.Results[0].Wall, r.Wall)
		}
		out.Results = append(out.Results, r)
	}
	b.judgeTwins(out.Results, outcome.Measurements[contenders:])
	for _, pair := range b.plan.duels {
		if d, ok := duel(out, pair); ok {
			out.Duels = append(out.Duels, d)
		}
	}
	return out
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

// medians returns the median count of each event, or nil if none was counted.
func medians(events map[string][]float64) map[string]int64 {
	if events == nil {
		return nil
	}
	counts := map[string]int64{}
	for name, rounds := range events {
		counts[name] = int64(stats.Summarize(rounds).Median)
	}
	return counts
}

// nonZero returns the counters that counted something, or nil if none did.
func nonZero(set *counter.Set) map[string]int64 {
	counters := maps.Collect(set.All())
	counters["flushes"] = set.Flushes()
	maps.DeleteFunc(counters, func(_ string, n int64) bool { return n == 0 })
	if len(counters) == 0 {
		return nil
	}
	return counters
}
