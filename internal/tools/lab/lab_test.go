package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/tools/lab/page"
	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
	"github.com/tamsim/tamsim/tam"
)

// tiny is as small and as quick as a run can be.
func tiny(t *testing.T) Config {
	return Config{Scale: 0.0002, Rounds: 1, Dir: t.TempDir(), Progress: func(string) {}, Set: []string{"fsync=off", "wal_segment_size=1MB", "shared_buffers=8MB"}}
}

func builtin(name string) Experiment {
	all := Builtin()
	return all[slices.IndexFunc(all, func(e Experiment) bool { return e.Name == name })]
}

func mustRun(t *testing.T, cfg Config, e Experiment) *report.Report {
	t.Helper()
	r, err := Run(t.Context(), cfg, e)
	if err != nil {
		t.Fatal(err)
	}
	if left, _ := os.ReadDir(cfg.Dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	return r
}

func TestEveryExperimentRuns(t *testing.T) {
	for _, e := range Builtin() {
		if testing.Short() && e.Name != "multi-insert" {
			continue
		}
		t.Run(e.Name, func(t *testing.T) {
			cfg := tiny(t)
			if e.Name == "concurrent" {
				cfg.Only = []string{"1", "100", "1000"} // a statement's size does not scale
			}
			if e.Name == "sweep-partitions" {
				cfg.Only = []string{"1", "4"} // nor does the making of partitions
			}
			if e.Name == "everyday" {
				cfg.Only = []string{"binary", "create", "articles", "values"} // the race against the server runs them all
			}
			r := mustRun(t, cfg, e)
			for _, e := range r.Experiments {
				checkExperiment(t, e)
			}
			var text strings.Builder
			write, err := report.Format("text")
			if err := errors.Join(err, write(&text, r), page.Write(io.Discard, r)); err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(text.String()) {
				if len(line) > 80 {
					t.Errorf("too long for a mail: %s", line)
				}
			}
		})
	}
}

func checkExperiment(t *testing.T, e report.Experiment) {
	if !regexp.MustCompile(`\d(x| at rows a statement)`).MatchString(e.Answer) {
		t.Errorf("%s is answered by %q", e.Name, e.Answer)
	}
	counted := map[string]bool{}
	for _, c := range e.Cases {
		want := report.SameRows
		if c.Name == "volatile-default" {
			want = report.SameCount
		}
		if c.Check != want || len(c.Results) != len(e.Contenders) {
			t.Errorf("%s, %s: %d results, %s", e.Name, c.Name, len(c.Results), c.Check)
		}
		for _, r := range c.Results {
			for name := range r.Counters {
				counted[name] = true
			}
		}
	}
	for _, name := range e.Explain {
		if !counted[name] {
			t.Errorf("%s is explained by %q, which nothing counts", e.Name, name)
		}
	}
	if e.Axis != "" && strings.Count(fmt.Sprint(e.Findings), "crossover") < len(e.Contenders)-1 {
		t.Errorf("%s does not name each crossover: %q", e.Name, e.Findings)
	}
}

func TestEveryNoteHasAPlace(t *testing.T) {
	var all map[string]notes
	decoder := json.NewDecoder(bytes.NewReader(notesFile))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&all); err != nil {
		t.Fatal(err)
	}
	s, err := newSession(tiny(t))
	if err != nil {
		t.Fatal(err)
	}
	plans := map[string]plan{"dump": {}, "vs-postgres": {}, "file/copy-from": {}, "file/copy-to": {}, "file/multi-insert": {}}
	for _, e := range Builtin() {
		parts, _ := e.plans(t.Context(), s)
		for _, p := range parts {
			plans[e.Name], plans[e.Name+"/"+p.part] = p, p
		}
	}
	for name, n := range all {
		p, found := plans[name]
		if !found || n.Like != "" && all[n.Like].Caveats == nil {
			t.Errorf("nothing is called %q, or %q has no caveats", name, n.Like)
		}
		for _, row := range n.Saved {
			for place := range row.Percent {
				if !slices.ContainsFunc(p.cases, func(c benchCase) bool { return c.name == place }) ||
					!slices.ContainsFunc(p.contenders, func(c contender) bool { return c.name == row.Patch }) {
					t.Errorf("%s has no %s on %s", name, row.Patch, place)
				}
			}
		}
	}
}

func TestAReportHasItsCaveatsAndFigures(t *testing.T) {
	cfg := tiny(t)
	cfg.Only = []string{"long-clean/text"}
	e := mustRun(t, cfg, builtin("copy-from")).Experiments[0]
	if got := e.Cases[0].Result("v3").TheirRange(); got != "1.18-1.33x" || !strings.Contains(fmt.Sprint(e.Findings), "rewrites of the patches") {
		t.Errorf("theirs is %q, and the findings are %q", got, e.Findings)
	}
}

// counters returns one counter of each contender in a report's first case.
func counters(r *report.Report, name string) string {
	var all []string
	for _, result := range r.Experiments[0].Cases[0].Results {
		all = append(all, fmt.Sprint(result.Name, "=", result.Counters[name]))
	}
	return strings.Join(all, " ")
}

