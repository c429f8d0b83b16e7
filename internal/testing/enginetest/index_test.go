package enginetest

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
)

var indexInserts = []string{"row", "leaf"}

func indexCounter(r tamsim.Result, name string) int64 {
	for counter, n := range r.Counters.All() {
		if counter == "index "+name {
			return n
		}
	}
	return 0
}

func mustBeSound(t *testing.T, db *tamsim.DB) {
	t.Helper()
	if findings, err := db.Check(t.Context()); findings != nil || err != nil {
		t.Errorf("check finds %v, %v", findings, err)
	}
}

// faultyInput has up to three faults, of any kinds and in any order.
func faultyInput(rng *rand.Rand) string {
	lines := make([]string, 1+rng.IntN(2500))
	for i := range lines {
		lines[i] = fmt.Sprintf("%d\tk%d\t%d", i*7919%10007, i, i%7)
	}
	for range rng.IntN(4) {
		long := make([]byte, 1400)
		for i := range long {
			long[i] = byte(rng.Uint32())
		}
		at, other := rng.IntN(len(lines)), rng.IntN(len(lines))
		lines[at] = []string{
			fmt.Sprintf("%d\tnew%d\t0", other*7919%10007, at), fmt.Sprintf("%d\tk%d\t0", 20000+at, other), "-1\tnew\t0",
			fmt.Sprintf("-1\t%x\t0", long), fmt.Sprintf("-2\t%x\t0", long), "x\tunparsed\t0", "\\N\tnull\t0", "-3\t\\N\t0",
		}[rng.IntN(8)]
	}
	return strings.Join(lines, "\n") + "\n"
}

func TestLeafGivesTheRowsAndErrorsOfRow(t *testing.T) {
	db := open(t, "")
	s := connect(t, db)
	codes := map[string]bool{}
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		input, am := faultyInput(rng), []string{"heap", "heap", "lsm"}[seed%3]
		s.exec(fmt.Sprintf("SET work_mem = '%dkB'; SET tamsim.batch_rows = %d", 64<<rng.IntN(4), 1+rng.IntN(1000)))
		var outcomes []string
		for _, way := range indexInserts {
			s.exec("SET tamsim.index_insert = " + way + "; DROP TABLE IF EXISTS t;" +
				"CREATE TABLE t (a int PRIMARY KEY, b text UNIQUE, c int) USING " + am + "; CREATE INDEX ON t (c); INSERT INTO t VALUES (-1, 'old', 0)")
			_, err := s.copyIn("COPY t FROM STDIN", input)
			outcome := s.text("SELECT count(*), sum(a) FROM t")
			if e, ok := errors.AsType[*tamsim.Error](err); ok {
				outcome += e.Verbose()
				codes[string(e.Code)] = true
			}
			outcomes = append(outcomes, outcome)
		}
		if outcomes[0] != outcomes[1] {
			t.Errorf("seed %d:\nrow:  %s\nleaf: %s", seed, outcomes[0], outcomes[1])
		}
		mustBeSound(t, db)
	}
	if len(codes) != 4 {
		t.Errorf("the inputs met only %v", codes)
	}
	// A query's later row fails while the duplicate is still waiting.
	s.refuse("INSERT INTO t SELECT 50000 + g % 10, NULL, 1 / (20 - g) FROM generate_series(1, 30) g", "23505")
}

func TestLeafSharesDescentsAndRecords(t *testing.T) {
	const rows = 20000
	var input strings.Builder
	for i := range rows {
		fmt.Fprintf(&input, "%d\t%x\t%d\n", i, md5.Sum(fmt.Append(nil, i)), i%7)
	}
	s := connect(t, open(t, ""))
	results := map[string]tamsim.Result{}
	for _, way := range indexInserts {
		s.exec("SET work_mem = '1MB'; SET tamsim.index_insert = " + way + "; DROP TABLE IF EXISTS t;" +
			"CREATE TABLE t (a int PRIMARY KEY, b text, c int); CREATE INDEX ON t (b); CREATE INDEX ON t (c)")
		if plan := s.text("EXPLAIN INSERT INTO t SELECT * FROM t"); !strings.Contains(plan, "Index insert: "+way) {
			t.Errorf("under %s, the plan is\n%s", way, plan)
		}
		result, err := s.copyIn("COPY t FROM STDIN", input.String())
		if results[way] = result; err != nil || indexCounter(result, "entries") != 3*rows {
			t.Fatalf("%s: %d entries, %v", way, indexCounter(result, "entries"), err)
		}
	}
	row, leaf := results["row"], results["leaf"]
	if a, b := indexCounter(row, "descents"), indexCounter(leaf, "descents"); b > a/20 {
		t.Errorf("row descends %d times, and leaf %d", a, b)
	}
	if a, b := row.Counters.WALBytes, leaf.Counters.WALBytes; b > a*7/10 {
		t.Errorf("row logs %d bytes, and leaf %d", a, b)
	}
}

