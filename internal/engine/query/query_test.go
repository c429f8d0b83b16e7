package query

import (
	"context"
	"errors"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// The answers themselves are compared with PostgreSQL's in package sqltest.
// These tests are about how the rows are made.

var pair = slot.NewDesc(slot.Column{Name: "a", Type: slot.Int4}, slot.Column{Name: "b", Type: slot.Text})

type oneRow struct{ row *slot.Slot }

func (o oneRow) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) { yield(o.row, nil) }
}

// host is a database with no function or sequence.
type host struct {
	context.Context
	row oneRow
}

func (host) Now() time.Time                                               { return time.Time{} }
func (host) WALInsertLSN() uint64                                         { return 1 }
func (host) Function(string) (*Function, error)                           { return nil, nil }
func (host) TemporaryName(sql.Name) string                                { return "" }
func (host) Parsed(stored string) (sql.Expr, error)                       { return sql.ParseExpr(stored) }
func (host) Sequence(sql.Name, bool) (Sequence, error)                    { return nil, pgerr.Unsupported("a sequence") }
func (host) RelationSize(sql.Name, ...slot.Datum) (slot.Datum, error)     { return null, nil }
func (host) RelationFilePath(sql.Name, ...slot.Datum) (slot.Datum, error) { return null, nil }
func (host) SerialSequence(sql.Name, ...slot.Datum) (slot.Datum, error)   { return null, nil }
func (host) RelationOID(sql.Name, ...slot.Datum) (slot.Datum, error)      { return null, nil }

func (h host) Table(sql.Name) (Table, error) {
	return Table{Desc: pair, Open: func() Scanner { return h.row }}, nil
}

// tryPlan plans a SELECT, or an INSERT into a pair whose b has a volatile default.
// Every table is a pair too, whose scan yields the returned slot once.
func tryPlan(ctx context.Context, text string) (p *Plan, scanned *slot.Slot, err error) {
	scanned = slot.New(pair, nil)
	scanned.StoreVirtual([]slot.Datum{slot.IntDatum(7), slot.BytesDatum([]byte("x"))})
	env := &Env{Host: host{Context: ctx, row: oneRow{scanned}}, Counters: new(counter.Set)}
	statements, err := sql.Parse(text)
	for _, s := range statements {
		switch s := s.(type) {
		case *sql.Select:
			p, err = Select(s, env)
		case *sql.Insert:
			p, err = Insert(s, pair, []ColumnRule{{}, {Default: "random()"}}, env)
		}
	}
	return p, scanned, err
}

func plan(ctx context.Context, t testing.TB, text string) (*Plan, *slot.Slot) {
	t.Helper()
	p, scanned, err := tryPlan(ctx, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return p, scanned
}

func drain(p *Plan) (last *slot.Slot, err error) {
	for last, err = range p.Rows {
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

func TestOnlyABareScanCopiesItsTable(t *testing.T) {
	for text, want := range map[string]bool{
		"table t": true,
		"insert into u (b, a) select b, a from t":   true,
		"select * from t where a > 1":               false,
		"select * from t offset 1":                  false,
		"select * from (select * from t limit 1) s": false,
		"select b, a from t":                        false,
		"select a, 1 / 0 from t":                    false,
		"select count(*) from t":                    false,
		"values (1, 'a')":                           false,
	} {
		if p, _ := plan(t.Context(), t, text); (p.Copies != nil) != want {
			t.Errorf("%s: copies its table: %t, want %t", text, !want, want)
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
		if got := [2]bool{p.OneRow, p.VolatileDefault}; got != want {
			t.Errorf("%s: one row and volatile default are %v, want %v", text, got, want)
		}
	}
}

func TestExplain(t *testing.T) {
	p, _ := plan(t.Context(), t, `select count(*) from "T" x where a > 1`)
	const want = "Aggregate\n  ->  Filter\n        ->  Seq Scan on \"T\" x"
	if got := strings.Join(p.Explain, "\n"); got != want {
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

func TestUnsupportedIsNamed(t *testing.T) {
	for text, feature := range map[string]string{
		"select interval '1 day'":                  "converting interval to text",
		"select 't'::regclass":                     "converting regclass to text",
		"select now() + interval '1 month'":        `interval "1 month"`,
		"select now() - now()":                     "subtracting timestamps",
		"select 2 ^ 3":                             "operator ^",
		"select b like 'x' from t":                 "LIKE",
		"select avg(a) from t":                     "function avg(integer)",
		"select floor(1.5)":                        "function floor(numeric)",
		"select xmin from t":                       "system column xmin",
		"select t from t":                          "a whole row as a value",
		"select generate_series(1, a) from t":      "generate_series in this place",
		"values ('(0,1)'::tid)":                    "a VALUES column of type tid",
		"insert into t values (1, '1h'::interval)": "converting interval to text",
	} {
		if _, _, err := tryPlan(t.Context(), text); err == nil || err.Error() != pgerr.Unsupported(feature).Error() {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestHugeValueIsRefused(t *testing.T) {
	p, _ := plan(t.Context(), t, "select repeat(repeat('x', 100000), 100000)")
	if _, err := drain(p); err == nil || pgerr.From(err).Code != pgerr.ProgramLimitExceeded {
		t.Errorf("got %v", err)
	}
}

// FuzzQuery demands rows that fit the plan's Desc, or else a proper error.
func FuzzQuery(f *testing.F) {
	for _, seed := range []string{
		mixed + " from generate_series(1, 3) g",
		"select case a when 1 then b end, nullif(a, 2.5), a in (1, a, null), a between 1 and 2, ctid from t where b > 'a' limit 1",
		"select sum(x), min(y::char(2)), count(*) from (values (1, 'a'), (2::int8, null)) v(x, y) offset 0",
		"select greatest(now(), current_date - 1), coalesce(null, -round(1.5, 1)), pg_current_wal_insert_lsn() - '0/1'",
		"insert into t (b, a) values (default, '1'), (true, 2.5)",
		"insert into t select generate_series(1, 2), substr('abc', 2) is null",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		p, _, err := tryPlan(ctx, text)
		var row *slot.Slot
		if p != nil {
			row, err = drain(p)
		}
		if err != nil && pgerr.From(err).Code == pgerr.InternalError {
			t.Fatal(err)
		}
		for i := 0; row != nil && i < p.Desc.Len(); i++ {
			typ := p.Desc.Column(i).Type
			if d, _ := row.Value(i); !d.IsNull() {
				if _, err := typ.Parse(typ.AppendText(nil, d), new(slot.Arena)); err != nil {
					t.Errorf("column %d is no %v: %v", i, typ, err)
				}
			}
		}
	})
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
