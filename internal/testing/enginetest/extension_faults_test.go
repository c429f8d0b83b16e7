package enginetest

import (
	"iter"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

type recoder func(dst, record []byte) []byte

// longCodec applies its functions to long records, and leaves the others alone.
type longCodec struct{ encode, decode recoder }

func (c longCodec) Encode(dst, record []byte) []byte {
	if len(record) < 2000 {
		return dst
	}
	return c.encode(dst, record)
}

func (c longCodec) Decode(dst, record []byte) ([]byte, error) { return c.decode(dst, record), nil }

func (c longCodec) option() tamsim.Option {
	return tamsim.WithWALCodec(func(tam.Settings) (wal.Codec, error) { return c, nil })
}

func TestAFaultyCodecGetsAnErrorAndLosesNothing(t *testing.T) {
	pad := func(dst, record []byte) []byte { return append(append(dst, record[wal.HeaderSize:]...), 0) }
	unpad := func(dst, record []byte) []byte { return append(dst, record[wal.HeaderSize:len(record)-1]...) }
	const load = "INSERT INTO t SELECT generate_series(1, 1000)"
	for name, faulty := range map[string]recoder{
		"panics":           func(_, _ []byte) []byte { panic("a bug") },
		"returns nil":      func(_, _ []byte) []byte { return nil },
		"drops the header": func(dst, record []byte) []byte { return append(dst[:0], record[wal.HeaderSize:]...) },
	} {
		t.Run(name, func(t *testing.T) {
			disk := vfs.NewMem()
			db, err := tamsim.Open("db", tamsim.WithFS(disk), tamsim.WithSetting("wal_segment_size", "1MB"), longCodec{encode: faulty}.option())
			if err != nil {
				t.Fatal(err)
			}
			s := connect(t, db)
			s.exec("CREATE TABLE t (a int); INSERT INTO t VALUES (1)")
			s.refuse(load, "XX000")
			s.expect("SELECT count(*) FROM t", "1")
			disk = disk.Crash(0, nil)
			_ = db.Close() // it must return, though after a panic with an error

			sound := longCodec{pad, unpad}.option()
			connect(t, openOn(t, disk, sound)).exec(load)
			disk = disk.Crash(0, nil)
			_, err = tamsim.Open("db", tamsim.WithFS(disk), longCodec{pad, faulty}.option())
			_ = wantCode(t, err, "XX001")
			connect(t, openOn(t, disk, sound)).expect("SELECT count(*) FROM t", "1001")
		})
	}
}

// halved hides every other row.
type halved struct{ heap.Table }

func (h halved) Scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		for row, err := range h.Table.Scan() {
			if (err != nil || row.TID().Offset%2 == 0) && !yield(row, err) {
				return
			}
		}
	}
}

// askingForTuples replaces a method of the AM too.
type askingForTuples struct{ heap.AM }

func (a askingForTuples) Traits() tam.Traits {
	traits := a.AM.Traits()
	traits.Shape = slot.AsTuples
	return traits
}

var withHalved = tamsim.WithAM("halved", func(env tam.Env) (tam.AM, error) {
	am, err := heap.Wrap(env, func(t heap.Table) (tam.Table, error) { return halved{t}, nil })
	return askingForTuples{am}, err
})

func TestNoShortcutBypassesAWrappersScan(t *testing.T) {
	disk := vfs.NewMem()
	s := connect(t, openOn(t, disk, withHalved))
	s.exec("CREATE TABLE t USING halved AS SELECT generate_series(1, 100) AS a; CREATE INDEX ON t (a)")
	s = connect(t, openOn(t, disk.Crash(0, nil), withHalved))
	s.exec("CREATE TABLE copied AS TABLE t")
	s.expect("SELECT count(*) FROM copied", "50")
}

func TestCheckTellsAMissingAccessMethodFromDamage(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir, withHalved)
	connect(t, db).exec("CREATE TABLE t (a int) USING halved")
	closeDB(t, db)
	findings, err := open(t, dir).Check(t.Context())
	if e := wantCode(t, err, "42704"); len(findings) > 0 || !strings.Contains(e.Message, `table "t"`) {
		t.Error(findings, err)
	}
}

func TestExplainClaimsNoMoreThanItKnows(t *testing.T) {
	s := connect(t, open(t, "", withHalved, tamsim.WithSetting("wal_level", "logical"), tamsim.WithSetting("shared_buffers", "16MB")))
	for sql, want := range map[string]string{
		"SET LOCAL tamsim.ring_size = '1MB'; EXPLAIN CREATE TABLE t AS SELECT 1":  "Ring: 1MB\n",
		"SET LOCAL tamsim.ring_size = '16MB'; EXPLAIN CREATE TABLE t AS SELECT 1": "Ring: 2048kB, an eighth of shared_buffers\n",
		"EXPLAIN CREATE TABLE t AS SELECT 1":                                      "WAL: logical, so rows are logged beside a page's image\n",
		"EXPLAIN CREATE TABLE t USING halved AS SELECT 1":                         "WAL: logical\n",
		"EXPLAIN CREATE TABLE u USING halved AS SELECT 1":                         "freeze off, unless the access method changes them\n",
	} {
		if plan := s.text(sql) + "\n"; !strings.Contains(plan, want) {
			t.Errorf("%s: no %q in\n%s", sql, want, plan)
		}
	}
}
