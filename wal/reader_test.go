package wal

import (
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/tam/vfs"
)

var (
	dumpedRecord = regexp.MustCompile(`\d+/ *(\d+), tx: +(\d+), lsn: (\S+), prev (\S+),`)
	dumpedBlock  = regexp.MustCompile(`blkref #\d+: rel \S+( fork \w+)? blk \d+( FPW)?`)
)

// compareWithWaldump checks that we and pg_waldump see the same records.
func compareWithWaldump(t *testing.T, dir string) (records int) {
	var ours []string
	var first, end LSN
	padded := func(l LSN) string { return fmt.Sprintf("%X/%08X", uint32(l>>32), uint32(l)) }
	check(readAll(Config{FS: vfs.OS, Dir: dir}, func(r *Record) {
		if first == 0 {
			first = r.LSN
		}
		end = r.End
		line := fmt.Sprintf("%d %d %s %s", r.Length, r.XID, padded(r.LSN), padded(r.Prev))
		for _, b := range r.Blocks {
			fork := []string{"", " fork fsm", " fork vm", " fork init"}[b.Fork]
			line += fmt.Sprintf("blkref #%d: rel %d/%d/%d%s blk %d", b.ID, b.Tablespace, b.Database, b.File, fork, b.Block)
			if b.Page != nil {
				line += " FPW"
			}
		}
		ours = append(ours, line)
	}))
	// Without an end it reads on, which shows whether we stopped too soon.
	out, _ := exec.Command(filepath.Join(pgtest.Bin(t), "pg_waldump"), "-p", dir, "-s", first.String()).Output()
	var theirs []string
	for line := range strings.Lines(string(out)) {
		if fields := dumpedRecord.FindStringSubmatch(line); fields != nil {
			theirs = append(theirs, strings.Join(fields[1:], " ")+strings.Join(dumpedBlock.FindAllString(line, -1), ""))
		}
	}
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("from %v to %v (-pg_waldump +ours):\n%.3000s", first, end, diff)
	}
	return len(ours)
}

func TestWaldumpReadsOurLog(t *testing.T) {
	pgtest.Bin(t)
	cfg := config(vfs.OS)
	cfg.Dir = t.TempDir()
	if want, got := len(fill(create(t, cfg))), compareWithWaldump(t, cfg.Dir); got != want {
		t.Errorf("%d records, want %d", got, want)
	}
}

func TestWeReadTheServersLog(t *testing.T) {
	server := pgtest.Start(t, "wal_compression=pglz", "wal_level=logical", "wal_keep_size=1GB")
	pgtest.Query(t, pgtest.Connect(t, server), `
		CREATE TABLE t AS SELECT g FROM generate_series(1, 1000) g;
		CHECKPOINT; SELECT pg_switch_wal();
		BEGIN; SAVEPOINT s; INSERT INTO t VALUES (1); COMMIT`)
	check(server.Stop())
	if n := compareWithWaldump(t, filepath.Join(server.DataDir(), "pg_wal")); n < 1000 {
		t.Errorf("only %d records", n)
	}
}

// FuzzDecode goes behind the CRC, which would stop nearly all of FuzzReader's
// mutations.
func FuzzDecode(f *testing.F) {
	rng := rand.New(rand.NewPCG(2, 2))
	for range 20 {
		record, _ := (&assembler{fullPageWrites: true}).assemble(randomRecord(rng), 0)
		f.Add(record[HeaderSize:])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := new(decoder).decode(append(make([]byte, HeaderSize), body...))
		if err != nil {
			return
		}
		size := len(r.Main)
		for _, b := range r.Blocks {
			size += len(b.Data) + b.ImageLength
		}
		if size > len(body) {
			t.Errorf("%d bytes came out of %d", size, len(body))
		}
	})
}

// FuzzReader writes a patch over a sound log, which keeps its inputs small.
func FuzzReader(f *testing.F) {
	const name = "000000010000000000000001"
	fs := vfs.NewMem()
	l := create(f, config(fs))
	insert(l, filled(1, 10))
	insert(l, filled(2, pageSize))
	check(l.Close())
	sound := must(disk.ReadFile(fs, name))[:2*pageSize]
	for _, at := range []uint16{0, 16, 32, longHeaderSize, 80, pageSize, pageSize + 16} {
		f.Add(at, []byte{0xFF, 0xFF, 0xFF})
	}
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		fs := vfs.NewMem()
		file := must(fs.Create(name))
		must(file.WriteAt(sound, 0))
		must(file.WriteAt(patch, int64(at)%(2*pageSize)))
		var end LSN
		err := readAll(Config{FS: fs, Dir: "/"}, func(r *Record) {
			if r.LSN < end || r.End < r.LSN+LSN(r.Length) {
				t.Fatalf("a record from %v to %v follows %v", r.LSN, r.End, end)
			}
			end = r.End
		})
		if err != nil && pgerr.From(err).Code != pgerr.UndefinedFile {
			t.Error(err)
		}
	})
}
