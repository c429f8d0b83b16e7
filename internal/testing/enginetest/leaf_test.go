package enginetest

import (
	"fmt"
	"io"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
)

// Under pg18 a statement uses up the numbers that the server's does.
func TestAFailedLoadUsesUpFewNumbers(t *testing.T) {
	const rows, batch = 30_000, 1000
	s := connect(t, open(t, ""))
	used := func(design, table, verb string, width, duplicate int) int {
		s.exec("SET tamsim.design = " + design + "; DROP TABLE IF EXISTS t; CREATE TABLE t (id serial, k int UNIQUE, v text)" + table)
		// The duplicate is the first key again, and no other row joins those two in their partition.
		var err error
		if verb == "INSERT" {
			_, err = s.Exec(t.Context(), fmt.Sprintf(`INSERT INTO t (k, v) SELECT CASE WHEN g IN (1, %d) THEN -1 ELSE g * 7919 %% 100003 END,
				repeat('x', %d) FROM generate_series(1, %d) g`, duplicate, width, rows))
		} else {
			var input strings.Builder
			for g := 1; g <= rows; g++ {
				key := g * 7919 % 100003
				if g == 1 || g == duplicate {
					key = -1
				}
				fmt.Fprintf(&input, "%d\t%s\n", key, strings.Repeat("x", width))
			}
			_, err = s.copyIn("COPY t (k, v) FROM STDIN", input.String())
		}
		_ = wantCode(t, err, "23505")
		n, _ := strconv.Atoi(s.text("SELECT currval('t_id_seq')"))
		return n
	}
	for _, table := range []string{"", ` PARTITION BY RANGE (k);
		CREATE TABLE rare PARTITION OF t FOR VALUES FROM (-1) TO (0); CREATE TABLE rest PARTITION OF t DEFAULT`} {
		for _, verb := range []string{"INSERT", "COPY"} {
			for _, c := range [][2]int{{0, 6}, {40, 6}, {300, 6}, {0, 1001}, {40, 2100}} {
				server, ours := used("pg18", table, verb, c[0], c[1]), used("tuned", table, verb, c[0], c[1])
				if server < c[1] || ours > 2*server+batch {
					t.Errorf("%s%.20s, width %d, duplicate at row %d: %d numbers against %d", verb, table, c[0], c[1], ours, server)
				}
			}
		}
	}
}

func TestNumbersDrawnByATriggerAreSparedToo(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec(`CREATE SEQUENCE q; CREATE TABLE t (id int, k int UNIQUE); INSERT INTO t VALUES (0, 6 * 7919);
		CREATE FUNCTION draw() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN NEW.id := nextval('q'); RETURN NEW; END$$;
		CREATE TRIGGER draw BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION draw()`)
	s.refuse("INSERT INTO t (k) SELECT g * 7919 % 100003 FROM generate_series(1, 30000) g", "23505")
	if used, _ := strconv.Atoi(s.text("SELECT currval('q')")); used < 6 || used > 2*6+1000 {
		t.Errorf("a duplicate at row 6 used up %d numbers", used)
	}
}

// probedReader calls a function when its input ends.
type probedReader struct {
	io.Reader
	atEnd func()
}

func (r probedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		r.atEnd()
	}
	return n, err
}

func TestPartitionsShareOneWorkMem(t *testing.T) {
	const partitions, rows = 24, 8000
	s := connect(t, open(t, ""))
	s.exec("SET work_mem = '256kB'; SET tamsim.copy_workers = 0; CREATE TABLE t (p int, k int) PARTITION BY LIST (p); CREATE INDEX ON t (k)")
	var input strings.Builder
	for p := range partitions {
		s.exec(fmt.Sprintf("CREATE TABLE t%d PARTITION OF t FOR VALUES IN (%[1]d)", p))
		for g := range rows {
			fmt.Fprintf(&input, "%d\t%d\n", p, g*7919%100003)
		}
	}
	live := map[string]int64{}
	for _, way := range indexInserts {
		s.exec("TRUNCATE t; SET tamsim.index_insert = " + way)
		measure := func() {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			live[way] = int64(stats.HeapAlloc)
		}
		err := s.Run(t.Context(), "COPY t FROM STDIN", tamsim.Client{
			CopyIn: func(tamsim.CopyInfo) (io.Reader, error) {
				return probedReader{strings.NewReader(input.String()), measure}, nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	// A work_mem for each partition would be 6 MB.
	if more := live["leaf"] - live["row"]; more > 3<<20 {
		t.Errorf("leaf holds %d kB more than row", more>>10)
	}
}