func TestSettingsReachTheContenders(t *testing.T) {
	for _, c := range []struct{ set, sweep, counter, want string }{
		{"", "", "flushes", "pg18=0 v25=1 tuplestore=1 formed=1 tuned=1"},
		{"batch_rows=100", "", "flushes", "pg18=0 v25=6 tuplestore=6 formed=6 tuned=6"},
		{"", "tamsim.batch_rows=10,200,10", "flushes", "10=60 200=3 10(2)=60"},
		{"design=v25", "batch_rows=10,200", "columns deformed", "10=1200 200=1200"},
		{"", "batch_rows=10,200 insert_method=single,multi", "flushes", "10,single=0 10,multi=60 200,single=0 200,multi=3"},
		{"", "data_checksums=off,on", "bytes checksummed", "off=0 on=+"},
	} {
		cfg := tiny(t)
		cfg.Only, cfg.Sweeps, cfg.Set = []string{"narrow"}, strings.Fields(c.sweep), append(cfg.Set, strings.Fields(c.set)...)
		got := counters(mustRun(t, cfg, builtin("multi-insert")), c.counter)
		if start, some := strings.CutSuffix(c.want, "+"); got != c.want && (!some || !strings.HasPrefix(got, start) || got == start+"0") {
			t.Errorf("--set %q --sweep %q: %s are %s, want %s", c.set, c.sweep, c.counter, got, c.want)
		}
	}
}

func TestABufferFromOutsideJoinsTheDesigns(t *testing.T) {
	cfg := tiny(t)
	cfg.Only, cfg.Buffers, cfg.Options = []string{"narrow"}, []string{"mine"}, []tamsim.Option{tamsim.WithBuffer("mine", tam.NewVirtualBuffer)}
	got := counters(mustRun(t, cfg, builtin("multi-insert")), "columns deformed")
	if want := "pg18=0 v25=1200 tuplestore=0 formed=0 tuned=0 mine=1200"; got != want {
		t.Errorf("columns deformed: %s, want %s", got, want)
	}
}

func TestEachCaseOfIndexesHasItsIndexes(t *testing.T) {
	cfg := tiny(t)
	cfg.Scale = 0.002
	e := mustRun(t, cfg, builtin("indexes")).Experiments[0]
	var got []string
	for _, c := range e.Cases {
		byRow, byLeaf := c.Result("formed").Counters, c.Result("formed+leaf").Counters
		got = append(got, fmt.Sprint(c.Name, " ", byRow["index entries"], " ", byLeaf["index WAL records"] < byRow["index WAL records"]))
	}
	want := []string{"no-index 0 false", "ascending-key 1000 true", "random-key 1000 true", "three-indexes 3000 true", "built-after 3000 false"}
	if !slices.Equal(got, want) || !strings.Contains(fmt.Sprint(e.Findings), "after the load") {
		t.Errorf("got %q, want %q; findings %q", got, want, e.Findings)
	}
}

func TestAScriptsContendersMustAgree(t *testing.T) {
	script := Script{
		Name: "mine", Rows: 50_000, Load: "INSERT INTO t (a) SELECT g FROM generate_series(1, :rows) g",
		Contenders: []ScriptContender{{"heap", "CREATE TABLE t (a int, b int)"}, {"lsm", "CREATE TABLE t (a int, b int) USING lsm"}},
	}
	if c := mustRun(t, tiny(t), script.Experiment()).Experiments[0].Cases[0]; c.Rows != 10 || c.Check != report.SameRows {
		t.Errorf("%d rows, %s", c.Rows, c.Check)
	}
	cfg := tiny(t)
	cfg.Sweeps = []string{"batch_rows=2,5"}
	if got, want := counters(mustRun(t, cfg, script.Experiment()), "flushes"), "heap,2=5 heap,5=2 lsm,2=5 lsm,5=2"; got != want {
		t.Errorf("flushes: %s, want %s", got, want)
	}
	script.Contenders[1].Setup = "CREATE TABLE t (a int, b int DEFAULT 1)"
	_, err := Run(t.Context(), tiny(t), script.Experiment())
	if want := "lsm gave 10 rows, but not the same ones as heap"; !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestACaseThatTheOtherBuildLacksIsLeftOut(t *testing.T) {
	failures := map[string]error{}
	failing := func(name string, err error) benchCase {
		failures[name] = err
		return benchCase{name: name}
	}
	// Each case is named for the build on which it fails.
	x := contender{name: "x", open: func(_ context.Context, b *bench, c benchCase) (trial.Runner, error) {
		build := c.contenders[len(b.Runners)].name
		return trial.Runner{Load: func(context.Context) (cost trial.Cost, err error) {
			if c.name == build+"/x" {
				err = failures[build]
			}
			return cost, err
		}}, nil
	}}
	run := func(cases ...benchCase) (*report.Report, error) {
		cfg := tiny(t)
		cfg.Against = os.Args[0]
		return Run(t.Context(), cfg, simple("e", "", func(*session) []plan { return []plan{{contenders: []contender{x}, cases: cases}} }))
	}
	lacking := pgerr.Unsupported("that")
	r, err := run(failing(otherBuild, lacking), failing("neither", nil))
	if err != nil || len(r.Experiments[0].Cases) != 1 || !strings.HasPrefix(r.Experiments[0].Findings[0], "Left out other/x") {
		t.Errorf("got %+v, %v", r, err)
	}
	for _, c := range []benchCase{failing(thisBuild, lacking), failing(otherBuild, errors.New("broken"))} {
		if _, err := run(c, failing("neither", nil)); err == nil {
			t.Errorf("a failure of %s build was passed over", c.name)
		}
	}
}

func TestCancellingKeepsFinishedCasesAndCleansUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cfg := tiny(t)
	cfg.Progress = func(line string) {
		if strings.Contains(line, "mixed: round") {
			cancel()
		}
	}
	r, err := Run(ctx, cfg, builtin("multi-insert"), builtin("copy-from"))
	left, _ := os.ReadDir(cfg.Dir)
	if !errors.Is(err, context.Canceled) || len(left) > 0 || len(r.Experiments) != 1 || len(r.Experiments[0].Cases) != 1 {
		t.Errorf("error %v, files %v, report %+v", err, left, r)
	}
}

