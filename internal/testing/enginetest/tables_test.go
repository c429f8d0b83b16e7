package enginetest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/tam/vfs"
)

// However far a design reads ahead, COPY gives out the numbers that PostgreSQL's would.
func TestCopyTakesTheSameNumbersInEveryDesign(t *testing.T) {
	many := strings.Repeat("1\n", 2500)
	db := open(t, "")
	for _, design := range []string{"pg18", "v25", "tuned"} {
		for _, c := range []struct {
			columns, copy, input string
			failure              string // the error's code and context
			want                 string // the rows' count and greatest id, and the next number
		}{
			{"", "(qty) FROM STDIN", many, "", "2500|2500|2501"},
			{"", "(qty) FROM STDIN", "1\n-1\n" + many, `23514 COPY t, line 2: "-1"`, "0||3"},
			{"", "(qty) FROM STDIN", many + "x\n" + many, `22P02 COPY t, line 2501, column qty: "x"`, "0||2501"},
			{"", "(qty) FROM STDIN (ON_ERROR ignore)", "1\nx\n1\n", "", "2|3|4"},
			{"", "FROM STDIN (DEFAULT 'D')", "D\t1\n-5\t1\nD\t1\n", "", "3|2|3"},
			{"", "(qty) FROM STDIN WHERE qty > 0 AND id % 2 = 1", "-1\n\\N\n" + many, "", "1250|2501|2503"},
			{"", "(qty) FROM STDIN WHERE 1 / qty = 1", "1\n0\n" + many, `22012 COPY t, line 2: "0"`, "0||3"},
			{", same int DEFAULT currval('t_id_seq') CHECK (same = id)", "(qty) FROM STDIN", many, "", "2500|2500|2501"},
			{", code text DEFAULT 'c' || nextval('t_id_seq') UNIQUE", "(qty) FROM STDIN", many, "", "2500|4999|5001"},
		} {
			s := connect(t, db)
			s.exec("SET tamsim.design = " + design + "; CREATE TEMP TABLE t (id serial PRIMARY KEY, qty int CHECK (qty >= 0)" + c.columns + ")")
			failure := ""
			if _, err := s.copyIn("COPY t "+c.copy, c.input); err != nil {
				e := wantCode(t, err, c.failure[:min(5, len(c.failure))])
				failure = fmt.Sprintf("%s %s", e.Code, e.Context)
			}
			if got := s.text("SELECT count(*), max(id), nextval('t_id_seq') FROM t"); got != c.want || failure != c.failure {
				t.Errorf("%s: COPY t %s: got %q and %q, want %q and %q", design, c.copy, got, failure, c.want, c.failure)
			}
			s.Close()
		}
	}
}

func TestWhatStopsBatching(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec("CREATE TABLE t (id serial, n int GENERATED ALWAYS AS IDENTITY, a int CHECK (a > 0)); CREATE TABLE u (LIKE t INCLUDING CONSTRAINTS)")
	for statement, want := range map[string]string{
		"COPY t (a) FROM STDIN WHERE a > 1":              "Path: multi-insert",
		"INSERT INTO t (a) SELECT generate_series(1, 9)": "Path: multi-insert",
		"COPY t (a) FROM STDIN WHERE random() < 0.5":     "single insert, because a volatile WHERE",
		"COPY t (a) FROM STDIN (ON_ERROR ignore)":        "Workers: 0, because the reader calls nextval",
		"INSERT INTO u TABLE t":                          "Handoff: row, because a CHECK constraint",
	} {
		if got := s.text("SET tamsim.batch_when = safe; SET tamsim.copy_workers = 1; EXPLAIN " + statement); !strings.Contains(got, want) {
			t.Errorf("%s: no %q in\n%s", statement, want, got)
		}
	}
}

