package enginetest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tamsim/tamsim"
)

var designs = []string{"pg18", "pg19", "v25", "tuplestore", "formed", "tuned"}

func TestSessionsSeeOnlyCommits(t *testing.T) {
	db := open(t, "")
	a, b := connect(t, db), connect(t, db)
	a.exec("CREATE TABLE t (a int)")
	a.exec("BEGIN; INSERT INTO t VALUES (1); INSERT INTO t SELECT a + 1 FROM t; CREATE TABLE u (a int)")
	a.expect("TABLE t", "1\n2")
	b.expect("TABLE t", "")
	b.refuse("TABLE u", "42P01")
	b.refuse("SET lock_timeout = 1; TRUNCATE t", "55P03")
	a.exec("COMMIT")
	b.expect("TABLE t", "1\n2")

	a.refuse("BEGIN; INSERT INTO t VALUES (3); SELECT 1/0", "22012")
	a.refuse("SELECT 1", "25P02")
	if status, tag := a.Status(), a.exec("COMMIT").Tag; status != tamsim.TxFailed || tag != "ROLLBACK" {
		t.Errorf("a failed block has status %c and commits as %s", status, tag)
	}
	a.refuse("INSERT INTO t VALUES (4); SELECT 1/0", "22012")
	b.expect("TABLE t", "1\n2")
}

func TestSettings(t *testing.T) {
	s := connect(t, open(t, "", tamsim.WithSetting("work_mem", "1024")))
	for _, step := range [][3]string{
		{"", "work_mem", "1MB"},
		{"SET work_mem = '1.5MB'", "work_mem", "1536kB"},
		{"RESET work_mem", "work_mem", "1MB"},
		{"SET tamsim.design = v25", "tamsim.insert_buffer", "virtual"},
		{"SET tamsim.insert_buffer = tuplestore", "tamsim.insert_buffer", "tuplestore"},
		{"RESET tamsim.insert_buffer", "tamsim.insert_buffer", "virtual"},
		{"SET tamsim.batch_bytes = '8kB'", "tamsim.batch_bytes", "8192"},
		{"SET tamsim.design = v25", "tamsim.batch_bytes", "0"},
		{"BEGIN; SET tamsim.design = pg18; ROLLBACK", "tamsim.design", "v25"},
		{"BEGIN; SET LOCAL tamsim.design = pg18", "tamsim.insert_method", "single"},
		{"COMMIT", "tamsim.insert_method", "multi"},
		{"SET tamsim.use_fsm = false", "tamsim.use_fsm", "off"},
		{"SET other.thing = 'kept'", "other.thing", "kept"},
		{"BEGIN; SELECT set_config('Work_Mem', '2MB', false); SELECT set_config('work_mem', '3MB', true)", "work_mem", "3MB"},
		{"COMMIT", "work_mem", "2MB"},
		{"RESET ALL", "tamsim.design", "tuned"},
	} {
		s.exec(step[0])
		s.expect("SHOW "+step[1], step[2])
	}
	s.refuse("SET tamsim.design = fast", "22023")
	s.refuse("SET tamsim.batch_rows = 0", "22023")
	s.refuse("SET work_mem = '4 mb'", "22023")
	s.refuse("SET tamsim.desing = v25", "42704")
	s.refuse("SET enable_seqscan = off", "0A000")
	s.refuse("SET enable_seqscans = off", "42704")
	s.refuse("SET fsync = on", "55P02")
	s.refuse("SET DateStyle = 'German'", "0A000")
}

func TestCopyEndsBatchesAlikeInEveryDesign(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec("CREATE TABLE t (a text)")
	// 656 lines of 100 bytes reach 65535.
	data := strings.Repeat(strings.Repeat("x", 100)+"\n", 2*656) + strings.Repeat("y\n", 1001)
	for _, design := range designs {
		r, err := s.copyIn("SET tamsim.design = "+design+"; COPY t FROM STDIN", data)
		if c := r.Counters; err != nil || c.FlushesOnBytes != 2 || c.FlushesOnRows != 1 || c.FlushesOnRequest != 1 {
			t.Errorf("%s: counters %+v, error %v", design, c, err)
		}
	}
	r, err := s.copyIn("SET tamsim.insert_method = single; COPY t FROM STDIN", data)
	if c := r.Counters; err != nil || c.Flushes() != 0 || c.WALRecords != c.Rows+1 {
		t.Errorf("single: counters %+v, error %v", c, err)
	}
}

