package explore

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/tools/psql"
)

// These tests record SQL such as a reader brings.

func TestAFailureIsRecorded(t *testing.T) {
	var told strings.Builder
	r, err := Statements(t.Context(), Config{Errors: &told}, textScript("CREATE TABLE t (a int PRIMARY KEY); INSERT INTO t SELECT 1 FROM generate_series(1, 3); DROP TABLE t;"), true)
	if !errors.Is(err, psql.ErrFailed) || strings.Count(told.String(), "23505") != 1 {
		t.Fatalf("got %v, and was told %q", err, told.String())
	}
	r.Lessons[0].tells(t, 0, "Row 2 arrives", "fails: duplicate key", "The power fails")
	r.Lessons[0].tells(t, 1, "Row 3 arrives", "fails: duplicate key", "The power fails")
	checkBytes(t, r)
}

func TestAFailureIsNeverFolded(t *testing.T) {
	script := strings.Repeat("SET tamsim.batch_rows = 2;\n", 11) + "SET tamsim.batch_rows = 'x';\nSELECT 2;"
	r, _ := Statements(t.Context(), Config{Errors: io.Discard}, textScript(script), false)
	l := r.Lessons[0]
	steps, outcome := l.steps(0), l.Runs[0].Outcome
	if last := steps[len(steps)-1]; !last.Failed || !strings.Contains(last.Message, "22023") || !l.Runs[0].Failed {
		t.Errorf("the last step is %+v", last)
	}
	if len(outcome) != 2 || !strings.Contains(outcome[0].Text, "= 'x'") || outcome[1].Text != "SELECT 2;" {
		t.Errorf("the last page says %+v", outcome)
	}
}

func TestWhatACrashLeavesIsShown(t *testing.T) {
	r := own(t, Config{}, `CREATE UNLOGGED TABLE u AS SELECT 7 AS a; CREATE TABLE t (a int PRIMARY KEY);
		INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2); ROLLBACK; BEGIN; INSERT INTO t VALUES (3); CHECKPOINT;`, true)
	l := r.Lessons[0]
	steps := l.steps(0)
	var got []string
	for _, place := range steps[len(steps)-1].Copies {
		c := get(t, r, place)
		got = append(got, c.Name+": "+c.Disk.Holds)
	}
	slices.Sort(got)
	if want := []string{"block 0 of t: 3 tuples, 2 rolled back", "block 0 of t_pkey: the metapage", "block 1 of t_pkey: 3 keys"}; !slices.Equal(got, want) {
		t.Errorf("the disk has %q, want %q", got, want)
	}
	want := []finding{
		{"After the crash, table t has 1 row. It had 2.", "back: (1)\nlost: (3)", false},
		{"After the crash, unlogged table u has 0 rows. It had 1.", "lost: (7)", false},
	}
	if got := l.Runs[0].Outcome[1:]; !slices.Equal(got, want) {
		t.Errorf("the last page says %+v", got)
	}
}

func TestDroppedPagesAreNotLostInACrash(t *testing.T) {
	r := own(t, Config{}, `CREATE TABLE gone AS SELECT 1; DROP TABLE gone;
		CREATE TABLE t AS SELECT 1; TRUNCATE t; INSERT INTO t VALUES (2);`, true)
	r.Lessons[0].tells(t, 0, "is lost: 1 dirty page,")
	for _, s := range r.Lessons[0].steps(0) {
		for _, place := range s.Copies {
			if c := get(t, r, place); s.Down && c.Name == "block 0 of gone" && c.Memory != nil {
				t.Errorf("the pool still has %s", c.Name)
			}
		}
	}
}

func TestAnUnloggedIndexTellsTheSameStory(t *testing.T) {
	story := func(kind string) (told []string) {
		r := own(t, Config{}, "CREATE "+kind+` TABLE t (a int, b text, UNIQUE (a, b)); SELECT 'loading';
			INSERT INTO t SELECT g * 37 % 101, repeat('x', 400) FROM generate_series(1, 50) g`, false)
		loading := false
		for _, s := range opened(r.Lessons[0].Frames, 0) {
			loading = loading || strings.Contains(s.Says, "loading")
			if loading && s.View == "index" {
				told = append(told, fmt.Sprint(s.Says, s.Tree != 0 && len(get(t, r, s.Tree).Levels) > 1))
			}
		}
		return told
	}
	logged, unlogged := story(""), story("UNLOGGED")
	if !slices.Equal(logged, unlogged) || !strings.Contains(fmt.Sprint(logged), "completes the split") {
		t.Errorf("logged:\n%s\nunlogged:\n%s", strings.Join(logged, "\n"), strings.Join(unlogged, "\n"))
	}
}

func TestAFailureAfterTheCrashHidesNoneBeforeIt(t *testing.T) {
	script := "SELECT 1/0; SELECT 'a';\n" + crashMark + "\nSELECT 1; SELECT * FROM missing; SELECT 'b';"
	text, err := Rerun(t.Context(), nil, fmt.Sprintf(`{"lesson": "yours", "designs": ["pg18", "v25"], "script": %q}`, script))
	var r Recording
	if err := errors.Join(err, json.Unmarshal([]byte(text), &r)); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range r.Lessons[0].Runs[0].Outcome {
		statement, _, _ := strings.Cut(f.Text, "\n")
		got = append(got, statement)
	}
	if want := []string{"SELECT 1/0;", "SELECT 'a';", "SELECT * FROM missing;", "SELECT 'b';"}; !slices.Equal(got, want) {
		t.Errorf("the last page names %q, want %q", got, want)
	}
}

