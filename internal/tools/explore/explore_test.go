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