func TestKeysInOrderDoNotWaitForWorkMem(t *testing.T) {
	s := connect(t, open(t, ""))
	// Row 8200 is a duplicate, and the sequence tells how many were read after it.
	for key, wantAll := range map[string]bool{"g": false, "g * 7919 % 20011": true} {
		s.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (n serial, a int PRIMARY KEY); " +
			"INSERT INTO t SELECT 0, " + key + " FROM generate_series(8200, 8200) g")
		s.refuse("INSERT INTO t (a) SELECT "+key+" FROM generate_series(1, 15000) g", "23505")
		if last := s.text("SELECT currval('t_n_seq')"); (last == "15000") != wantAll {
			t.Errorf("with key %s, the duplicate was found after %s rows", key, last)
		}
	}
}

func TestRolledBackKeysCostTheSameEachRound(t *testing.T) {
	s := connect(t, open(t, ""))
	for _, way := range indexInserts {
		s.exec("SET tamsim.index_insert = " + way + "; DROP TABLE IF EXISTS t; CREATE TABLE t (a int PRIMARY KEY)")
		var pins []int64
		for range 300 {
			s.exec("BEGIN")
			pins = append(pins, s.exec("INSERT INTO t SELECT generate_series(1, 10)").Counters.BufferPins)
			s.exec("ROLLBACK")
		}
		if pins[299] > pins[1]+5 {
			t.Errorf("%s: the second round pins %d buffers, and the last %d", way, pins[1], pins[299])
		}
		s.expect("SELECT pg_relation_size('t_pkey')", "16384")
	}
}

// The waiter wants keys 1 and 2, and waits for 1. If it held 2 meanwhile, the
// holder of 1 would deadlock on taking 2.
func TestAWaiterHoldsNoLaterKey(t *testing.T) {
	for _, way := range indexInserts {
		for end, want := range map[string]string{"COMMIT": "23505", "ROLLBACK": ""} {
			flushing := make(chan struct{}, 1)
			db := open(t, "", tamsim.WithSetting("tamsim.index_insert", way), tamsim.WithObserver(func(e event.Event) {
				if _, ok := e.(event.Flush); ok {
					flushing <- struct{}{}
				}
			}))
			holder, waiter := connect(t, db), connect(t, db)
			holder.exec("CREATE TABLE t (a int PRIMARY KEY)")
			holder.exec("BEGIN; INSERT INTO t VALUES (1)")
			waiter.exec("SET lock_timeout = '20ms'")
			waiter.refuse("INSERT INTO t VALUES (1), (2)", "55P03")
			<-flushing
			if cleared := indexCounter(holder.exec("INSERT INTO t VALUES (2)"), "entries cleared"); cleared != 0 {
				t.Errorf("%s: the waiter had taken key 2", way)
			}

			waiter.exec("RESET lock_timeout")
			outcome := make(chan error)
			go func() {
				_, err := waiter.Exec(t.Context(), "INSERT INTO t VALUES (1), (2)")
				outcome <- err
			}()
			<-flushing
			holder.exec(end)
			if err := <-outcome; want != "" {
				_ = wantCode(t, err, want)
			} else if err != nil {
				t.Error(err)
			}
			holder.expect("SELECT count(*) FROM t", "2")
		}
	}
}

func TestSessionsShareTheTrees(t *testing.T) {
	db := open(t, "", tamsim.WithSetting("shared_buffers", "1MB"), tamsim.WithSetting("work_mem", "64kB"))
	s := connect(t, db)
	s.exec("CREATE TABLE t (a int PRIMARY KEY, b text UNIQUE, c int, d text); CREATE INDEX ON t (c)")
	var sessions sync.WaitGroup
	for i := range 4 {
		sessions.Go(func() {
			s := connect(t, db)
			for round := range 6 {
				// Each range of keys is tried by two sessions.
				_, err := s.Exec(t.Context(), fmt.Sprintf(`SET tamsim.index_insert = %s;
					INSERT INTO t SELECT g, md5(g::text), g %% 3, CASE WHEN g %% 97 = 0 THEN repeat(md5(g::text), 9000) END
					FROM generate_series(%d, 6000, 12) g`, indexInserts[(i+round)%2], 1+round*2+i/2))
				if e, ok := errors.AsType[*tamsim.Error](err); err != nil && (!ok || e.Code != "23505") {
					t.Error(err)
				}
			}
		})
	}
	sessions.Wait()
	s.expect("SELECT count(*), sum(a) FROM t", "6000|18003000")
	mustBeSound(t, db)
}

