package lsm_test

import (
	"context"
	"errors"
	"maps"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/storage/kv"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
	"github.com/tamsim/tamsim/tam/tamtest"
	"github.com/tamsim/tamsim/tam/vfs"
)

func TestConformance(t *testing.T) {
	if err := tamtest.TestAM(lsm.Open); err != nil {
		t.Fatal(err)
	}
}

var narrow = tam.Relation{Name: "t", File: 1, Desc: slot.NewDesc(
	slot.Column{Name: "a", Type: slot.Int4}, slot.Column{Name: "b", Type: slot.Int4})}

func start(tb testing.TB) (tam.AM, *kv.DB) {
	db := kv.New(vfs.OS, tb.TempDir(), func(err error) { tb.Error(err) })
	tb.Cleanup(func() { _ = db.Close() })
	am, err := lsm.Open(tam.Env{Store: db.Store})
	if err != nil {
		tb.Fatal(err)
	}
	return am, db
}

// load inserts rows into narrow, and returns the statement's counters.
func load(tb testing.TB, am tam.AM, method string, rows int) map[string]int64 {
	st := &tam.Statement{XID: 3, Counters: new(tam.Counters)}
	table, err := am.Open(st, narrow, tam.InsertOptions{})
	if err != nil {
		tb.Fatal(err)
	}
	m := tam.RowByRow(table, nil)
	if method == "multi" {
		buffer := tam.NewHeapBuffer(tam.BufferEnv{Desc: narrow.Desc, Counters: st.Counters})
		m, err = tam.BeginMultiInsert(table, tam.MultiOptions{MaxRows: 1000, Buffer: buffer})
	}
	row, values := slot.New(narrow.Desc, st.Counters), make([]slot.Datum, 2)
	for g := int64(1); g <= int64(rows) && err == nil; g++ {
		values[0], values[1] = slot.IntDatum(g), slot.IntDatum(g%1000)
		row.StoreVirtual(values)
		err = m.Insert(row, 0)
	}
	if err = errors.Join(err, m.End(), table.Close()); err != nil {
		tb.Fatal(err)
	}
	return maps.Collect(st.Counters.All())
}

func TestTheMoreRowsAtOnceTheFewerWrites(t *testing.T) {
	am, _ := start(t)
	for _, c := range []struct {
		method                 string
		rows, writes, sstables int
	}{
		{"single", 2500, 2500, 0},
		{"multi", 2500, 3, 0},
		{"multi", 100_000, 28, 1}, // the first megabyte, at 38 bytes a row
	} {
		got := load(t, am, c.method, c.rows)
		if got["lsm writes"] != int64(c.writes) || got["lsm sstables"] != int64(c.sstables) || got["lsm bytes"] != int64(38*c.rows) {
			t.Errorf("%+v: counters are %v", c, got)
		}
	}
}

func TestCheckNamesEachDamagedRow(t *testing.T) {
	am, db := start(t)
	load(t, am, "single", 3)
	store := db.Store(narrow.File)
	err := errors.Join(
		store.Set([]byte{0, 0, 0, 0, 0, 1}, []byte("short")),
		store.Set([]byte{0, 0, 0, 0, 0, 3}, make([]byte, 32)),
		store.Set([]byte{9}, nil))
	var keys []string
	err = errors.Join(err, am.(tam.Checker).Check(&tam.Statement{Context: context.Background()}, narrow, func(finding string) {
		key, _, _ := strings.Cut(finding, ":")
		keys = append(keys, key)
	}))
	if got, want := strings.Join(keys, ", "), "key 000000000001, key 000000000003, key 09"; got != want || err != nil {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
}

// BenchmarkNarrow loads the narrow workload at a third of its scale, and commits.
func BenchmarkNarrow(b *testing.B) {
	const rows = 1_000_000
	for _, method := range []string{"single", "multi"} {
		b.Run("method="+method, func(b *testing.B) {
			am, db := start(b)
			b.ReportAllocs()
			for b.Loop() {
				load(b, am, method, rows)
				if err := db.Sync(); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
		})
	}
}
