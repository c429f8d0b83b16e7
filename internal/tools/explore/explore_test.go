package explore

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/tools/psql"
	"github.com/tamsim/tamsim/tam"
)

var recordLessons = sync.OnceValues(func() (*Recording, error) {
	return Lessons(context.Background(), Config{Errors: os.Stderr})
})

func builtIn(t *testing.T) *Recording {
	t.Helper()
	r, err := recordLessons()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func own(t *testing.T, cfg Config, text string, crash bool) *Recording {
	t.Helper()
	cfg.Errors = t.Output()
	r, err := Statements(t.Context(), cfg, textScript(text), crash)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func get[T any](t *testing.T, r *Recording, place ref[T]) (value T) {
	t.Helper()
	if err := json.Unmarshal(r.Shared[place], &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// steps returns what a design does on the timeline, with its folds closed.
func (l *lesson) steps(side int) (steps []*step) {
	for _, f := range l.Frames {
		if f.Steps[side] != nil {
			steps = append(steps, f.Steps[side])
		}
	}
	return steps
}

// opened returns a design's steps with every fold open.
func opened(frames []*frame, side int) (steps []*step) {
	for _, f := range frames {
		if f.Inner != nil {
			steps = append(steps, opened(f.Inner, side)...)
		} else if f.Steps[side] != nil {
			steps = append(steps, f.Steps[side])
		}
	}
	return steps
}

func (l *lesson) total(side int, g string) int64 {
	return l.Runs[side].Totals[slices.Index(l.Counters, g)]
}

// story returns a design's sentences, one to a line.
func (l *lesson) story(side int) string {
	var lines []string
	for _, s := range l.steps(side) {
		lines = append(lines, s.Says)
	}
	return strings.Join(lines, "\n")
}

func (l *lesson) tells(t *testing.T, side int, inOrder ...string) {
	t.Helper()
	rest := l.story(side)
	for _, words := range inOrder {
		var found bool
		if _, rest, found = strings.Cut(rest, words); !found {
			t.Errorf("%s, %s: no %q in its place in:\n%s", l.Name, l.Runs[side].Design, words, l.story(side))
			return
		}
	}
}

func TestLessonsBearOutTheirAnswers(t *testing.T) {
	type outcome struct {
		totals  map[string][2]int64
		stories [2][]string
	}
	want := map[string]outcome{
		"multi-insert": {totals: map[string][2]int64{"locks": {6, 2}, "WAL records": {6, 2}, "WAL bytes": {351, 168}}},
		"wide-rows":    {totals: map[string][2]int64{"columns deformed": {3000, 0}, "tuples formed": {30, 0}, "WAL bytes": {12374, 12374}}},
		"simd":         {totals: map[string][2]int64{"turns of the loop": {274, 68}, "bytes one by one": {274, 64}}},
		"index": {
			totals: map[string][2]int64{"descents": {4, 4}, "splits": {1, 1}},
			stories: [2][]string{
				{"key oak", "Row 2 arrives", "it splits", "new root"},
				{"Row 4 arrives", "is flushed", "calls back", "key oak", "it splits", "new root"},
			},
		},
		"partitions": {
			totals: map[string][2]int64{"flushes": {9, 3}, "WAL records": {10, 4}},
			stories: [2][]string{
				{"Row 4 arrives", "every buffer is flushed", "trees is flushed with 2 rows", "herbs is flushed with 1 row,", "Row 5 arrives"},
				{"Row 10 arrives", "trees is flushed with 4 rows", "Row 11 arrives", "herbs is flushed with 4 rows"},
			},
		},
		"checkpoint": {
			totals:  map[string][2]int64{"page images": {1, 0}},
			stories: [2][]string{{"of 64 bytes describes", "is written to its file", "holds an image", "of 63 bytes describes"}},
		},
		"waiting": {
			totals: map[string][2]int64{"flushes": {1, 2}},
			stories: [2][]string{
				{"misses the 2 rows in the buffer", "is flushed with 4 rows", "first row is 4"},
				{"the flush comes first", "is flushed with 1 row", "Row 2 arrives", "the flush comes first", "first row is 2"},
			},
		},
		"crash": {
			totals: map[string][2]int64{"records replayed": {4, 2}},
			stories: [2][]string{
				{"1 dirty page, and 2 records", "INSERT+INIT", "COMMIT", "first row is 3"},
				{"1 dirty page, and 1 record ", "MULTI_INSERT+INIT", "COMMIT", "first row is 3"},
			},
		},
	}
	r := builtIn(t)
	if len(r.Lessons) != len(want) {
		t.Errorf("%d lessons, want %d", len(r.Lessons), len(want))
	}
	for _, l := range r.Lessons {
		if l.Stopped != "" {
			t.Errorf("%s: %s", l.Name, l.Stopped)
		}
		for g, totals := range want[l.Name].totals {
			if got := [2]int64{l.total(0, g), l.total(1, g)}; got != totals {
				t.Errorf("%s: %s are %v, want %v", l.Name, g, got, totals)
			}
		}
		for side, story := range want[l.Name].stories {
			l.tells(t, side, story...)
		}
	}
}

// assemble returns the bytes of some parts, and checks that their fields name
// each byte once.
func assemble(t *testing.T, r *Recording, parts []ref[partView]) (whole []byte) {
	t.Helper()
	for _, place := range parts {
		p := get(t, r, place)
		size := 0
		for _, f := range p.Fields {
			size += get(t, r, f).Size
		}
		shown, err := hex.DecodeString(p.Hex)
		if p.Hex == "" {
			shown = make([]byte, size)
		}
		if err != nil || p.At != len(whole) || len(shown) != size {
			t.Fatalf("%s at %d has %d bytes and fields for %d, after %d bytes (%v)", p.Name, p.At, len(shown), size, len(whole), err)
		}
		whole = append(whole, shown...)
	}
	return whole
}

// checkBytes holds each record to its CRC, and each page to its checksum's lanes.
func checkBytes(t *testing.T, r *Recording) {
	t.Helper()
	records, pages := map[ref[walView]]bool{}, map[ref[pageView]]bool{}
	for _, l := range r.Lessons {
		for _, s := range slices.Concat(opened(l.Frames, 0), opened(l.Frames, 1)) {
			pages[s.Page] = true
			for _, record := range s.Log.Records {
				records[record] = true
			}
		}
	}
	delete(pages, 0)
	if len(records) == 0 || len(pages) == 0 {
		t.Fatal("there is nothing to check")
	}
	for place := range records {
		record := get(t, r, place)
		raw := assemble(t, r, record.Parts)
		if crc := checksum.CRC32C(checksum.CRC32C(0, raw[24:]), raw[:20]); len(raw) != record.Size || crc != binary.LittleEndian.Uint32(raw[20:]) {
			t.Errorf("%s at %s fails its CRC", record.Name, record.LSN)
		}
	}
	for place := range pages {
		view := get(t, r, place)
		shown := assemble(t, r, view.Parts)
		if len(shown) != page.Size {
			t.Fatalf("%s has %d bytes", view.Name, len(shown))
		}
		folded, _ := strconv.ParseUint(strings.Fields(view.Name)[1], 10, 32)
		block := uint32(folded)
		for _, lane := range view.Lanes {
			sum, _ := strconv.ParseUint(lane, 16, 32)
			folded ^= sum
		}
		sum := checksum.Page(shown, block, 0)
		if view.Checksum != fmt.Sprintf("0x%04X", sum) || uint16(folded%65535+1) != sum || view.State == written && (*page.Page)(shown).Checksum() != sum {
			t.Errorf("%s, %s, does not agree with its checksum", view.Name, view.State)
		}
	}
}

func TestLessonsShowEveryByteOnce(t *testing.T) { checkBytes(t, builtIn(t)) }

const varied = `
CREATE TABLE t (a int PRIMARY KEY, b text, c smallint, d numeric, e bool, f timestamptz);
CREATE INDEX ON t (e, c);
INSERT INTO t SELECT g, repeat('é', g * 20), NULL, g / 7.0, true, '2001-02-03' FROM generate_series(1, 9) g;
INSERT INTO t VALUES (10, repeat('long ', 60000), 3, NULL, NULL, NULL);
CREATE UNLOGGED TABLE u AS SELECT a, c FROM t;
CREATE TABLE s (id serial, name text);
COPY s (name) FROM STDIN;
one
tw\\o
\.
CHECKPOINT;
`

// summing is a session that adds up the counters of its statements.
type summing struct {
	*tamsim.Session
	sum *tamsim.Counters
}

func (s summing) Run(ctx context.Context, sql string, c tamsim.Client) error {
	c.Done = func(result tamsim.Result) error {
		s.sum.Merge(&result.Counters)
		return nil
	}
	return s.Session.Run(ctx, sql, c)
}

func TestPagesAreThoseOfAnUnwatchedRun(t *testing.T) {
	r := own(t, Config{Designs: [2]string{"pg18", "tuned"}}, varied, false)
	checkBytes(t, r)
	l := r.Lessons[0]
	for side, run := range l.Runs {
		dir := t.TempDir()
		db, err := tamsim.Open(dir, tamsim.WithSetting("tamsim.design", run.Design), tamsim.WithSetting("wal_segment_size", "1MB"), tamsim.WithSetting("fsync", "off"))
		if err != nil {
			t.Fatal(err)
		}
		var sum tamsim.Counters
		err = textScript(varied)(t.Context(), psql.New(summing{db.Session(), &sum}, psql.Options{}, io.Discard, t.Output()))
		info, tableErr := db.Table("t")
		if err := errors.Join(err, tableErr, db.Close()); err != nil {
			t.Fatal(err)
		}
		for g, want := range (counts{"pins": sum.BufferPins, "locks": sum.PageLocks, "WAL records": sum.WALRecords, "WAL bytes": sum.WALBytes}) {
			if got := l.total(side, g); got != want {
				t.Errorf("%s: the page counts %d %s, and the engine %d", run.Design, got, g, want)
			}
		}

		var last []byte
		for _, s := range l.steps(side) {
			if s.Page != 0 && get(t, r, s.Page).Name == "block 0 of t" {
				last = assemble(t, r, get(t, r, s.Page).Parts)
			}
		}
		file, err := os.ReadFile(filepath.Join(dir, info.Path))
		if err != nil || !bytes.Equal(last, file[:page.Size]) {
			t.Errorf("%s: the last page shown is not the one in the file (%v)", run.Design, err)
		}
	}
}

func TestFieldsAreDecoded(t *testing.T) {
	r := own(t, Config{}, "CREATE TABLE t (a smallint, b text, c int, d bigint); INSERT INTO t VALUES (7, 'ivy', NULL, -2);", false)
	steps := r.Lessons[0].steps(0)
	parts := get(t, r, steps[len(steps)-1].Page).Parts
	var got []string
	for _, place := range get(t, r, parts[len(parts)-1]).Fields[3:] {
		f := get(t, r, place)
		got = append(got, fmt.Sprintf("%s:%d=%s", get(t, r, f.Meaning).Name, f.Size, f.Value))
	}
	const want = "ctid:6=(0,1) infomask2:2=4 infomask:2=0x0803 hoff:1=24 null bitmap:1= a:2=7 length:1=3 bytes b:3=ivy padding:2= d:8=-2"
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

func TestAStepMarksWhatItChanged(t *testing.T) {
	r := own(t, Config{}, "CREATE TABLE t AS SELECT 1 AS a; CHECKPOINT; INSERT INTO t VALUES (2);", false)
	var got []string
	for _, s := range r.Lessons[0].steps(0) {
		if !strings.HasPrefix(get(t, r, s.Statement), "CREATE") && s.View == "page" {
			got = append(got, fmt.Sprintf("%s%v", get(t, r, s.Page).State, s.Changed))
		}
	}
	// The checksum; nothing; then pd_lower, pd_upper, a line pointer and a tuple.
	if want := []string{"written[[8 10]]", "clean[]", "dirty[[12 13] [14 15] [28 32] [8128 8160]]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScannersShowTheirSteps(t *testing.T) {
	const line = `1,twenty plain letters,"a,b",and twenty more here` + "\n"
	r := own(t, Config{Designs: [2]string{"pg18+tamsim.copy_scanner=v3", "pg18+tamsim.copy_scanner=mask"}},
		"CREATE TABLE t (a int, b text, c text, d text);\nCOPY t FROM STDIN (FORMAT csv);\n"+line+line+"\\.\n", false)
	last := func(side int) input {
		steps := r.Lessons[0].steps(side)
		return get(t, r, steps[len(steps)-1].Input)
	}
	if got, want := last(0).How[:len(line)], "VvvvvvvvvvvvvvvvVvvvvvvsVvvsVvvvvvvvvvvvvvvvVvvvvs"; got != want {
		t.Errorf("v3 scanned\n%s%s, want\n%s", line, got, want)
	}
	if got, want := last(1).Masks[3], "01000000000000000000001000001000000000000000000001"; got != want {
		t.Errorf("the ends of\n%s%s, want\n%s", line, got, want)
	}
}

func TestAnOutsidersBufferAndAMShow(t *testing.T) {
	r := own(t, Config{
		Designs: [2]string{"v25+tamsim.insert_buffer=mine", "v25+default_table_access_method=lsm"},
		Options: []tamsim.Option{tamsim.WithBuffer("mine", tam.NewHeapBuffer)},
	}, "CREATE TABLE t AS SELECT g FROM generate_series(1, 2) g;", false)
	r.Lessons[0].tells(t, 0, "mine buffer", "heap access method", "forms a tuple", "flushed with 2 rows", "MULTI_INSERT")
	r.Lessons[0].tells(t, 1, "lsm access method", "flushed with 2 rows")
}

func TestRecoveryRebuildsAnIndex(t *testing.T) {
	r := own(t, Config{Designs: [2]string{"pg18", "tuned+tamsim.copy_workers=1"}},
		"CREATE TABLE t (k char(480) PRIMARY KEY, n serial, at timestamptz DEFAULT '2001-02-03');\nCOPY t (k) FROM STDIN;\n"+
			strings.Join(strings.Split("abcdefghijklmnopqrst", ""), "\n")+"\n\\.\n", true)
	checkBytes(t, r)
	for side, run := range r.Lessons[0].Runs {
		r.Lessons[0].tells(t, side, "it splits", "The power fails", "Recovery reads the SPLIT_R record")
		steps := r.Lessons[0].steps(side)
		levels := get(t, r, steps[len(steps)-1].Tree).Levels
		if len(levels) != 2 || levels[1][0].First != "a" || levels[1][1].Last != "t" || levels[1][0].Items+levels[1][1].Items != 20 {
			t.Errorf("%s: after recovery the tree is %v", run.Design, levels)
		}
	}
	if !bytes.Contains(marshal(r), []byte("2001-02-03 00:00:00+00")) {
		t.Error("no field has the timestamp as its value")
	}
}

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

func TestALivePageStaysUnder10MB(t *testing.T) {
	r := own(t, Config{Engine: &Engine{Wasm: make([]byte, 6_400_000)}}, "CREATE TABLE t AS SELECT g FROM generate_series(1, 300) g", false)
	var html bytes.Buffer
	if err := r.WriteHTML(&html); err != nil || html.Len() >= 10_000_000 || r.size < maxJSON {
		t.Errorf("%d bytes, with %d of the recording's room used: %v", html.Len(), r.size, err)
	}
}

// The names in captions must follow the code when it changes.
func TestCaptionsNameRealFunctions(t *testing.T) {
	declared := map[string]bool{}
	declaration := regexp.MustCompile(`(?m)^func (?:\(\w* ?\*?(\w+)\) )?(\w+)`)
	err := filepath.WalkDir("../../..", func(path string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		pkg := strings.Replace(filepath.Base(filepath.Dir(path)), "..", "tamsim", 1)
		for _, match := range declaration.FindAllSubmatch(text, -1) {
			declared[strings.Replace(fmt.Sprintf("%s.%s.%s", pkg, match[1], match[2]), "..", ".", 1)] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	if heads := regexp.MustCompile(`(?m)^\w.* \|`).FindAllString(sentencesFile, -1); len(captions()) != len(heads) {
		t.Errorf("%d of %d entries were read", len(captions()), len(heads))
	}
	for name, c := range captions() {
		if c.Go != "" && !declared[c.Go] {
			t.Errorf("%s: there is no function %s", name, c.Go)
		}
	}
}

// No compiler sees that a call names a sentence, and gives it what it needs.
func TestEachCallFitsItsSentence(t *testing.T) {
	files, _ := filepath.Glob("*.go")
	unused := maps.Clone(captions())
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			call, _ := node.(*ast.CallExpr)
			if call == nil || !regexp.MustCompile(`^r\.(tell|endStatement|statementFailed)`).MatchString(types.ExprString(call.Fun)) {
				continue
			}
			at := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { _, is := arg.(*ast.BasicLit); return is })
			if at < 0 {
				continue
			}
			entry, _ := strconv.Unquote(types.ExprString(call.Args[at]))
			if c, ok := captions()[entry]; !ok || strings.Count(c.Says, "%") != len(call.Args[at+1:]) {
				t.Errorf("%s does not fit %q", types.ExprString(call), c.Says)
			}
			delete(unused, entry)
		}
	}
	for entry, c := range unused {
		if !strings.HasPrefix(c.Says, "One %s record of %s") {
			t.Errorf("nothing tells %q", entry)
		}
	}
}
