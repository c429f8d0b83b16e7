package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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
