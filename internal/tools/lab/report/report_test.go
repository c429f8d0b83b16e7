package report

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

var update = flag.Bool("update", false, "rewrite the expected output")

// invented makes a case from medians that nobody measured.
func invented(name string, contenders []Contender, medians ...float64) Case {
	c := Case{Name: name, About: "2 int4", Rows: 60_000, Check: SameRows}
	for i, median := range medians {
		wall := stats.Summarize([]float64{median * 0.96, median * 0.99, median, median, median * 1.01, median * 1.03})
		if i > 0 { // so that the ratio differs from round to round
			wall.Samples[1], wall.Samples[4] = wall.Samples[4], wall.Samples[1]
		}
		r := Result{
			Name: contenders[i].Name, Wall: wall, CPU: wall, Comparison: stats.Itself,
			Counters: map[string]int64{"WAL records": int64(median * 1e6), "WAL bytes": int64(median * 1e9)},
		}
		if i > 0 {
			r.Comparison = stats.Compare(c.Results[0].Wall, wall)
		}
		c.Results = append(c.Results, r)
	}
	return c
}

func sample(second string) *Report {
	contenders := []Contender{{"old", "a row at a time"}, {second, "in batches"}}
	bars := Experiment{
		Name: "bars", Question: "Which is faster?", Answer: "It depends.", Contenders: contenders, Explain: []string{"WAL records", "WAL bytes"},
		Cases:  []Case{invented("narrow", contenders, 0.03, 0.012), invented("wide", contenders, 1.5, 3), invented("tie", contenders, 0.0004, 0.0004)},
		Theirs: []string{"from a thread; unconfirmed."},
	}
	wide := &bars.Cases[1]
	wide.Duels = []Duel{{"old", second, stats.Compare(wide.Results[1].Wall, wide.Results[0].Wall)}}
	result := &bars.Cases[0].Results[1]
	result.Theirs = []Figure{{"one machine", 2.9}, {"another", 1.5}}
	result.Profile = &profile.Summary{Samples: 300, Top: []profile.Function{{Name: "slot.Form", Postgres: "heap_fill_tuple", Share: 0.25}}}
	for _, stage := range profile.Stages {
		result.Profile.Stages = append(result.Profile.Stages, profile.StageShare{Stage: stage, Share: 0.1})
	}
	sweep := Experiment{
		Name: "sweep", Question: "Where do they cross?", Answer: "Near 8.", Axis: "columns", Contenders: contenders, Explain: bars.Explain,
		Cases:    []Case{invented("1", contenders, 0.2, 0.1), invented("8", contenders, 0.2, 0.2), invented("64", contenders, 0.2, 0.4)},
		Findings: []string{"crossover between 1 and 64."},
	}
	sweep.Server, sweep.Agreement = "PostgreSQL 18", []Agreement{{second, 0.8, []string{"64"}}}
	for i := range sweep.Cases {
		for j, r := range invented("", contenders, 0.4, 0.32).Results {
			sweep.Cases[i].Results[j].Server = &r
			sweep.Cases[i].Results[j].Hardware = map[string]int64{"cycles": 3e8, "instructions": 5e8, "branch misses": 4000}
		}
		sweep.Cases[i].Transactions = 1000
	}
	return &Report{
		Version: Version, Command: []string{"tamsim", "bench", "bars", "sweep", "--postgres", "old=/home/me/pg/old/bin", "--postgres", "new=/home/me/it's new/bin"},
		Build:    Build{Version: "v1", Commit: strings.Repeat("abcd", 10), Modified: true},
		Machine:  Machine{"Some CPU", 2, "avx2", "linux", "amd64", "go1", "ext4"},
		Settings: []string{"fsync=on"}, Scale: 0.02, Profiled: true, Rounds: 6, Experiments: []Experiment{bars, sweep},
	}
}