func TestSequenceSkipsAfterACrashOnly(t *testing.T) {
	mem := vfs.NewMem()
	reopen := func(fs vfs.FS) (*tamsim.DB, session) {
		db, err := tamsim.Open("db", tamsim.WithFS(fs))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { closeDB(t, db) })
		return db, connect(t, db)
	}
	afterCrash := func(want string) {
		t.Helper()
		_, s := reopen(mem.Crash(0, nil))
		s.expect("SELECT nextval('s'), nextval('u')", want)
	}
	db, s := reopen(mem)
	s.exec("CREATE SEQUENCE s; CREATE UNLOGGED SEQUENCE u START 5")
	afterCrash("1|5")
	s.expect("SELECT max(nextval('s')), max(nextval('u')) FROM generate_series(1, 3)", "3|7")
	afterCrash("34|5")
	s.exec("CHECKPOINT")
	s.expect("SELECT nextval('s')", "4")
	afterCrash("37|5")
	closeDB(t, db)

	_, s = reopen(mem)
	s.expect("SELECT nextval('s'), nextval('u')", "5|8")
	s.exec("SELECT setval('s', 100, false)")
	s.exec("BEGIN; ALTER SEQUENCE s RESTART; CHECKPOINT")
	afterCrash("100|5")
}

func TestSessionsShareASequence(t *testing.T) {
	db := open(t, "")
	s := connect(t, db)
	s.exec("CREATE TABLE t (id serial PRIMARY KEY, a int)")
	var sessions sync.WaitGroup
	for range 4 {
		sessions.Go(func() {
			if _, err := connect(t, db).copyIn("COPY t (a) FROM STDIN", strings.Repeat("1\n", 2000)); err != nil {
				t.Error(err)
			}
		})
	}
	sessions.Wait()
	s.expect("SELECT count(*), max(id) FROM t", "8000|8000")
	s.refuse("SELECT currval('t_id_seq')", "55000")
}

func TestDDLWaitsForThoseWhoUseARelation(t *testing.T) {
	db := open(t, "", tamsim.WithSetting("lock_timeout", "5ms"))
	first, second := connect(t, db), connect(t, db)
	first.exec("CREATE TABLE t (id serial, a int); CREATE INDEX i ON t (a)")
	first.exec("BEGIN; INSERT INTO t (a) VALUES (1), (1); CREATE SEQUENCE taken")
	for _, ddl := range []string{
		"CREATE UNIQUE INDEX ON t (a)", "ALTER TABLE t ADD CHECK (a > 1)", "DROP INDEX i", "ALTER SEQUENCE t_id_seq RESTART",
		"CREATE TABLE u (a int CONSTRAINT taken UNIQUE)",
	} {
		second.refuse(ddl, "55P03")
	}
	first.exec("COMMIT")
	second.refuse("CREATE UNIQUE INDEX ON t (a)", "23505")
}

func TestTemporaryTablesAreTheSessions(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	first, second := connect(t, db), connect(t, db)
	first.exec("BEGIN; CREATE TEMP TABLE t (id serial PRIMARY KEY); INSERT INTO t VALUES (1)")
	second.refuse("TABLE t", "42P01")
	second.exec("CREATE TEMP TABLE t (id serial PRIMARY KEY)")
	if logged := second.exec("BEGIN; INSERT INTO t SELECT nextval('t_id_seq') FROM generate_series(1, 500)").Counters.WALRecords; logged != 0 {
		t.Errorf("the insert wrote %d WAL records", logged)
	}
	second.exec("COMMIT; CHECKPOINT")
	first.expect("COMMIT; TABLE t", "1")

	files := func() int {
		entries, err := os.ReadDir(filepath.Join(dir, "base"))
		if err != nil {
			t.Fatal(err)
		}
		return len(entries)
	}
	before := files()
	first.Close()
	if left := files(); left != before-3 || len(db.Tables()) != 0 {
		t.Errorf("the end of a session took the files from %d to %d, and left the tables %v", before, left, db.Tables())
	}
	closeDB(t, db)
	if left := files(); left != 0 {
		t.Errorf("%d files outlive the database's sessions", left)
	}
}

func TestADefaultNeverSwitchesToAnotherSequence(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec("CREATE TEMP SEQUENCE s; CREATE TEMP TABLE t (a int DEFAULT nextval('s'))")
	s.expect("INSERT INTO t DEFAULT VALUES RETURNING a", "1")
	s.exec("CREATE SEQUENCE public.s START 100")
	s.expect("INSERT INTO t DEFAULT VALUES RETURNING a", "2")
}
