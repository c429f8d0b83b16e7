package enginetest

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/testing/pgtest"
	"github.com/tamsim/tamsim/tam"
)

// partitioned makes a table t, whose partition pN takes the rows with k = N.
func partitioned(columns string, partitions int) string {
	script := "CREATE TABLE t (" + columns + ") PARTITION BY LIST (k)"
	for i := range partitions {
		script += fmt.Sprintf("; CREATE TABLE p%d PARTITION OF t FOR VALUES IN (%[1]d)", i)
	}
	return script
}

func TestOrderOfFlushingAndDropping(t *testing.T) {
	var steps []string
	var table string
	s := connect(t, open(t, "", tamsim.WithObserver(func(e event.Event) {
		switch e := e.(type) {
		case event.HandedOver:
			table = e.Table
		case event.PartitionFlush:
			table = e.Table
		case event.Flush:
			steps = append(steps, fmt.Sprint(table, ":", e.Rows))
		case event.BufferDropped:
			steps = append(steps, "-"+e.Table)
		}
	})))
	s.exec(partitioned("k int", 3) + "; SET tamsim.batch_rows = 4; SET tamsim.partition_buffers = 2")
	for design, want := range map[string]string{
		// The oldest buffer, p2's, took the round's last row, so the next oldest goes.
		"pg18": "p2:2 p0:1 p1:1 -p0 p1:1 p2:2 p0:1 -p1 p2:1",
		"v25":  "p2:4 p2:1 p0:2 p1:2",
	} {
		s.exec("SET tamsim.design = " + design)
		steps = nil
		if _, err := s.copyIn("COPY t FROM STDIN", "2\n0\n1\n2\n"+"0\n2\n1\n2\n"+"2\n"); err != nil {
			t.Fatal(err)
		}
		if got := strings.Join(steps, " "); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", design, got, want)
		}
	}
}

// faultyCopies put some lines in the place of good ones. Line n is otherwise the
// row (n % 3, n).
var faultyCopies = []struct {
	table string
	lines map[int]string
	want  string // the SQLSTATE and the context
}{
	{"t", map[int]string{1500: "7\t0"}, "23514 COPY t, line 1500: \"7\t0\""},
	{"t", map[int]string{1500: "1\t\\N"}, "23502 COPY t, line 1500: \"1\t\\N\""},
	{"p1", nil, "23514 COPY p1, line 2: \"2\t2\""},
	{"t", map[int]string{2400: "1\t1"}, "23505 COPY t, line 2400"},
	// A duplicate is found at the end of its round of 1000 rows, and there by partition.
	{"t", map[int]string{5: "1\t1", 900: "7\t0"}, "23514 COPY t, line 900: \"7\t0\""},
	{"t", map[int]string{5: "1\t1", 1100: "7\t0"}, "23505 COPY t, line 5"},
	{"t", map[int]string{5: "2\t2", 900: "1\t1"}, "23505 COPY t, line 900"},
	{"t", map[int]string{5: "2\t2", 1100: "1\t1"}, "23505 COPY t, line 5"},
}

func eachFaultyCopy(t *testing.T, side string, copyIn func(sql, input string) string) {
	for _, c := range faultyCopies {
		var input strings.Builder
		for n := 1; n <= 2500; n++ {
			line, faulty := c.lines[n]
			if !faulty {
				line = fmt.Sprint(n%3, "\t", n)
			}
			input.WriteString(line + "\n")
		}
		if got := copyIn("COPY "+c.table+" FROM STDIN", input.String()); got != c.want {
			t.Errorf("%s, %v:\ngot  %s\nwant %s", side, c.lines, got, c.want)
		}
	}
}

func TestRoutedCopyFailsOnPostgresLine(t *testing.T) {
	create := partitioned("k int, id int, PRIMARY KEY (k, id)", 3)
	db := open(t, "")
	s := connect(t, db)
	s.exec(create)
	for _, set := range []string{"design = pg18", "design = v25", "design = tuned", "partition_flush = shared"} {
		s.exec("SET tamsim." + set + "; TRUNCATE t")
		eachFaultyCopy(t, set, func(sql, input string) string {
			_, err := s.copyIn(sql, input)
			if e, ok := errors.AsType[*tamsim.Error](err); ok {
				return fmt.Sprint(e.Code, " ", e.Context)
			}
			return fmt.Sprint(err)
		})
		s.expect("SELECT count(*) FROM t", "0")
	}
	mustBeSound(t, db)

	t.Run("server", func(t *testing.T) {
		conn := pgtest.Connect(t, pgtest.Start(t))
		if err := conn.Exec(t.Context(), create).Close(); err != nil {
			t.Fatal(err)
		}
		eachFaultyCopy(t, "PostgreSQL", func(sql, input string) string {
			_, err := conn.CopyFrom(t.Context(), strings.NewReader(input), sql)
			if e, ok := errors.AsType[*pgconn.PgError](err); ok {
				return e.Code + " " + e.Where
			}
			return fmt.Sprint(err)
		})
	})
}

func TestBuffersShareTheStatementsMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills 16 MB twice")
	}
	// There are more partitions than frames to pin.
	db := open(t, "", tamsim.WithSetting("shared_buffers", "256kB"))
	s := connect(t, db)
	s.exec(partitioned("k int, v text", 100) + "; SET tamsim.bulk_state = on")
	for _, c := range []struct {
		design, key string
		rows        int
	}{{"v25", "g % 100", 75_000}, {"tuned", "g / 1100", 90_000}, {"pg18", "g % 100", 200}} {
		s.exec("SET tamsim.design = " + c.design + "; TRUNCATE t")
		r := s.exec(fmt.Sprintf("INSERT INTO t SELECT %s, 'some text' FROM generate_series(1, %d) g", c.key, c.rows))
		most := maps.Collect(r.Counters.All())["most bytes buffered"]
		if most > tam.MaxHeld || (most > tam.MaxHeld*99/100) != (c.design != "pg18") {
			t.Errorf("%s buffered %d bytes", c.design, most)
		}
		if onMemory := r.Counters.FlushesOnMemory; (onMemory > 0) != (c.design != "pg18") {
			t.Errorf("%s counted %d flushes on memory", c.design, onMemory)
		}
		s.expect("SELECT count(*) FROM t", fmt.Sprint(c.rows))
	}
}

func TestPartitionsOfDifferentAMs(t *testing.T) {
	db := open(t, "")
	s := connect(t, db)
	s.exec(`CREATE TABLE t (k int, id int, PRIMARY KEY (id, k)) PARTITION BY LIST (k) USING lsm;
		CREATE TABLE tree PARTITION OF t FOR VALUES IN (0); CREATE TABLE pile PARTITION OF t FOR VALUES IN (1) USING heap;
		CREATE INDEX ON t (k)`)
	for table, am := range map[string]string{"tree": "lsm", "pile": "heap"} {
		if info, err := db.Table(table); err != nil || info.AM != am {
			t.Errorf("%s: %+v, %v", table, info, err)
		}
	}
	r := s.exec("INSERT INTO t SELECT g % 2, g FROM generate_series(1, 4000) g")
	if n := maps.Collect(r.Counters.All())["rows per flush"]; n != 1000 {
		t.Errorf("%d rows per flush", n)
	}
	s.refuse("INSERT INTO t VALUES (1, 0), (0, 2)", "23505")
	s.exec("ALTER TABLE pile SET ACCESS METHOD lsm")
	s.expect("SELECT count(*), sum(k) FROM t", "4000|2000")
	mustBeSound(t, db)

	s.refuse("CREATE TABLE x (a int) PARTITION BY HASH (a)", "0A000")
	s.refuse("CREATE TABLE x (a int) PARTITION BY RANGE ((a + 1))", "0A000")
	s.refuse("CREATE TABLE x (a int) PARTITION BY LIST (abs(a))", "0A000")
}

func TestANewPartitionWaitsForWritersOfTheDefault(t *testing.T) {
	db := open(t, "")
	writer, other := connect(t, db), connect(t, db)
	writer.exec(partitioned("k int", 1) + "; CREATE TABLE rest PARTITION OF t DEFAULT")
	writer.exec("BEGIN; INSERT INTO rest VALUES (1)")
	const create = "CREATE TABLE p1 PARTITION OF t FOR VALUES IN (1)"
	other.exec("SET lock_timeout = 1")
	other.refuse(create, "55P03")
	writer.exec("COMMIT")
	other.refuse(create, "23514")
}

func TestCheckFindsARowInTheWrongPartition(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	connect(t, db).exec(partitioned("k int", 2) + "; INSERT INTO t VALUES (0), (1)")
	tables := db.Tables()
	closeDB(t, db)
	page, err := os.ReadFile(filepath.Join(dir, tables[0].Path))
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, tables[1].Path), page, 0o600)); err != nil {
		t.Fatal(err)
	}
	findings, err := open(t, dir).Check(t.Context())
	if got := fmt.Sprint(findings, err); got != "[p1: row (0,1) violates the partition constraint] <nil>" {
		t.Error(got)
	}
}