func TestInputEndsWithItsCopy(t *testing.T) {
	steps := own(t, Config{}, "CREATE TABLE t (a int);\nCOPY t FROM STDIN;\n1\n\\.\nSELECT 1;", false).Lessons[0].steps(0)
	if copied, after := steps[len(steps)-2], steps[len(steps)-1]; copied.Input == 0 || after.Input != 0 {
		t.Errorf("the input is %d as COPY ends, and %d in the next statement", copied.Input, after.Input)
	}
}

func TestEveryRecordCanBeReached(t *testing.T) {
	r := own(t, Config{}, "CREATE TABLE t AS SELECT g FROM generate_series(1, 25) g", false)
	r.Lessons[0].tells(t, 0, "are folded")
	reached := map[string]bool{}
	for _, s := range opened(r.Lessons[0].Frames, 0) {
		if strings.HasPrefix(s.Says, "One INSERT") {
			reached[get(t, r, s.Log.Records[s.Log.Current]).LSN] = true
		}
	}
	if len(reached) != 25 {
		t.Errorf("the records of %d rows have a step", len(reached))
	}
}

func TestALongValueIsSaidToBeCut(t *testing.T) {
	noise := make([]byte, 5000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	l := own(t, Config{}, fmt.Sprintf("CREATE TABLE t AS SELECT '%x'::text AS v", noise), false).Lessons[0]
	l.tells(t, 0, "10,000 bytes of its value of v are cut into 6 chunks", "A chunk of the long value", "the TOAST table of t", "chunk 0 of TOAST value 1")
	if bad := regexp.MustCompile(`file \d|2147483647`).FindString(l.story(0)); bad != "" {
		t.Errorf("a step speaks of %q", bad)
	}
}

// A count that moves must be in the step's sentence or in what it adds, and the reverse.
func TestEachCountThatMovesIsToldOf(t *testing.T) {
	for _, l := range builtIn(t).Lessons {
		for side := range l.Runs {
			before := make([]int64, len(l.Counters))
			for _, s := range opened(l.Frames, side) {
				for name, words := range map[string][2]string{"pins": {"pin", "pins and locks"}, "locks": {"lock", "pins and locks"}, "WAL bytes": {"record", "One "}} {
					i := slices.Index(l.Counters, name)
					told := regexp.MustCompile(`\b`+words[0]).MatchString(s.Also) || strings.Contains(s.Says, words[1])
					if i >= 0 && told != (s.Counts[i] > before[i]) {
						t.Errorf("%s: %s go from %d to %d at: %s %s", l.Name, name, before[i], s.Counts[i], s.Says, s.Also)
					}
				}
				before = s.Counts
			}
		}
	}
}

func TestARowsTupleIsShownWhole(t *testing.T) {
	r := builtIn(t)
	s := r.Lessons[0].steps(0)[1]
	tuple := get(t, r, get(t, r, s.Holding).Tuple)
	if xmin := get(t, r, tuple.Fields[0]).Value; !strings.Contains(s.Says, fmt.Sprint(len(tuple.Hex)/2, " bytes")) || xmin == "0" {
		t.Errorf("%s\nbeside %s, whose xmin is %s", s.Says, tuple.Hex, xmin)
	}
}

func TestAStoppedRecordingComparesEqualWork(t *testing.T) {
	if testing.Short() {
		t.Skip("records up to the limits")
	}
	const load = "CREATE TABLE t (a int PRIMARY KEY); INSERT INTO t SELECT g FROM generate_series(1, 9999) g"
	l := own(t, Config{Settings: []string{"tamsim.batch_rows=700"}}, load, false).Lessons[0]
	var rows int64
	if _, err := fmt.Sscanf(regexp.MustCompile(`row [\d,]+`).FindString(strings.ReplaceAll(l.Stopped, ",", "")), "row %d", &rows); err != nil {
		t.Fatal(l.Stopped)
	}
	if rows%700 != 0 || l.total(0, "tuples formed") != rows || l.total(1, "tuples formed") != rows {
		t.Errorf("%s: the totals are %v and %v", l.Stopped, l.Runs[0].Totals, l.Runs[1].Totals)
	}
}

func TestLongRunsFoldAndStop(t *testing.T) {
	if testing.Short() {
		t.Skip("records up to the limits")
	}
	for query, why := range map[string]string{
		"SELECT g FROM generate_series(1, 1000000000) g":                 "at most 20,000 steps",
		"SELECT g, repeat(g::text, 400) FROM generate_series(1, 9999) g": "at most 5 MB",
	} {
		r := own(t, Config{}, "CREATE TABLE t AS "+query, false)
		var html bytes.Buffer
		if err := r.WriteHTML(&html); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(r.Stopped(), why) || html.Len() >= 5_000_000 {
			t.Errorf("%s: %d bytes, stopped with %q", query, html.Len(), r.Stopped())
		}
		r.Lessons[0].tells(t, 0, "are folded")
	}
}
