package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/tam/vfs"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, fs vfs.FS, threshold int) *tamsim.DB {
	db := must(tamsim.Open("db", tamsim.WithFS(fs), tamsim.WithSetting("wal_segment_size", "1MB"),
		tamsim.WithWALCodec(Open), tamsim.WithCustomSetting(Threshold), tamsim.WithSetting(Threshold.Name, fmt.Sprint(threshold))))
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func exec(t *testing.T, db *tamsim.DB, sql string) tamsim.Result {
	session := db.Session()
	defer session.Close()
	return must(session.Exec(t.Context(), sql))
}

func TestOnlyBatchesReachTheThreshold(t *testing.T) {
	logged := func(design string, threshold int) int64 {
		return exec(t, open(t, vfs.NewMem(), threshold), "SET tamsim.design = "+design+
			"; CREATE TABLE t (a int, b int); INSERT INTO t SELECT g, g % 1000 FROM generate_series(1, 20000) g").Counters.WALBytes
	}
	single, multi := logged("pg18", Threshold.Max), logged("v25", Threshold.Max)
	if zipped := logged("pg18", 512); zipped < single*99/100 {
		t.Errorf("single inserts shrank from %d bytes to %d", single, zipped)
	}
	if zipped := logged("v25", 512); zipped > multi/3 {
		t.Errorf("batches shrank only from %d bytes to %d", multi, zipped)
	}
}

func TestTheThresholdIsFixedAtStart(t *testing.T) {
	_, err := open(t, vfs.NewMem(), 512).Session().Exec(t.Context(), "SET walzip.threshold = 64")
	if e, ok := errors.AsType[*tamsim.Error](err); !ok || e.Code != "55P02" {
		t.Errorf("SET gave %v", err)
	}
}

// load has records of the catalog, the heap, B-trees, TOAST and a sequence, and page images.
const load = `INSERT INTO t (v) SELECT 'row ' || g FROM generate_series(1, 999) g; INSERT INTO t (v, long) VALUES ('long', repeat('ab', 400000))`

func loaded(t *testing.T, threshold int) *vfs.Mem {
	mem := vfs.NewMem()
	db := open(t, mem, threshold)
	exec(t, db, "CREATE TABLE t (id serial PRIMARY KEY, v text, long text); CREATE INDEX ON t (v);"+load)
	exec(t, db, "CHECKPOINT")
	exec(t, db, load)
	must(db.Session().Exec(t.Context(), "BEGIN;"+load))
	return mem
}

func wantWhole(t *testing.T, db *tamsim.DB) {
	if got := exec(t, db, "SELECT count(*), sum(length(long)) FROM t").Rows[0]; !slices.Equal(got, []string{"2000", "1600000"}) {
		t.Errorf("rows and long bytes: %v", got)
	}
	if findings := must(db.Check(t.Context())); len(findings) > 0 {
		t.Error(findings)
	}
}

func TestCommitsSurviveACrash(t *testing.T) {
	for _, threshold := range []int{32, 512} {
		mem := loaded(t, threshold)
		for seed, percent := range []int{0, 50, 100} {
			wantWhole(t, open(t, mem.Crash(percent, rand.New(rand.NewPCG(uint64(seed), 0))), 4096))
		}
	}
}

func TestAProgramWithoutTheCodecRefusesAndErasesNothing(t *testing.T) {
	crashed := loaded(t, 512).Crash(0, nil)
	log := func() (all []byte) {
		for _, name := range slices.Sorted(slices.Values(must(crashed.List("db/pg_wal")))) {
			all = append(all, must(io.ReadAll(io.NewSectionReader(must(crashed.Open("db/pg_wal/"+name)), 0, math.MaxInt64)))...)
		}
		return all
	}
	before := log()
	if _, err := tamsim.Open("db", tamsim.WithFS(crashed)); err == nil || !strings.Contains(err.Error(), "needs a WAL codec") {
		t.Errorf("opening it gave %v", err)
	}
	if !slices.Equal(log(), before) {
		t.Error("the log was changed")
	}
	db := open(t, crashed, 512)
	wantWhole(t, db)

	// Once it is closed, nothing in the log is needed.
	must(0, db.Close())
	plain := must(tamsim.Open("db", tamsim.WithFS(crashed)))
	wantWhole(t, plain)
	must(0, plain.Close())
}
