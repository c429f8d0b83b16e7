package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// bench is where one case runs. Each case has a new directory and new databases,
// so a run needs the space of its largest case only.
type bench struct {
	*session
	plan *plan

	trial.Trial
	twinOf  []int                  // the contender of each twin; their runners come last
	engines map[string]*rig.Engine // by host and start-up settings
	sockets []string               // directories
}

func (s *session) caseDir() string { return filepath.Join(s.dir, "case") }

// input returns the path of a case's input file.
func (s *session) input() string { return filepath.Join(s.caseDir(), "input") }

// open writes a case's input, and readies its runners.
func (b *bench) open(ctx context.Context, c benchCase) error {
	if err := os.Mkdir(b.caseDir(), 0o700); err != nil {
		return err
	}
	if c.input != nil {
		f, err := os.Create(b.input())
		if err != nil {
			return err
		}
		// Unsynced, the file would be written back during somebody's round.
		if err := errors.Join(c.input(f), f.Sync(), f.Close()); err != nil {
			return err
		}
	}
	if c.want != nil {
		want, err := trial.DigestOf(c.want)
		if err != nil {
			return err
		}
		b.Want = &want
	}
	b.MayVary, b.engines = c.want == nil && c.work.Sessions > 1, map[string]*rig.Engine{}
	if c.contenders != nil {
		return b.enlistHosts(ctx, c)
	}
	return b.enlist(ctx, c, b.plan.contenders)
}

func (b *bench) close() (err error) {
	for _, e := range b.engines {
		err = errors.Join(err, e.Close())
	}
	for _, dir := range append(b.sockets, b.caseDir()) {
		err = errors.Join(err, os.RemoveAll(dir))
	}
	return err
}

// errSitsOut says that a contender has no part in a case.
var errSitsOut = errors.New("it sits this case out")

// enlist makes a runner of each contender, and of each twin.
func (b *bench) enlist(ctx context.Context, c benchCase, contenders []contender) error {
	twins, err := b.twins(ctx, c)
	if err != nil {
		return err
	}
	for _, who := range contenders {
		r, err := b.runner(ctx, who, c)
		if errors.Is(err, errSitsOut) {
			continue
		} else if err != nil {
			return err
		}
		r.Name = who.name
		b.Runners = append(b.Runners, r)
	}
	b.Runners = append(b.Runners, twins...)
	return nil
}

// runner returns a contender at work on a case. Contenders share a database unless
// they differ in their host, or in a setting that is fixed at start.
func (b *bench) runner(ctx context.Context, who contender, c benchCase) (r trial.Runner, err error) {
	if who.open != nil {
		return who.open(ctx, b, c)
	}
	var atStart, inSession []setting
	for _, a := range b.combine(c.settings, who.settings) {
		isUsers := slices.Contains(b.common, a) || slices.Contains(b.sweptNames, a.Name)
		switch {
		case who.host.postgres != "" && isOurs(a):
		case b.isFixed(a), who.host.postgres != "" && isUsers: // only the server knows which of its own are fixed
			atStart = append(atStart, a)
		default:
			inSession = append(inSession, a)
		}
	}
	key := fmt.Sprint(who.host, atStart)
	if b.engines[key] == nil {
		e, err := b.openEngine(ctx, who.host, atStart, c)
		if err != nil {
			return r, err
		}
		b.engines[key] = e
	}
	work := c.work
	if who.copies {
		work = c.byCopy
	}
	if who.before != "" {
		work.Before = work.Before.Then(rig.Psql(who.before))
	}
	return b.engines[key].Runner(who.name, append(inSession, who.buffering...), work), nil
}

// isOurs reports whether PostgreSQL lacks a setting.
func isOurs(a setting) bool { return strings.HasPrefix(a.Name, "tamsim.") }