// A large load of an lsm table calls back for rows that are not yet in its store.
func TestUniqueCheckSeesRowsInAnOpenSSTable(t *testing.T) {
	dir := t.TempDir()
	const load = "INSERT INTO t SELECT g %% %d, repeat('x', 1000) FROM generate_series(1, 2000) g"
	for _, way := range indexInserts {
		db := open(t, dir, tamsim.WithSetting("tamsim.index_insert", way))
		s := connect(t, db)
		s.exec("DROP TABLE IF EXISTS t; CREATE TABLE t (a int PRIMARY KEY, b text) USING lsm")
		s.refuse("INSERT INTO t SELECT least(g, 1999), repeat('x', 1000) FROM generate_series(1, 2000) g", "23505")
		s.refuse("INSERT INTO t SELECT g, repeat('x', 1000 + 0 / (1990 - g)) FROM generate_series(1, 2000) g", "22012")
		closeDB(t, db)

		// The rows of that last sstable are gone, and their TIDs will be used again.
		db = open(t, dir, tamsim.WithSetting("tamsim.index_insert", way))
		s = connect(t, db)
		s.exec(fmt.Sprintf(load, 5000))
		s.expect("SELECT count(*) FROM t", "2000")
		mustBeSound(t, db)
		closeDB(t, db)
	}
}

func TestAStalledCopyReportsItsDuplicate(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for a second")
	}
	s := connect(t, open(t, "", tamsim.WithSetting("tamsim.copy_workers", "1"), tamsim.WithSetting("tamsim.batch_rows", "2")))
	s.exec("CREATE TABLE t (a int PRIMARY KEY)")
	input, feed := io.Pipe()
	go func() { _, _ = io.WriteString(feed, strings.Repeat("1\n", 20000)) }()
	err := s.Run(t.Context(), "COPY t FROM STDIN", tamsim.Client{
		CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return input, nil },
		Observe: func(e event.Event) {
			if r, ok := e.(event.RecordInserted); ok && r.Kind == "Btree INSERT_LEAF" {
				_ = feed.CloseWithError(context.Canceled)
			}
		},
	})
	if e := wantCode(t, err, "23505"); e.Line != 2 {
		t.Errorf("the duplicate is on line %d", e.Line)
	}
}

func TestAnAMThatCannotFetchKeepsItsKey(t *testing.T) {
	db := open(t, "", tamsim.WithAM("plain", func(env tam.Env) (tam.AM, error) {
		am, err := lsm.Open(env)
		return struct{ tam.AM }{am}, err
	}))
	s, other := connect(t, db), connect(t, db)
	s.exec("CREATE TABLE t (a int, b text, PRIMARY KEY (a, b)) USING plain")
	s.exec("BEGIN; INSERT INTO t VALUES (1, 'x'), (2, 'x')")
	other.exec("SET lock_timeout = '10ms'")
	other.refuse("INSERT INTO t VALUES (2, 'x')", "55P03")
	s.exec("ROLLBACK")
	other.exec("INSERT INTO t VALUES (2, 'x')")
	_, err := s.copyIn("COPY t FROM STDIN", "1\tx\n2\tx\n3\tx\n")
	if e := wantCode(t, err, "23505"); e.Line != 2 || e.Detail != "Key (a, b)=(2, x) already exists." {
		t.Errorf("the duplicate gives %s", e.Verbose())
	}
	s.refuse("CREATE INDEX ON t (b)", "0A000")
	mustBeSound(t, db)
}

func TestAHeapTableNeverOpensPebble(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	s := connect(t, db)
	s.exec("CREATE TABLE t (a int PRIMARY KEY, b text); INSERT INTO t SELECT g, repeat(md5(g::text), 20000) FROM generate_series(1, 3) g")
	s.expect("SELECT sum(length(b)) FROM t", "1920000")
	mustBeSound(t, db)
	s.exec("TRUNCATE t; DROP TABLE t")
	closeDB(t, db)
	if _, err := os.Stat(filepath.Join(dir, "pebble")); err == nil {
		t.Error("Pebble was opened")
	}
	if files, _ := os.ReadDir(filepath.Join(dir, "base")); len(files) > 0 {
		t.Errorf("the drop left %v", files)
	}
}