func render(t *testing.T, format string, r *Report) string {
	t.Helper()
	var out strings.Builder
	write, err := Format(format)
	if err == nil {
		err = write(&out, r)
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLayout(t *testing.T) {
	for format, path := range map[string]string{"text": "testdata/sample.txt", "markdown": "testdata/sample.md", "mail": "testdata/sample.mail"} {
		got := render(t, format, sample("new"))
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r", ""), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", format, diff)
		}
	}
}

func TestTextFitsAMailWhateverTheNames(t *testing.T) {
	for _, name := range []string{strings.Repeat("é", 200), strings.Repeat("a long name ", 20)} {
		r := sample(name)
		r.Experiments[0].Name, r.Experiments[0].Cases[0].Name = name, name
		for format, columns := range map[string]int{"text": 79, "mail": 72} {
			for line := range strings.SplitSeq(render(t, format, r), "\n") {
				if width(line) > columns {
					t.Errorf("%d columns of %s: %s", width(line), format, line)
				}
			}
		}
	}
}

func TestASavingIsAShareOfTheBaselinesTime(t *testing.T) {
	for want, c := range map[string]stats.Comparison{
		"24.7% speedup (20.0% to 50.0%)":     {Ratio: 100 / 75.3, Low: 1.25, High: 2, Verdict: stats.Faster},
		"25.0% regression (11.1% to 100.0%)": {Ratio: 0.8, Low: 0.5, High: 0.9, Verdict: stats.Slower},
		"no clear change (-25.0% to +50.0%)": {Ratio: 1.1, Low: 0.8, High: 2, Verdict: stats.TooClose},
		"50.0% speedup?":                     {Ratio: 2, Verdict: stats.TooFew},
	} {
		if got := saving(c); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMarkdownKeepsNamesText(t *testing.T) {
	got := render(t, "markdown", sample("<b>|*x*"))
	if strings.Contains(got, "<b>") || !strings.Contains(got, `| &lt;b>\|\*x\* |`) {
		t.Error(got)
	}
}

func TestJSONHoldsTheWholeReport(t *testing.T) {
	var got Report
	if err := json.Unmarshal([]byte(render(t, "json", sample("new"))), &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sample("new"), &got); diff != "" {
		t.Error(diff)
	}
}

func TestBenchstatReadsEveryRound(t *testing.T) {
	rounds := map[string][]float64{}
	reader := benchfmt.NewReader(bytes.NewBufferString(render(t, "benchstat", sample("my am/2"))), "report")
	for reader.Scan() {
		result, ok := reader.Result().(*benchfmt.Result)
		if !ok {
			t.Fatal(reader.Result())
		}
		seconds, _ := result.Value("sec/op")
		rounds[result.Name.String()] = append(rounds[result.Name.String()], seconds)
	}
	got := rounds["Tamsim/experiment=bars/case=wide/contender=my_am_2-2"]
	if want := sample("").Experiments[0].Cases[1].Results[1].Wall.Samples; len(rounds) != 12 || !cmp.Equal(got, want) {
		t.Errorf("read %v", rounds)
	}
}

func TestNumbers(t *testing.T) {
	got := fmt.Sprint([]string{Seconds(0.99996), Seconds(0.09996), Seconds(2e-5), Count(1234567), brief(99_999), brief(999_700), brief(189e6), brief(2e9)})
	if want := "[1.00 s 100 ms 20.0 us 1,234,567 99,999 1.00M 189M 2.00G]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestABuildNamesItsCommit(t *testing.T) {
	const commit = "build\tvcs.revision=0123456789abcdef\n"
	for settings, want := range map[string]string{
		"":                                     "v1, commit not recorded",
		commit + "build\tvcs.modified=true\n":  "v1, commit 0123456789ab, modified",
		commit + "build\tvcs.modified=false\n": "v1, commit 0123456789ab, unmodified",
	} {
		info, err := debug.ParseBuildInfo("mod\tm\tv1\t\n" + settings)
		if err != nil {
			t.Fatal(err)
		}
		if got := describeBuild("", info).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestTheFileSystemIsNamed(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a directory whose file system is known")
	}
	if got := ThisMachine("/proc").FileSystem; got != "proc" {
		t.Errorf("/proc is on %q", got)
	}
}
