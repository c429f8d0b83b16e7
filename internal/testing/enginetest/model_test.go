package enginetest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
)

func TestNotNullDeformsUpToItsColumn(t *testing.T) {
	s := connect(t, open(t, ""))
	s.exec("CREATE TABLE source AS SELECT g a, g b, g c, g d FROM generate_series(1, 100) g")
	s.exec("CREATE TABLE t (a int NOT NULL, b int, c int NOT NULL, d int)")
	for design, want := range map[string]int64{"pg18": 300, "formed": 300, "v25": 400, "tuned": 0} {
		if got := s.exec("SET tamsim.design = " + design + "; INSERT INTO t TABLE source").Counters.ColumnsDeformed; got != want {
			t.Errorf("%s deformed %d columns, want %d", design, got, want)
		}
	}
}

// The values are 18 MB, more than a flush may hold at once.
func TestABufferKeepsToastPointersUntilTheFlush(t *testing.T) {
	noise := make([]byte, 60_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	s := connect(t, open(t, "", tamsim.WithSetting("fsync", "off")))
	s.exec(fmt.Sprintf(`CREATE TABLE source AS SELECT g, '\x%x'::bytea || g::text::bytea AS b FROM generate_series(1, 300) g`, noise))
	want := s.text("SELECT g, md5(b) FROM source")
	for design, query := range map[string]string{
		"v25": "TABLE source", "tuplestore": "TABLE source", "formed": "SELECT g + 0, b FROM source", "tuned": "TABLE source",
	} {
		c := s.exec("CREATE TABLE t (LIKE source); SET tamsim.design = " + design + "; INSERT INTO t " + query).Counters
		if c.BytesSpilled > 0 || c.Flushes() != 1 || c.MostBytesBuffered == 0 || c.MostBytesBuffered > 100_000 {
			t.Errorf("%s: %+v", design, c)
		}
		s.expect("SELECT g, md5(b) FROM t", want)
		s.exec("DROP TABLE t")
	}
}

// columnStore asks for values. It keeps no row, and adds up the first column.
type columnStore struct {
	tam.AM
	sum, calls int64
}

func (*columnStore) Traits() tam.Traits { return tam.Traits{Shape: slot.AsValues} }

func (c *columnStore) Open(st *tam.Statement, rel tam.Relation, opts tam.InsertOptions) (tam.Table, error) {
	t, err := c.AM.Open(st, rel, opts)
	return columnTable{t, c, st}, err
}

type columnTable struct {
	tam.Table
	store *columnStore
	st    *tam.Statement
}

func (t columnTable) BeginMultiInsert(opts tam.MultiOptions) (tam.MultiInsert, error) {
	if t.st.Settings.Text("columns.batcher") == "off" {
		return columnInsert{tam.RowByRow(t, nil), t.store}, nil
	}
	return tam.NewBatcher(t.st, opts, func(rows []*slot.Slot) error {
		t.store.calls++
		for _, row := range rows {
			v, err := row.Value(0)
			if err != nil {
				return err
			}
			t.store.sum += v.Int()
		}
		return nil
	}), nil
}

type columnInsert struct {
	tam.MultiInsert
	store *columnStore
}

func (c columnInsert) InsertBatch(rows *slot.Batch) error {
	c.store.calls++
	for i := range rows.Len() {
		c.store.sum += rows.Row(i)[0].Int()
	}
	return nil
}

func openColumnStore(t *testing.T, store *columnStore) session {
	return connect(t, open(t, "",
		tamsim.WithCustomSetting(tam.Setting{Name: "columns.batcher", Default: "on", Choices: []string{"on", "off"}}),
		tamsim.WithAM("columns", func(env tam.Env) (_ tam.AM, err error) {
			store.AM, err = lsm.Open(env)
			return store, err
		})))
}

func TestCopyFormsNoTupleForAColumnStore(t *testing.T) {
	const rows = 100_000
	store := new(columnStore)
	s := openColumnStore(t, store)
	s.exec("CREATE TABLE t (a int, b text) USING columns")
	s.exec("CREATE TABLE routed (a int, b text) PARTITION BY LIST (a); CREATE TABLE part PARTITION OF routed DEFAULT USING columns")
	for _, sql := range []string{
		"COPY t", "COPY routed", "SET LOCAL columns.batcher = off; COPY t", "SET LOCAL tamsim.design = pg18; COPY t",
	} {
		store.sum, store.calls = 0, 0
		r, err := s.copyIn(sql+" FROM STDIN", strings.Repeat("3\tthree\n", rows))
		if c := r.Counters; err != nil || c.TuplesFormed != 0 || c.ColumnsDeformed != 0 || store.sum != 3*rows || store.calls > rows/1000 {
			t.Errorf("%s: a sum of %d in %d calls, %v, %+v", sql, store.sum, store.calls, err, c)
		}
	}
}

func TestExplainShowsOnlyWhatTheAccessMethodHeeds(t *testing.T) {
	s := openColumnStore(t, new(columnStore))
	s.exec("CREATE TABLE c (a text) USING columns; CREATE TABLE h (a text); CREATE TABLE numbers (a int)")
	lines := []string{"Flush: at 1000 rows", "Pages:", "Compression: pglz, with the fast search", "Handoff: batch"}
	for sql, want := range map[string]string{
		"EXPLAIN COPY h FROM STDIN":                                      "yyyy",
		"EXPLAIN COPY numbers FROM STDIN":                                "yyny",
		"SET LOCAL tamsim.pglz_search = pg18; EXPLAIN COPY h FROM STDIN": "yyny",
		"EXPLAIN CREATE TABLE n AS SELECT a || 'x' FROM h":               "yyyn",
		"EXPLAIN COPY c FROM STDIN":                                      "ynny",
		"SET LOCAL columns.batcher = off; EXPLAIN COPY c FROM STDIN":     "nnny",
		"EXPLAIN CREATE TABLE n USING columns AS SELECT a || 'x' FROM h": "nnnn",
	} {
		plan := s.text(sql)
		for i, line := range lines {
			if strings.Contains(plan, line) != (want[i] == 'y') || strings.Contains(plan, "Page fill") && want[1] == 'n' {
				t.Errorf("%s: wrong about %q in\n%s", sql, line, plan)
			}
		}
	}
}
