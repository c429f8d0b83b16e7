package enginetest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tamsim/tamsim"
)

// keyKinds spell a key's columns for the child and the parent, and the key of a number g.
var keyKinds = []struct{ child, parent, names, values string }{
	{"k int4", "k int4", "k", "g"},
	{"k int8", "k int2", "k", "g - 1000"},
	{"k int8", "k int8", "k", "(g - 1000) * 4294967311"},
	{"k int4", "k numeric", "k", "g"},
	{"k numeric(9,2)", "k numeric", "k", "g"},
	{"k char(9)", "k text", "k", "'k' || g"},
	{"k uuid", "k uuid", "k", "md5(g::text)::uuid"},
	{"k date, j text", "j text, k date", "k, j", "date '2024-01-01' + g / 7, nullif(g % 7, 6)::text"},
}

// loadChildren runs a seeded load, and returns how it ended and what it left. Some
// of the parents are there only as rolled-back rows, and others after such a row.
func loadChildren(s session, seed uint64) (outcome string, descents int64) {
	rng := rand.New(rand.NewPCG(seed, 3))
	pick := func(choices ...string) string { return choices[rng.IntN(len(choices))] }
	kind, parents := keyKinds[seed%uint64(len(keyKinds))], 1+rng.IntN(2500)
	fill := func(table, numbers string) string {
		return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM (%s) numbers;", table, kind.names, kind.values, numbers)
	}
	upTo := func(n int) string { return fmt.Sprintf("SELECT g FROM generate_series(1, %d) g", n) }
	s.exec(fmt.Sprintf(`DROP TABLE IF EXISTS c, p; CREATE TABLE p (%s, UNIQUE (%s)) USING %[7]s;
		CREATE TABLE c (id serial PRIMARY KEY, up int DEFAULT %[3]s REFERENCES c, %s, FOREIGN KEY (%[2]s) REFERENCES p (%[2]s) %[5]s %s) USING %[8]s`,
		kind.parent, kind.names, pick("NULL", "1", "3000", "3000", "3000", "3001"), kind.child, pick("", "", "", "MATCH FULL"), pick("", "INITIALLY DEFERRED"),
		pick("heap", "heap", "lsm"), pick("heap", "heap", "lsm")))
	s.exec("BEGIN;" + fill("p", upTo(parents+2)) + "ROLLBACK")
	s.exec(fill("p", upTo(parents)))
	children := fmt.Sprintf("SELECT 1 + n * 7919 %% %d AS g FROM generate_series(1, 3000) n", parents+rng.IntN(2)*rng.IntN(4))
	result, err := s.Exec(s.t.Context(), fill("c", children))
	if e, ok := errors.AsType[*tamsim.Error](err); ok {
		outcome = e.Verbose()
	}
	return outcome + s.text("TABLE c"), indexCounter(result, "descents")
}

func TestKeysInBatchesGiveTheRowsAndErrorOfKeysByRow(t *testing.T) {
	db := open(t, "")
	s := connect(t, db)
	s.exec("SET work_mem = '64kB'") // which the keys of a larger load fill
	var refused, stored int
	for seed := range uint64(32) {
		s.exec("SET tamsim.key_check = row")
		want, byRow := loadChildren(s, seed)
		s.exec("SET tamsim.key_check = batch")
		got, inBatches := loadChildren(s, seed)
		switch {
		case got != want:
			t.Fatalf("seed %d: in batches\n%.300s\nand by row\n%.300s", seed, got, want)
		case strings.Contains(want, "23503"):
			refused++
		case inBatches >= byRow:
			t.Errorf("seed %d: %d descents in batches, and %d by row", seed, inBatches, byRow)
		default:
			stored++
		}
		mustBeSound(t, db)
	}
	if refused < 5 || stored < 5 {
		t.Errorf("%d loads were refused and %d stored", refused, stored)
	}
}

const family = "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p); CREATE TABLE loose (p int); INSERT INTO p VALUES (1);"

func TestUncommittedParentDoesNotCount(t *testing.T) {
	for _, check := range []string{"row", "batch"} {
		db := open(t, "", tamsim.WithSetting("tamsim.key_check", check))
		first, second := connect(t, db), connect(t, db)
		first.exec(family)
		first.exec("BEGIN; INSERT INTO p VALUES (2); INSERT INTO c VALUES (1), (2)")
		second.refuse("INSERT INTO c VALUES (2)", "23503")
		second.exec("INSERT INTO c VALUES (1)") // a second live locker does not wait
		first.exec("ROLLBACK")
		second.refuse("INSERT INTO c VALUES (2)", "23503")
		first.exec("INSERT INTO p VALUES (2)")
		second.exec("INSERT INTO c VALUES (2)")
		second.expect("TABLE c", "1\n2")
	}
}

