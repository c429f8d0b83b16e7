package query

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/counter"
	"github.com/tamsim/tamsim/internal/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// The answers themselves are compared with PostgreSQL's in package sqltest.
// These tests are about how the rows are made.

var pair = slot.NewDesc(slot.Column{Name: "a", Type: slot.Int4}, slot.Column{Name: "b", Type: slot.Text})

// plan plans a SELECT, or an INSERT into a pair whose b has a volatile default.
// Every table is a pair too, whose scan yields the returned slot once.
func plan(ctx context.Context, t testing.TB, text string) (*Plan, *slot.Slot) {
	t.Helper()
	scanned := slot.New(pair, nil)
	scanned.StoreVirtual([]slot.Datum{slot.IntDatum(7), slot.BytesDatum([]byte("x"))})
	env := &Env{Ctx: ctx, Counters: new(counter.Set), Table: func(sql.Name) (Table, error) {
		return Table{pair, func() iter.Seq2[*slot.Slot, error] {
			return func(yield func(*slot.Slot, error) bool) { yield(scanned, nil) }
		}}, nil
	}}
	statements, err := sql.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	var p *Plan
	switch s := statements[0].(type) {
	case *sql.Select:
		p, err = Select(s, env)
	case *sql.Insert:
		p, err = Insert(s, pair, []string{"", "random()"}, env)
	}
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return p, scanned
}

func drain(p *Plan) (last *slot.Slot, err error) {
	for last, err = range p.Rows() {
	}
	return last, err
}

func TestScanSlotPassesThrough(t *testing.T) {
	for text, want := range map[string]bool{
		"table t": true,
		"select a as x, t.b::text from t where a > 1 limit 5": true,
		"insert into u select * from (select a, b from t) s":  true,
		"insert into u (b, a) select b, a from t":             true,
		"select a from t":                  false,
		"select a::int8, b from t":         false,
		"select a, b::varchar(3) from t":   false,
		"insert into u select a, a from t": false,
	} {
		p, scanned := plan(t.Context(), t, text)
		if row, err := drain(p); err != nil || row == nil || (row == scanned) != want {
			t.Errorf("%s: got the scan's slot: %t, want %t; error %v", text, row == scanned, want, err)
		}
	}
}

func TestInsertTellsWhyItCannotBatch(t *testing.T) {
	for text, want := range map[string][2]bool{
		"insert into t values (1, 'a')":               {true, false},
		"insert into t values (1, random())":          {true, false},
		"insert into t default values":                {true, true},
		"insert into t values (1, 'a'), (2, 'b')":     {false, false},
		"insert into t values (1, 'a'), (2, default)": {false, true},
		"insert into t (a) select 1":                  {false, true},
	} {
		p, _ := plan(t.Context(), t, text)
		if got := [2]bool{p.OneRow(), p.VolatileDefault()}; got != want {
			t.Errorf("%s: one row and volatile default are %v, want %v", text, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	p, _ := plan(t.Context(), t, `select count(*) from "T" x where a > 1`)
	const want = "Aggregate\n  ->  Filter\n        ->  Seq Scan on \"T\" x"
	if got := strings.Join(p.Explain(), "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

const (
	narrow = "select g, g % 1000"
	mixed  = `select g::int8, g % 1000, (g % 10000)::float8 / 100, left(md5(g::text), 20), repeat('a', 30 + g % 60) || g,
		timestamp '2026-01-01' + g * interval '1 second', g % 2 = 0`
)

func TestNoAllocationPerRow(t *testing.T) {
	for _, list := range []string{narrow, mixed, "select sum(g::int8), max(g::text), count(*)"} {
		p, _ := plan(t.Context(), t, list+" from generate_series(1, 10000) g where g > 1")
		if allocs := testing.AllocsPerRun(1, func() { _, _ = drain(p) }); allocs > 100 {
			t.Errorf("%s: %v allocations for 10000 rows", list, allocs)
		}
	}
}

func TestCancel(t *testing.T) {
	for _, text := range []string{"select count(*) from %s", "select * from %s where g < 0", "select * from %s offset 1e18"} {
		ctx, cancel := context.WithCancel(t.Context())
		p, _ := plan(ctx, t, strings.Replace(text, "%s", "generate_series(1, 1e18::int8) g", 1))
		cancel()
		if _, err := drain(p); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestHugeValueIsRefused(t *testing.T) {
	p, _ := plan(t.Context(), t, "select repeat(repeat('x', 100000), 100000)")
	if _, err := drain(p); err == nil || pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("got %v", err)
	}
}

func BenchmarkSeries(b *testing.B) {
	for name, list := range map[string]string{"narrow": narrow, "mixed": mixed} {
		b.Run(name, func(b *testing.B) {
			const rows = 100_000
			p, _ := plan(b.Context(), b, list+" from generate_series(1, 100000) g")
			for b.Loop() {
				if _, err := drain(p); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
