package crosscheck

import (
	"bytes"
	"encoding/json"
	"flag"
	"io"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

var update = flag.Bool("update", false, "record the golden files again, from the server")

func must(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func goldenScript(t *testing.T) io.Reader {
	script, err := os.ReadFile("testdata/golden.sql")
	must(t, err)
	return bytes.NewReader(script)
}

// recordGolden keeps the server's files as they are, and its records decoded as
// far as package wal does, one to a line.
func recordGolden(t *testing.T) {
	twins, err := startJudge(t).openTwins(t.Context(), nil)
	must(t, err)
	defer func() { must(t, twins.close()) }()
	must(t, twins.play(goldenScript(t)))
	for _, table := range twins.db.Tables() {
		path := filepath.Join("testdata", table.Name)
		for _, f := range forks {
			if data, err := os.ReadFile(twins.theirs.path(table.Name) + f.suffix); !os.IsNotExist(err) {
				must(t, err)
				must(t, os.WriteFile(path+f.suffix, data, 0o644))
			}
		}
		var records bytes.Buffer
		for r := range twins.theirs.records(table.Name) {
			must(t, json.NewEncoder(&records).Encode(r))
		}
		must(t, os.WriteFile(path+".jsonl", records.Bytes(), 0o644))
	}
	must(t, twins.err())
}

// evidence is what the server has stored for one table.
type evidence struct {
	path    string
	records iter.Seq[record]
}

// golden returns what the server stored for a table, with its records edited.
func golden(t *testing.T, table string, edit func(n int, r record)) evidence {
	path := filepath.Join("testdata", table)
	describer, err := decode.Records()
	must(t, err)
	lines, err := os.ReadFile(path + ".jsonl")
	must(t, err)
	return evidence{path, func(yield func(record) bool) {
		n := 0
		for line := range bytes.Lines(lines) {
			r := record{describer: describer}
			must(t, json.Unmarshal(line, &r))
			if n++; edit != nil {
				edit(n, r)
			}
			if !yield(r) {
				return
			}
		}
	}}
}

// replayGolden runs the script on tamsim alone. It returns a function that
// compares one of its tables with other evidence.
func replayGolden(t *testing.T) func(table string, theirs evidence) Table {
	dir := t.TempDir()
	db, err := tamsim.Open(dir, tamsim.WithSetting("tamsim.design", "pg18"), tamsim.WithSetting("fsync", "off"))
	must(t, err)
	session := db.Session()
	t.Cleanup(func() {
		session.Close()
		must(t, db.Close())
	})
	ours := ourCluster(t.Context(), db, session, dir)
	ours.log.Start = ours.insertLSN()
	must(t, psql.New(session, psql.Options{}, io.Discard, t.Output()).Script(t.Context(), "", goldenScript(t)))
	ours.finish()
	return func(table string, theirs evidence) Table {
		info, err := db.Table(table)
		must(t, err)
		c := comparison{desc: info.Desc, ours: &ours, theirs: &ours} // which reads the files of both
		c.compareStorage(ours.path(table), theirs.path)
		c.compareWAL(ours.records(table), theirs.records)
		must(t, ours.err)
		return c.Table
	}
}

func TestGoldenPagesAndRecords(t *testing.T) {
	if *update {
		recordGolden(t)
	}
	compare := replayGolden(t)
	for table, want := range map[string][2]int{"typed": {1, 6}, "varying": {6, 20}, "frozen": {2, 3}} {
		if got := compare(table, golden(t, table, nil)); got.Differences != nil || [2]int{got.Pages, got.Records} != want {
			t.Errorf("%s: %d pages and %d records agree, want %v: %v", table, got.Pages, got.Records, want, got.Differences)
		}
	}
}

func wantDifference(t *testing.T, got Table, want string) {
	t.Helper()
	if want == "" && got.Differences != nil || want != "" && (len(got.Differences) != 1 || !strings.Contains(got.Differences[0].String(), want)) {
		t.Errorf("got %v, want %q", got.Differences, want)
	}
}

func TestPageDifferencesAreNamed(t *testing.T) {
	compare := replayGolden(t)
	original, err := os.ReadFile("testdata/typed")
	must(t, err)
	first := (*page.Page)(original).Item(1).Offset()
	for at, want := range map[int]string{
		0: "", 8: "", first: "", first + 8: "", // masked: LSN, checksum, xmin, cid
		10:         "heap block 0, offset 10: pd_flags",
		29:         "line pointer 2",
		1000:       "free space",
		first + 4:  "tuple 1, xmax",
		first + 20: "tuple 1, infomask\n    tamsim:     02 08\n    PostgreSQL: 03 08",
		first + 32: "tuple 1, b\n",
		first + 44: "tuple 1, d\n",
		page.Size:  "number of heap pages",
	} {
		file := append(bytes.Clone(original), make([]byte, at/page.Size*page.Size)...)
		file[at] ^= 1
		theirs := golden(t, "typed", nil)
		theirs.path = filepath.Join(t.TempDir(), "typed")
		must(t, os.WriteFile(theirs.path, file, 0o644))
		wantDifference(t, compare("typed", theirs), want)
	}
}

func TestRecordDifferencesAreNamed(t *testing.T) {
	compare := replayGolden(t)
	for _, c := range []struct {
		n    int
		edit func(record)
		want string
	}{
		{1, func(r record) { r.Main[1]++; r.XID++; r.LSN++ }, ""}, // masked
		{1, func(r record) { r.Main[0] = 0 }, "WAL record 1, MULTI_INSERT+INIT, main data, offset 0: flags"},
		{2, func(r record) { r.Info = 0x80 }, "WAL record 2, INSERT+INIT, kind"},
		{2, func(r record) { r.Blocks[0].Block++ }, "blocks"},
		{2, func(r record) { r.Main[0]++ }, "offset 0: item"},
		{2, func(r record) { r.Length++ }, "length"},
		{2, func(r record) { r.Blocks[0].Data[30]++ }, "offset 30: tuple 4, d\n"},
		{6, func(r record) { r.Blocks[0].Page[10]++ }, "image 0, offset 10: pd_flags"},
		{6, func(r record) { r.Blocks[0].Page = nil }, "image 0, present"},
	} {
		wantDifference(t, compare("typed", golden(t, "typed", func(n int, r record) {
			if n == c.n {
				c.edit(r)
			}
		})), c.want)
	}
}
