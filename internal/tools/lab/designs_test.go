package lab

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

var (
	designNames = []string{"pg18", "v25", "tuplestore", "formed", "tuned"}
	shapes      = []workload.Workload{workload.Narrow(), workload.Mixed(), workload.Wide()}
)

// client is a session whose COPY reads input and writes output.
type client struct {
	testing.TB
	session *tamsim.Session
	input   []byte
	output  io.Writer
}

// connect opens a database that writes its files but does not wait for the
// disk, which a benchmark would otherwise mostly measure.
func connect(tb testing.TB) *client {
	db, err := tamsim.Open(tb.TempDir(), tamsim.WithSetting("fsync", "off"), tamsim.WithSetting("wal_keep_size", "0"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := db.Close(); err != nil {
			tb.Error(err)
		}
	})
	return &client{TB: tb, session: db.Session(), output: io.Discard}
}

func (c *client) run(statements ...string) {
	c.Helper()
	err := rig.SQL(statements...)(c.Context(), c.session, tamsim.Client{
		CopyIn:  func(tamsim.CopyInfo) (io.Reader, error) { return bytes.NewReader(c.input), nil },
		CopyOut: func(tamsim.CopyInfo) (io.Writer, error) { return c.output, nil },
	})
	if err != nil {
		c.Fatalf("%q: %v", statements, err)
	}
}

func TestWorkloadsDumpBackByteForByte(t *testing.T) {
	c := connect(t)
	for _, w := range shapes {
		w = w.Scaled(0.003) // many batches, and for mixed and wide, more than one read
		if testing.Short() {
			w = w.Scaled(0.2)
		}
		for _, format := range []workload.Format{workload.Text, workload.CSV} {
			c.input = w.Bytes(format)
			for _, design := range designNames {
				for _, scanner := range listed("scanners") {
					var dump bytes.Buffer
					c.output = &dump
					// Loading in the transaction that made the table skips the free
					// space map, which would put short rows in earlier pages.
					c.run("SET tamsim.design = "+design, "SET tamsim.copy_scanner = '"+scanner.name+"'",
						"BEGIN", w.CreateTable("t"), fmt.Sprintf("COPY t FROM STDIN (FORMAT %s)", format),
						"CREATE TABLE u AS SELECT * FROM t", "COMMIT",
						fmt.Sprintf("COPY t TO STDOUT (FORMAT %s); COPY u TO STDOUT (FORMAT %[1]s)", format), "DROP TABLE t, u")
					if !bytes.Equal(dump.Bytes(), bytes.Repeat(c.input, 2)) {
						t.Errorf("%s in %s, under %s with %s: the dump differs", w.Name, format, design, scanner.name)
					}
				}
			}
		}
	}
}

func BenchmarkInsertSelect(b *testing.B) {
	benchmarkDesigns(b, "INSERT INTO target SELECT * FROM source")
}

func BenchmarkCopyFrom(b *testing.B) { benchmarkDesigns(b, "COPY target FROM STDIN (FORMAT csv)") }
func BenchmarkCopyTo(b *testing.B)   { benchmarkDesigns(b, "COPY source TO STDOUT (FORMAT csv)") }

func benchmarkDesigns(b *testing.B, load string) {
	for _, w := range shapes {
		w = w.Scaled(0.1)
		for _, design := range designNames {
			b.Run(w.Name+"/"+design, func(b *testing.B) {
				c := connect(b)
				c.run("SET tamsim.design = " + design)
				c.input = w.Bytes(workload.CSV)
				c.run(w.CreateTable("source"), "COPY source FROM STDIN (FORMAT csv)", w.CreateTable("target"), load)
				var before, after runtime.MemStats
				var allocations uint64
				for b.Loop() {
					b.StopTimer()
					c.run("TRUNCATE target", "CHECKPOINT")
					runtime.ReadMemStats(&before)
					b.StartTimer()
					c.run(load, "CHECKPOINT")
					runtime.ReadMemStats(&after)
					allocations += after.Mallocs - before.Mallocs
				}
				rows := float64(b.N * w.Rows)
				b.ReportMetric(float64(b.Elapsed())/rows, "ns/row")
				b.ReportMetric(float64(allocations)/rows, "allocs/row")
			})
		}
	}
}