func TestProfiles(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for samples")
	}
	cfg := tiny(t)
	cfg.Scale, cfg.Only, cfg.Sweeps, cfg.ProfileSamples, cfg.ProfileDir = 0.02, []string{"narrow"}, []string{"design=pg18,v25"}, 50, t.TempDir()
	for _, r := range mustRun(t, cfg, builtin("multi-insert")).Experiments[0].Cases[0].Results {
		if r.Profile.Samples < 50 || !slices.ContainsFunc(r.Profile.Stages, func(s profile.StageShare) bool { return s.Stage != profile.Other && s.Share > 0 }) {
			t.Errorf("%s: %+v", r.Name, r.Profile)
		}
		for _, kind := range []string{"cpu", "alloc"} {
			raw, err := os.ReadFile(filepath.Join(cfg.ProfileDir, "multi-insert_narrow_"+r.Name+"."+kind+".pprof"))
			if err != nil {
				t.Fatal(err)
			}
			p, err := pprof.ParseData(raw)
			if err != nil {
				t.Fatal(err)
			}
			var nanoseconds float64
			for _, s := range p.Sample {
				nanoseconds += float64(s.Value[0])
			}
			if kind == "cpu" && math.Abs(nanoseconds/1e9/r.CPU.Median-1) > 0.001 {
				t.Errorf("%s takes %v s of CPU, and its profile holds %v ns", r.Name, r.CPU.Median, nanoseconds)
			}
			// The source table is loaded with COPY, and the rows are checked with it.
			if text := p.String(); strings.Contains(text, "tamsim/copy") || !strings.Contains(text, "tamsim/heap") {
				t.Errorf("%s's %s profile is not of the load alone:\n%s", r.Name, kind, text)
			}
		}
	}
}

// judged returns the results of contenders whose loads took the given times.
func judged(byCPU bool, measurements ...trial.Measurement) report.Case {
	b := &bench{session: &session{Config: Config{ByCPU: byCPU}}, plan: &plan{duels: [][2]string{{"b", "a"}}}}
	b.Runners = make([]trial.Runner, len(measurements))
	return b.judge(benchCase{}, trial.Outcome{Measurements: measurements})
}

func TestTheChosenClockJudges(t *testing.T) {
	short, long := []float64{1, 1, 1, 1, 1.1}, []float64{2, 2, 2, 2, 2.1}
	for byCPU, want := range map[bool]stats.Verdict{false: stats.Faster, true: stats.Slower} {
		c := judged(byCPU, trial.Measurement{Name: "a", Wall: long, CPU: short}, trial.Measurement{Name: "b", Wall: short, CPU: long})
		if c.Results[1].Verdict != want || c.Duels[0].Verdict != want {
			t.Errorf("by CPU %t: %s, and in a duel %s", byCPU, c.Results[1].Verdict, c.Duels[0].Verdict)
		}
	}
}

func TestADesignAgainstItselfIsTooCloseToCall(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	const runs = 40
	ties := 0
	for range runs {
		var same [2]trial.Measurement
		for range 9 {
			load := 1 + rng.Float64() // on the machine, in this round
			for i := range same {
				seconds := load * (1 + 0.2*rng.ExpFloat64())
				same[i].Wall, same[i].CPU = append(same[i].Wall, seconds), append(same[i].CPU, seconds)
			}
		}
		if judged(false, same[:]...).Results[1].Verdict == stats.TooClose {
			ties++
		}
	}
	if ties < runs*9/10 {
		t.Errorf("too close to call in only %d of %d runs", ties, runs)
	}
}