// In each race, the second statement begins while the first one's transaction is open.
func TestRaceLeavesNoOrphan(t *testing.T) {
	for _, race := range []struct{ first, second, code, children string }{
		{"INSERT INTO c VALUES (1)", "TRUNCATE p CASCADE", "", ""},
		{"TRUNCATE p CASCADE", "INSERT INTO c VALUES (1)", "23503", ""},
		{"INSERT INTO loose VALUES (2)", "ALTER TABLE loose ADD FOREIGN KEY (p) REFERENCES p", "23503", ""},
		{"ALTER TABLE loose ADD FOREIGN KEY (p) REFERENCES p", "INSERT INTO loose VALUES (2)", "23503", ""},
		{"CREATE TABLE d (p int REFERENCES p); INSERT INTO d VALUES (1)", "TRUNCATE p, c", "0A000", ""},
		{"CREATE TABLE d (p int REFERENCES p); INSERT INTO d VALUES (1)", "DROP TABLE p, c", "2BP01", ""},
		{"INSERT INTO loose VALUES (1); COMMIT; BEGIN; TRUNCATE p, c", "ALTER TABLE loose ADD FOREIGN KEY (p) REFERENCES p", "23503", ""},
		{"DROP TABLE p CASCADE", "CREATE TABLE d (p int REFERENCES p)", "42P01", ""},
		{"ALTER TABLE c DROP CONSTRAINT c_p_fkey; INSERT INTO c VALUES (2)", "TRUNCATE p CASCADE", "", "2"},
	} {
		db := open(t, "")
		first, second := connect(t, db), connect(t, db)
		first.exec(family)
		first.exec("BEGIN;" + race.first)
		second.exec("SET lock_timeout = 1")
		second.refuse(race.second, "55P03")
		second.exec("RESET lock_timeout")
		ended := make(chan error)
		go func() {
			_, err := second.Exec(t.Context(), race.second)
			ended <- err
		}()
		time.Sleep(5 * time.Millisecond) // if it is not waiting by now, the outcome is the same
		first.exec("COMMIT")
		if err := <-ended; race.code != "" {
			_ = wantCode(t, err, race.code)
		} else if err != nil {
			t.Errorf("%s after %s: %v", race.second, race.first, err)
		}
		first.expect("TABLE c", race.children)
		mustBeSound(t, db)
	}
}

// Sessions add parents and children, roll back, and empty the tables, all at once.
func TestBusySessionsLeaveNoOrphan(t *testing.T) {
	db := open(t, "")
	connect(t, db).exec(family + "CREATE TABLE late (p int REFERENCES p INITIALLY DEFERRED)")
	var mu sync.Mutex
	outcomes := map[string]int{}
	var group sync.WaitGroup
	for i, design := range []string{"pg18", "v25", "tuned", "tuned"} {
		group.Go(func() {
			s, rng := connect(t, db), rand.New(rand.NewPCG(uint64(i), 5))
			s.exec("SET tamsim.design = " + design)
			for range 150 {
				code := randomFamilyTransaction(t.Context(), s, rng)
				mu.Lock()
				outcomes[code]++
				mu.Unlock()
			}
		})
	}
	watcher := connect(t, db)
	for range 50 {
		// Adding a key again looks at every row, while the others are at work.
		orphans := "ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p; ALTER TABLE late ADD FOREIGN KEY (p) REFERENCES p"
		if _, err := watcher.Exec(t.Context(), "BEGIN;"+orphans); err != nil {
			_ = wantCode(t, err, "40P01")
		}
		watcher.exec("ROLLBACK")
	}
	group.Wait()
	mustBeSound(t, db)
	for code := range outcomes {
		if !strings.Contains("23503 23505 40P01", code) {
			t.Errorf("transactions ended with %v", outcomes)
		}
	}
	if outcomes[""] == 0 || outcomes["23503"] == 0 {
		t.Errorf("transactions ended with %v", outcomes)
	}
}

func randomFamilyTransaction(ctx context.Context, s session, rng *rand.Rand) (code string) {
	sql := "BEGIN;"
	for range 1 + rng.IntN(3) {
		sql += fmt.Sprintf("INSERT INTO %s VALUES (%d);", []string{"p", "c", "late"}[rng.IntN(3)], rng.IntN(12))
	}
	if rng.IntN(25) == 0 {
		sql = "BEGIN; TRUNCATE p CASCADE;"
	}
	_, err := s.Exec(ctx, sql+[]string{"COMMIT", "COMMIT", "ROLLBACK"}[rng.IntN(3)])
	if e, ok := errors.AsType[*tamsim.Error](err); ok {
		code = string(e.Code)
		_, _ = s.Exec(ctx, "ROLLBACK") // if it fails, so does the next transaction
	}
	return code
}

func TestCheckFindsAnOrphan(t *testing.T) {
	db := open(t, "")
	s := connect(t, db)
	s.exec(family + "INSERT INTO loose VALUES (8); ALTER TABLE loose ADD FOREIGN KEY (p) REFERENCES p NOT VALID")
	mustBeSound(t, db)
	s.exec("ALTER TABLE c DISABLE TRIGGER ALL; INSERT INTO c VALUES (1), (NULL), (9); ALTER TABLE c ENABLE TRIGGER ALL")
	findings, err := db.Check(t.Context())
	if want := `foreign key "c_p_fkey": Key (p)=(9) is not present in table "p".`; len(findings) != 1 || !strings.Contains(fmt.Sprint(findings), want) {
		t.Errorf("check finds %v, %v", findings, err)
	}
}
