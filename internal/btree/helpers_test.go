package btree

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// world is the least that an index needs around it: a pool, a log that is a list
// of records, and a table that is a map.
type world struct {
	testing.TB
	shape
	env  Env
	st   *tam.Statement
	def  Def
	tree *Tree

	records []*wal.Record
	refuse  func(*wal.Record) bool
	// Every so many operations on files, one fails.
	failEvery, operations atomic.Int64

	rows    map[slot.TID]storedRow
	aborted map[tam.XID]bool
	rng     *rand.Rand
	made    int
}

type storedRow struct {
	values []slot.Datum
	xid    tam.XID
}

// shape is a kind of key.
type shape struct {
	name   string
	types  []slot.Type
	unique bool
	row    func(rng *rand.Rand, i int) []slot.Datum
}

func number(n int) slot.Datum { return slot.IntDatum(int64(n)) }

func text(format string, args ...any) slot.Datum {
	return slot.BytesDatum(fmt.Appendf(nil, format, args...))
}

func orNull(rng *rand.Rand, v slot.Datum) slot.Datum {
	if rng.IntN(10) == 0 {
		return slot.Datum{}
	}
	return v
}

func noise(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	for i := range b {
		b[i] = byte(rng.Uint32())
	}
	return b
}

var (
	ascending = shape{"ascending", []slot.Type{slot.Int4}, true, func(_ *rand.Rand, i int) []slot.Datum {
		return []slot.Datum{number(i - 100)}
	}}
	uuids = shape{"uuid", []slot.Type{slot.UUID}, true, func(rng *rand.Rand, _ int) []slot.Datum {
		return []slot.Datum{slot.BytesDatum(noise(rng, 16))}
	}}
	sevenValues = shape{"seven values", []slot.Type{slot.Int2}, false, func(rng *rand.Rand, _ int) []slot.Datum {
		return []slot.Datum{orNull(rng, number(rng.IntN(7)-3))}
	}}
	// Keys this long make a deep tree of few rows.
	longKeys = shape{"long", []slot.Type{slot.Bytea}, false, func(rng *rand.Rand, _ int) []slot.Datum {
		if rng.IntN(8) == 0 {
			return []slot.Datum{text("%s", strings.Repeat("compressible", 40+rng.IntN(20)))}
		}
		return []slot.Datum{slot.BytesDatum(noise(rng, rng.IntN(1<<rng.IntN(12))))}
	}}
	shapes = []shape{
		ascending, uuids, sevenValues, longKeys,
		{"common prefix", []slot.Type{slot.Text}, true, func(rng *rand.Rand, i int) []slot.Datum {
			return []slot.Datum{orNull(rng, text("customer/number/%d", i*7919%100003))}
		}},
		{"columns", []slot.Type{slot.Bool, slot.Char, slot.Int8, slot.Float4}, false, func(rng *rand.Rand, _ int) []slot.Datum {
			return []slot.Datum{
				orNull(rng, number(rng.IntN(2))), orNull(rng, text("%-*d", rng.IntN(4), rng.IntN(20))),
				orNull(rng, number(rng.IntN(3)<<40)), orNull(rng, slot.FloatDatum(float64(rng.IntN(3)-1))),
			}
		}},
	}
)

const testFile = 16384

func newWorld(t testing.TB, s shape, frames int) *world {
	w := &world{
		TB: t, shape: s, rows: map[slot.TID]storedRow{}, aborted: map[tam.XID]bool{}, rng: rand.New(rand.NewPCG(1, 2)),
		st:  &tam.Statement{Context: t.Context(), XID: 10, Counters: new(tam.Counters)},
		def: Def{Name: "i", Table: "t", File: testFile, Unique: s.unique},
	}
	var columns []slot.Column
	for i, typ := range s.types {
		columns, w.def.Columns = append(columns, slot.Column{Name: string(rune('a' + i)), Type: typ}), append(w.def.Columns, i)
	}
	w.def.Desc = slot.NewDesc(columns...)
	fs := vfs.NewMem().Watch(func(vfs.Op) error {
		if every := w.failEvery.Load(); every > 0 && w.operations.Add(1)%every == 0 {
			return errRefused
		}
		return nil
	})
	pool, err := bufmgr.New(bufmgr.Config{FS: fs, Dir: ".", WAL: w, Bytes: int64(frames) * page.Size, Checksums: true})
	w.must(err)
	t.Cleanup(func() { w.must(pool.Close()) })
	temp, err := disk.OpenTempDir(fs, "temp")
	w.must(err)
	w.env = Env{Pool: pool.Pool, Transactions: w, CreateTemp: temp.Create, QuoteName: strings.Clone}
	return w
}

func (w *world) must(err error) {
	if err != nil {
		w.Helper()
		w.Fatal(err)
	}
}

var errRefused = errors.New("refused")

func (w *world) Flush(wal.LSN) error { return nil }

// Insert keeps a record as a reader would find it.
func (w *world) Insert(rec *wal.Record, _ *tam.Counters) (wal.LSN, error) {
	if w.refuse != nil && w.refuse(rec) {
		return 0, errRefused
	}
	rec.End = wal.LSN(len(w.records) + 1)
	kept := *rec
	kept.Main, kept.Blocks = slices.Clone(rec.Main), slices.Clone(rec.Blocks)
	for i := range kept.Blocks {
		b := &kept.Blocks[i]
		if !b.ForceImage {
			b.Page = nil
		}
		b.Page, b.Data = slices.Clone(b.Page), slices.Clone(b.Data)
	}
	w.records = append(w.records, &kept)
	return rec.End, nil
}