func (b *bench) openEngine(ctx context.Context, h host, atStart []setting, c benchCase) (*rig.Engine, error) {
	dir, options := filepath.Join(b.caseDir(), fmt.Sprint("db", len(b.engines))), b.options(atStart)
	newFiles := b.twinOf != nil || b.plan.contenders[0].host.postgres != "" // a real server pays for them, so whoever faces one does too
	switch {
	case h.postgres != "":
		return b.openServer(ctx, h, atStart, c.fixture)
	case h.executable == "" && c.work.Client == nil && newFiles:
		return rig.Open(ctx, dir, "", c.fixture, options...)
	case h.executable == "" && c.work.Client == nil:
		return rig.OpenWarm(ctx, dir, c.fixture, options...)
	}
	// A socket's path may have only about 100 bytes, which dir can exceed.
	socketDir, err := os.MkdirTemp("", "tamsim")
	if err != nil {
		return nil, err
	}
	b.sockets = append(b.sockets, socketDir)
	if h.executable == "" {
		return rig.Open(ctx, dir, socketDir, c.fixture, options...)
	}
	return rig.Serve(ctx, h.executable, dir, socketDir, c.fixture, atStart)
}

// options opens a database with what the program adds, and with some settings.
func (s *session) options(settings []setting) []tamsim.Option {
	options := slices.Clone(s.Options)
	for _, a := range settings {
		options = append(options, tamsim.WithSetting(a.Name, a.Value))
	}
	return options
}

// openServer gives a real server the case's files and its fixture. The server is
// started for the first case that needs it, and stays for the experiment.
func (b *bench) openServer(ctx context.Context, h host, atStart []setting, fixture rig.Script) (*rig.Engine, error) {
	key := fmt.Sprint(h, atStart)
	if b.servers[key] == nil {
		server, err := rig.StartPostgres(ctx, b.dir, h.postgres, atStart)
		if err != nil {
			return nil, err
		}
		if h.name == twinsHost {
			if err := server.AddBuffers(ctx); err != nil {
				return nil, errors.Join(err, server.Close())
			}
		}
		b.servers[key] = server
	}
	server := b.servers[key]
	if err := cmp.Or(server.Own(b.caseDir()), server.Own(b.input())); err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	return server.Open(ctx, fixture)
}

func (s *session) stopServers() (err error) {
	for _, server := range s.servers {
		err = errors.Join(err, server.Close())
	}
	clear(s.servers)
	return err
}

// judge turns a trial's measurements into a case's results.
func (b *bench) judge(c benchCase, outcome trial.Outcome) report.Case {
	contenders := len(b.Runners) - len(b.twinOf)
	out := report.Case{
		Name: c.name, About: c.about, SQL: b.excerpt(c.sql), Transactions: c.transactions,
		Rows: cmp.Or(int64(c.rows), outcome.Measurements[0].Last.Rows), Check: report.SameRows,
		Results: b.results(c, outcome.Measurements[:contenders]),
	}
	switch {
	case outcome.Rows == 0:
		out.Check = report.Unchecked
	case outcome.Unrepeatable:
		out.Check = report.SameCount
	}
	for i, twin := range b.results(c, outcome.Measurements[contenders:]) {
		out.Results[b.twinOf[i]].Server = &twin
	}
	for _, pair := range b.plan.duels {
		if d, ok := duel(out, pair); ok {
			out.Duels = append(out.Duels, d)
		}
	}
	return out
}

// results compares each measurement with the first.
func (b *bench) results(c benchCase, measurements []trial.Measurement) (all []report.Result) {
	for _, m := range measurements {
		r := report.Result{
			Name: m.Name, Wall: stats.Summarize(m.Wall), CPU: stats.Summarize(m.CPU), ByCPU: b.ByCPU, Comparison: stats.Itself,
			Counters: maps.Collect(m.Last.Counters.All()), Hardware: map[string]int64{}, Theirs: b.plan.said.figures(c.name, m.Name),
		}
		if all != nil {
			r.Comparison = stats.Compare(all[0].Judged(), r.Judged())
		}
		r.Counters["flushes"] = m.Last.Counters.Flushes()
		maps.DeleteFunc(r.Counters, func(_ string, n int64) bool { return n == 0 })
		for name, rounds := range m.Events {
			r.Hardware[name] = int64(stats.Summarize(rounds).Median)
		}
		all = append(all, r)
	}
	return all
}

// duel compares two contenders on one case, if both ran it.
func duel(c report.Case, pair [2]string) (report.Duel, bool) {
	one, other := c.Result(pair[0]), c.Result(pair[1])
	if one == nil || other == nil {
		return report.Duel{}, false
	}
	return report.Duel{Name: one.Name, Against: other.Name, Comparison: stats.Compare(other.Judged(), one.Judged())}, true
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