func TestCopyNamesTheLineOfTheFirstFault(t *testing.T) {
	const rows = 50_000 // several of the reader's batches
	input := func(faults map[int]string) string {
		var b strings.Builder
		for line := 1; line <= rows; line++ {
			if text, ok := faults[line]; ok {
				b.WriteString(text + "\n")
			} else {
				fmt.Fprintf(&b, "%d\tx\n", line)
			}
		}
		return b.String()
	}
	s := connect(t, open(t, ""))
	s.exec("CREATE TABLE t (a int PRIMARY KEY, b text NOT NULL)")
	for _, c := range []struct {
		faults map[int]string
		code   string
		line   int64
	}{
		{map[int]string{33_333: "7\tx"}, "23505", 33_333},
		{map[int]string{rows: "49999\tx"}, "23505", rows},
		{map[int]string{17_000: "0\t\\N", 17_001: "x\tx"}, "23502", 17_000},
		{map[int]string{999: "1\tx", 1001: "x\tx"}, "23505", 999},
		{map[int]string{1001: "1\tx", 1002: "x\tx"}, "22P02", 1002}, // a key is checked only at the flush
	} {
		for _, design := range []string{"pg18", "tuned"} {
			_, err := s.copyIn("SET tamsim.design = "+design+"; COPY t FROM STDIN", input(c.faults))
			if e := wantCode(t, err, c.code); e.Line != c.line || !strings.HasPrefix(e.Context, fmt.Sprintf("COPY t, line %d", c.line)) {
				t.Errorf("%s, %v: line %d, context %q", design, c.faults, e.Line, e.Context)
			}
		}
	}
	s.expect("SELECT count(*) FROM t", "0")
}

// A server that batches never gets to the duplicate in its buffer.
func TestOnlyTunedFailsAsSingleInsertsDo(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec("CREATE TABLE plain (a int PRIMARY KEY); CREATE TABLE routed (a int PRIMARY KEY) PARTITION BY LIST (a)")
	s.exec("CREATE TABLE zero PARTITION OF routed FOR VALUES IN (0); CREATE TABLE rest PARTITION OF routed DEFAULT")
	for design, want := range map[string][2]string{
		"pg18": {"23505", "23505"}, "tuned": {"23505", "23505"},
		"v25": {"23502", "22012"}, "tuplestore": {"23502", "22012"}, "formed": {"23502", "22012"},
	} {
		for _, table := range []string{"plain", "routed"} {
			insert := "SET tamsim.design = " + design + "; INSERT INTO " + table
			s.refuse(insert+" VALUES (7), (7), (NULL)", want[0])
			s.refuse(insert+" SELECT 1 / (500 - g) FROM generate_series(1, 900) g", want[1])
			s.refuse(insert+" SELECT 1 / (1500 - g) FROM generate_series(1, 1900) g", "23505")
			s.refuse(insert+" VALUES (7), (NULL), (7)", "23502")
			s.refuse(insert+" SELECT 12 / (5 - g) FROM generate_series(1, 9) g", "22012")
			s.expect("SELECT count(*) FROM "+table, "0")
		}
	}
}