func (w *world) Status(xid tam.XID) tam.Status {
	if w.aborted[xid] {
		return tam.Aborted
	}
	return tam.Committed
}

func (w *world) Fetch(tid slot.TID) (*slot.Slot, tam.XID, error) {
	r, found := w.rows[tid]
	if !found {
		return nil, 0, nil
	}
	row := slot.New(w.def.Desc, nil)
	row.StoreVirtual(r.values)
	row.SetTID(tid)
	return row, r.xid, nil
}

// store adds a row to the table. Some go to earlier blocks, as in a heap.
func (w *world) store(values []slot.Datum) *slot.Slot {
	w.made++
	tid := slot.TID{Block: uint32(w.made / 100), Offset: uint16(w.made%100 + 1)}
	if w.made%9 == 0 {
		tid = slot.TID{Block: uint32(w.rng.IntN(w.made/100 + 1)), Offset: uint16(101 + w.made%60000)}
	}
	w.rows[tid] = storedRow{values, w.st.XID}
	row, _, _ := w.Fetch(tid)
	return row
}

func (w *world) storeNext() *slot.Slot { return w.store(w.row(w.rng, w.made)) }

func (w *world) scan() iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		for tid := range w.rows {
			if row, xid, _ := w.Fetch(tid); !w.aborted[xid] && !yield(row, nil) {
				return
			}
		}
	}
}

// build makes the index from the rows that there are.
func (w *world) build(memory int) *world {
	w.must(Build(&w.env, w.st, w.def, w.scan(), memory))
	w.open()
	return w
}

func (w *world) open() {
	var err error
	w.tree, err = Open(&w.env, w.st, w.def)
	w.must(err)
	w.tree.Rows = w
}

// A way indexes rows that are in the table.
type way func(w *world, rows []*slot.Slot) error

var ways = map[string]way{"row": byRow, "leaf": byLeaf}

func byRow(w *world, rows []*slot.Slot) error {
	for _, row := range rows {
		if err := w.tree.Insert(row); err != nil {
			return err
		}
	}
	return nil
}

func byLeaf(w *world, rows []*slot.Slot) error {
	w.tree.Gathered()
	for _, row := range rows {
		_, err := w.tree.Gather(row)
		w.must(err)
	}
	done, err := MultiInsert([]*Tree{w.tree})
	if !done && err == nil {
		w.Fatal("a key is contested")
	}
	return err
}

// load adds rows, in batches of all sizes. If a record or a file is refused, their
// transaction aborts.
func (w *world) load(insert way, count int) {
	for count > 0 {
		rows := make([]*slot.Slot, min(count, 1+w.rng.IntN(1<<w.rng.IntN(11))))
		w.st.XID++
		for i := range rows {
			rows[i] = w.storeNext()
		}
		count -= len(rows)
		if err := insert(w, rows); errors.Is(err, errRefused) {
			w.aborted[w.st.XID] = true
		} else {
			w.must(err)
		}
	}
}

func (w *world) findings(exact bool) (findings []string) {
	w.must(w.tree.Check(w.scan(), 1<<20, exact, func(finding string) { findings = append(findings, finding) }))
	return findings
}

func (w *world) mustBeSound() {
	if findings := w.findings(true); findings != nil {
		w.Helper()
		w.Fatalf("%d findings: %q", len(findings), findings[0])
	}
}

// replay returns a world with the same table, whose index is made by redo.
func (w *world) replay(records []*wal.Record) *world {
	r := newWorld(w.TB, w.shape, 64)
	r.rows, r.aborted, r.records, r.made, r.st.XID = w.rows, w.aborted, slices.Clip(records), w.made, w.st.XID
	_, err := r.env.Pool.OpenOrCreate(testFile, bufmgr.Main)
	r.must(err)
	for _, rec := range records {
		if rec.Rmgr == Rmgr {
			r.must(Redo(r.env.Pool, rec))
		} else {
			r.must(r.env.Pool.RedoImages(rec))
		}
	}
	r.open()
	return r
}

// edit changes a page in the pool, as damage on disk would have.
func (w *world) edit(block uint32, change func(Node)) {
	b, err := w.tree.pool.Pin(w.tree.fork, block, nil)
	w.must(err)
	w.tree.pool.Lock(b)
	defer w.tree.pool.Release(b)
	change(Node{b.Page})
	b.Verified = false
}

// page returns a copy of a page, without what lies in its free space.
func (w *world) page(block uint32) (p page.Page) {
	if block < w.tree.fork.Blocks() {
		w.edit(block, func(n Node) { p = *n.Page })
		p.SetChecksum(0)
		clear(p[p.Lower():p.Upper()])
	}
	return p
}

func (w *world) mustReplay() {
	w.Helper()
	r := w.replay(w.records)
	for block := range w.tree.fork.Blocks() {
		if r.page(block) != w.page(block) {
			w.Fatalf("redo makes another block %d", block)
		}
	}
}

func (w *world) count(kind Kind) (n int) {
	for _, rec := range w.records {
		if rec.Rmgr == Rmgr && KindOf(rec) == kind {
			n++
		}
	}
	return n
}
