// Package lab asks which design is faster, and why.
//
// An [Experiment] is a question, some contenders and some cases. A contender
// is nearly always just a list of settings, and a case a load in SQL, so an
// experiment is a few lines that run the real engine on real files. For each
// case, [Run] does this:
//
//	workload  writes the input
//	rig       opens a database, and makes each contender a runner
//	trial     checks that they give the same rows, and times them in rounds
//	stats     says who won, if anybody
//	profile   says where the time went, if asked
//	report    holds the results and prints them; page draws them
//
// The invariant is that contenders differ in nothing but what the experiment
// names. They share an input file and a stretch of time, and where they can, a
// process and a database.
//
// The same cases can run elsewhere: in the real server, as a contender's twin
// (twins.go) or its rival (race.go), and in other builds of either (against.go).
//
// PostgreSQL's counterpart is a mailing-list thread.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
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

	err = s.noteConditions()
	for i := 0; i < len(experiments) && err == nil; i++ {
		err = cmp.Or(s.runExperiment(ctx, experiments[i]), s.stopServers())
	}
	if s.report.Experiments == nil {
		return nil, cmp.Or[error](err, UsageError{fmt.Errorf("--only matches none of the cases: %s", strings.Join(s.caseNames, ", "))})
	}
	return &s.report, err
}

func (s *session) makeDirs() error {
	// COPY and other processes get these paths, so they must not be relative.
	parent, err := filepath.Abs(cmp.Or(s.Dir, os.TempDir()))
	if err == nil {
		err = cmp.Or(os.MkdirAll(parent, 0o777), os.MkdirAll(cmp.Or(s.ProfileDir, parent), 0o777))
	}
	if err == nil {
		s.dir, err = os.MkdirTemp(parent, "tamsim-bench-")
	}
	return err
}

// noteConditions begins the report.
func (s *session) noteConditions() error {
	s.report = report.Report{
		Version: report.Version, Command: s.Command, Build: report.ThisBuild(), Machine: report.ThisMachine(s.dir),
		Settings: s.describeSettings(), Scale: s.Scale, Unscaled: true, Rounds: s.Rounds,
		ServersAlone: s.rivals != nil, Profiled: s.ProfileSamples > 0,
	}
	if err := trial.CanCount(trial.Hardware); err != nil {
		s.report.NoHardwareCounters = err.Error()
	}
	if s.Against != "" {
		other, err := report.ReadBuild(s.Against)
		if err != nil {
			return UsageError{fmt.Errorf("--against takes a build of tamsim: %w", err)}
		}
		s.report.Against = &other
	}
	return nil
}

func (s *session) runExperiment(ctx context.Context, e Experiment) error {
	plans, err := e.plans(ctx, s)
	for i := 0; i < len(plans) && err == nil; i++ {
		err = s.runPlan(ctx, e, plans[i])
	}
	return err
}

// runPlan adds a plan's results to the report. It leaves out, with a remark, the
// cases that another build cannot run. If that is all of them, it fails.
func (s *session) runPlan(ctx context.Context, e Experiment, p plan) (err error) {
	p.cases = slices.DeleteFunc(p.cases, func(c benchCase) bool { return e.only != nil && !slices.Contains(e.only, c.name) })
	for _, c := range p.cases {
		s.caseNames = appendNew(s.caseNames, c.name)
	}
	if !e.outside {
		p.said = notesOn(e.Name, p.part)
	}
	p.adapt(s)
	out := report.Experiment{
		Name: path.Join(e.Name, p.part), Question: cmp.Or(p.question, e.Question),
		Axis: p.axis, Explain: p.explain, Theirs: p.said.Theirs,
	}
	for _, c := range p.contenders {
		out.Contenders = append(out.Contenders, report.Contender{Name: c.name, About: c.about})
	}
	var lacking error
	for i := 0; i < len(p.cases) && err == nil; i++ {
		err = s.runCase(ctx, &p, i, &out)
		if reason, ok := errors.AsType[lackingError](err); ok {
			p.remark("Left out ", p.cases[i].name, ", since "+reason.Error()+".")
			lacking, err = trial.Within(out.Name, reason), nil
		}
	}
	if out.Cases == nil {
		return cmp.Or(err, lacking)
	}
	p.conclude(&out, s.Rounds)
	s.report.Experiments = append(s.report.Experiments, out)
	return err
}

func appendNew(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}

// runCase runs a plan's i'th case, and adds it to out.
func (s *session) runCase(ctx context.Context, p *plan, i int, out *report.Experiment) (err error) {
	c := p.cases[i]
	progress := func(step string) {
		s.Progress(fmt.Sprintf("%s %d/%d, %s: %s", out.Name, i+1, len(p.cases), c.name, step))
	}
	b := &bench{session: s, plan: p, Trial: trial.Trial{Rounds: s.Rounds, Progress: progress}}
	if s.report.NoHardwareCounters == "" {
		b.Events = trial.Hardware
	}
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
	for j := 0; j < len(result.Results) && err == nil; j++ {
		r := &result.Results[j]
		progress("profiling " + r.Name)
		r.Profile, err = s.profile(ctx, b.Runners[j], r.CPU.Median, out.Name+"_"+c.name)
	}
	return err
}

// notInFileName matches what some system would refuse, since a name may be the user's.
var notInFileName = regexp.MustCompile(`[^\pL\pN._+]`)

// profile profiles a runner, in loads of its own: the timed rounds are never
// slowed by it. It returns nil for a runner that cannot be profiled.
func (s *session) profile(ctx context.Context, r trial.Runner, cpuSeconds float64, place string) (*profile.Summary, error) {
	if r.Foreign {
		return nil, nil
	}
	load := func() error {
		_, err := r.Load(ctx)
		return err
	}
	reset := func() error { return r.Reset(ctx) }
	record := r.CPUProfile
	if record == nil {
		record = func(context.Context) ([]byte, error) { return profile.Record(load, reset) }
	}
	cpu, err := profile.CPU(s.ProfileSamples, cpuSeconds, func() ([]byte, error) { return trial.Call(ctx, r, record) })
	if err != nil {
		return nil, err
	}
	if s.ProfileDir == "" {
		return cpu.Summarize(), nil
	}

	stem := filepath.Join(s.ProfileDir, notInFileName.ReplaceAllString(place+"_"+r.Name, "-"))
	if err := cpu.WriteFile(stem + ".cpu.pprof"); err != nil || r.CPUProfile != nil {
		return cpu.Summarize(), err
	}
	return cpu.Summarize(), r.Around(ctx, func() error {
		allocations, err := profile.Allocations(load)
		if err != nil {
			return err
		}
		return allocations.WriteFile(stem + ".alloc.pprof")
	})
}