// A scanned page's tuples are handed over together, or one by one in slots.
func TestWholePagesInsertAsSingleSlotsDo(t *testing.T) {
	noise := make([]byte, 9000) // too long for a page, and incompressible
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	outcome := func(handoff, limits, columns string) string {
		s := connect(t, open(t, ""))
		s.exec("CREATE TABLE source (a int, b bytea)")
		for part, b := range []string{"'ab'", "NULL", fmt.Sprintf(`'\x%x'`, noise), "repeat('x', 3000)::bytea", "repeat('y', g % 700)::bytea"} {
			insert := fmt.Sprintf("INSERT INTO source SELECT %d * 1000 + g, %s FROM generate_series(1, 300) g", part, b)
			s.exec("BEGIN; " + insert + " LIMIT 5; ROLLBACK")
			s.exec(insert)
		}
		s.exec("CREATE TABLE t (" + columns + ")")
		s.exec("SET tamsim.handoff = " + handoff + "; " + limits)
		r, err := s.Exec(t.Context(), "INSERT INTO t SELECT * FROM source")
		_, again := s.Exec(t.Context(), "INSERT INTO t SELECT * FROM t")
		if strings.Contains(columns, "NOT NULL") || strings.Contains(columns, "KEY") {
			r.Counters.ColumnsDeformed = 0 // see TestNotNullDeformsUpToItsColumn
		}
		return fmt.Sprintf("%s %+v\n%v\n%v\n%s", r.Tag, r.Counters, err, again, s.text("SELECT ctid, a, md5(b) FROM t"))
	}
	for _, c := range []struct{ limits, columns, has string }{
		{"SET tamsim.batch_bytes = 65535", "a int, b bytea", "INSERT 0 1500"},
		{"SET tamsim.batch_bytes = 0; SET tamsim.batch_rows = 7", "a int NOT NULL, b bytea", "INSERT 0 1500"},
		{"SET tamsim.batch_bytes = 310", "a int PRIMARY KEY, b bytea", "duplicate key"},
		{"SET tamsim.batch_bytes = 65535", "a int, b bytea NOT NULL", "violates not-null"},
	} {
		want := outcome("row", c.limits, c.columns)
		if diff := cmp.Diff(want, outcome("batch", c.limits, c.columns)); diff != "" || !strings.Contains(want, c.has) {
			t.Errorf("%+v: slots gave %.500s\nand pages differ by: %s", c, want, diff)
		}
	}
}

func TestCascadeSparesATableThatTookAViewsName(t *testing.T) {
	db := open(t, "")
	s, other := connect(t, db), connect(t, db)
	s.exec("CREATE TABLE t (a int); CREATE MATERIALIZED VIEW v AS SELECT * FROM t")
	s.exec("BEGIN; DROP MATERIALIZED VIEW v; CREATE TABLE v AS SELECT 'kept'")
	dropped := make(chan error)
	go func() {
		_, err := other.Exec(t.Context(), "DROP TABLE t CASCADE")
		dropped <- err
	}()
	// Once t cannot be read, the DROP has it and goes on to v.
	for probe := connect(t, db); ; {
		if _, err := probe.Exec(t.Context(), "SET lock_timeout = 20; SELECT * FROM t"); err != nil {
			break
		}
	}
	s.exec("COMMIT")
	if err := <-dropped; err != nil {
		t.Fatal(err)
	}
	s.expect("SELECT * FROM v", "kept")
}

func TestExplainSaysWhyRowsGoSingly(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec("CREATE TABLE t (a int, b float8 DEFAULT random())")
	for sql, want := range map[string]string{
		"INSERT INTO t VALUES (1, 1), (2, 2)":                             "multi-insert, heap buffer",
		"INSERT INTO t VALUES (1, 1)":                                     "only one row",
		"INSERT INTO t VALUES (1, 1), (2, 2) RETURNING a":                 "RETURNING",
		"INSERT INTO t SELECT generate_series FROM generate_series(1, 5)": "volatile default",
		"COPY t (a) FROM STDIN":                                           "volatile default",
		"CREATE MATERIALIZED VIEW v AS TABLE t":                           "freeze on",
	} {
		if got := s.text("EXPLAIN " + sql); !strings.Contains(got, want) {
			t.Errorf("EXPLAIN %s lacks %q:\n%s", sql, want, got)
		}
	}
	s.expect("SELECT count(*) FROM t", "0")
	s.refuse("TABLE v", "42P01")
}

func TestRewriteKeepsRowsAndKey(t *testing.T) {
	for _, design := range designs {
		s := connect(t, open(t, "", tamsim.WithSetting("tamsim.design", design), tamsim.WithSetting("work_mem", "64kB")))
		s.exec(`CREATE TABLE t (a int PRIMARY KEY, b text);
			INSERT INTO t SELECT g, repeat(md5(g::text), g % 7 * g % 11 * 40) FROM generate_series(1, 1500) g;
			INSERT INTO t SELECT 0, repeat(md5('long'), 30000)`)
		const digest = "SELECT count(*), sum(length(b)), max(md5(a || b)), min(md5(a || b)) FROM t"
		want := s.text(digest)
		for _, am := range []string{"lsm", "heap"} {
			s.expect("ALTER TABLE t SET ACCESS METHOD "+am+"; "+digest, want)
			s.refuse("INSERT INTO t VALUES (700)", "23505")
		}
	}
}
