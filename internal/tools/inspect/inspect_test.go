package inspect

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/internal/tools/decode"
)

// squeeze makes each run of spaces one, so that tests ignore the alignment.
func squeeze(text string) string { return regexp.MustCompile(` +`).ReplaceAllString(text, " ") }

func show(t *testing.T, path string, n uint32, types string) string {
	t.Helper()
	b, err := ReadBlock(path, n)
	if err != nil {
		t.Fatal(err)
	}
	desc, err := ParseTypes(types)
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := b.Print(&out, desc); err != nil {
		t.Fatal(err)
	}
	return squeeze(out.String())
}

func logOf(t *testing.T, dir string) Log {
	records, err := decode.Records()
	if err != nil {
		t.Fatal(err)
	}
	return Log{Dir: dir, Records: records}
}

func wantAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestTheServersFiles(t *testing.T) {
	server := pgtest.Start(t)
	conn := pgtest.Connect(t, server)
	start := pgtest.Query(t, conn, "CREATE EXTENSION pageinspect; SELECT pg_current_wal_insert_lsn()")[0][0]
	pgtest.Query(t, conn, `
		CREATE TABLE t (a int PRIMARY KEY, b numeric(6,2), c text);
		INSERT INTO t VALUES (1, 2.5, E'tab\t'), (2, NULL, repeat('x', 5000)), (3, 0, repeat('y', 500000)), (4, 0, '');
		DELETE FROM t WHERE a = 4;
		ALTER TABLE t ADD d bool; INSERT INTO t VALUES (5, 1, 'é', true)`)
	pgtest.Query(t, conn, "VACUUM t")
	row := pgtest.Query(t, conn, `CHECKPOINT;
		SELECT pg_relation_filepath('t'), pg_relation_filepath('t_pkey'), pg_current_wal_insert_lsn()`)[0]
	file := filepath.Join(server.DataDir(), row[0])

	got := show(t, file, 0, "int, numeric(6,2), character varying, boolean")
	wantAll(t, got, " correct\n", `1 | 2.50 | "tab\t"`, "2 | NULL | xxxx", "... (5000 bytes) (compressed to",
		"3 | 0.00 | (500000 bytes, stored in", "4 0 0 (unused)", "5 | 1.00 | é | t", "all visible")
	for _, item := range pgtest.Query(t, conn, `SELECT format('%s %s %s %s %s %s %s 0x%s', lp, lp_off, lp_len, t_xmin, t_xmax,
			t_field3, t_ctid, upper(lpad(to_hex(t_infomask), 4, '0'))) FROM heap_page_items(get_raw_page('t', 0)) WHERE lp_flags = 1`) {
		wantAll(t, got, item[0])
	}
	wantAll(t, show(t, file, 0, "int"), "(tuple has 3 columns, expected 1)")
	wantAll(t, show(t, file+"_vm", 0, ""), " correct\n", "PPP###")
	wantAll(t, show(t, filepath.Join(server.DataDir(), row[1]), 1, ""), " correct\n", "#SS\n", "B-tree flags 0x0003 leaf, root")

	if err := server.Stop(); err != nil {
		t.Fatal(err)
	}
	log := logOf(t, server.DataDir())
	log.Start, _ = ParseLSN(start)
	log.End, _ = ParseLSN(row[2])
	var totals strings.Builder
	if err := log.PrintTotals(t.Context(), &totals); err != nil {
		t.Fatal(err)
	}
	dump, err := server.Command(t.Context(), "pg_waldump", "-p", log.Dir, "-s", start, "-e", row[2], "--stats=record").Output()
	theirs := regexp.MustCompile(`(?m)^(\w+/\S+) +(\d+) .* (\d+) \([^(]*$`).FindAllStringSubmatch(string(dump), -1)
	if err != nil || len(theirs) < 10 {
		t.Fatalf("pg_waldump: %v\n%s", err, dump)
	}
	for _, line := range theirs {
		wantAll(t, squeeze(totals.String()), "\n"+strings.Join(line[1:], " ")+" ")
	}
}

func TestLaterSegmentsChecksum(t *testing.T) {
	var p page.Page
	p.Init()
	p.SetChecksum(checksum.Page(p[:], segmentBlocks, simd.Auto))
	dir := t.TempDir()
	for _, name := range []string{"7", "7.1"} {
		if err := os.WriteFile(filepath.Join(dir, name), p[:], 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Truncate(filepath.Join(dir, "7"), segmentBlocks*page.Size); err != nil {
		t.Fatal(err)
	}
	heading := fmt.Sprintf("Block %d\n", segmentBlocks)
	wantAll(t, show(t, filepath.Join(dir, "7.1"), 0, ""), heading, " correct\n")
	wantAll(t, show(t, filepath.Join(dir, "7"), segmentBlocks, ""), heading, " correct\n")
	wantAll(t, show(t, filepath.Join(dir, "7"), 0, ""), "WRONG")
	wantAll(t, show(t, filepath.Join(dir, "7"), 1, ""), "all zero")
}

// FuzzPage shows any bytes as a page, and as the one tuple of a sound page,
// under types that are most likely wrong for them.
func FuzzPage(f *testing.F) {
	tuple := []byte("\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x00\x01\x00\x02\x08\x18\x00")
	types := []string{"numeric", "text", "json", "bytea", "date", "timestamp", "timestamptz", "uuid", "float4", "float8", "bool", "char(3)"}
	for i := range types {
		for _, data := range []string{"\x03", "\x05a", "\x07\x00\x00", "\x0dhello", "\x0f\xff\xbf\xff\xff\xff\xff", "\x09\xff\xff\xff", strings.Repeat("\x7e", 16)} {
			f.Add(append(tuple, data...), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, typeIndex uint8) {
		desc, err := ParseTypes(types[int(typeIndex)%len(types)])
		if err != nil {
			t.Fatal(err)
		}
		var raw, sound Block
		copy(raw.Page[:], data)
		sound.Page.Init()
		copy(sound.Page.Add(min(len(data), page.MaxTupleSize)), data)
		for _, b := range []*Block{&raw, &sound} {
			if err := b.Print(io.Discard, desc); err != nil {
				t.Error(err)
			}
		}
	})
}
