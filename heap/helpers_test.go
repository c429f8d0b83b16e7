package heap_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/rmgr"
	"github.com/tamsim/tamsim/internal/storage/kv"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

var (
	narrow = tam.Relation{Name: "narrow", File: 100, Desc: slot.NewDesc(
		slot.Column{Name: "a", Type: slot.Int4}, slot.Column{Name: "b", Type: slot.Int4})}
	notes = tam.Relation{Name: "notes", File: 200, Desc: slot.NewDesc(
		slot.Column{Name: "id", Type: slot.Int4, NotNull: true}, slot.Column{Name: "body", Type: slot.Bytea})}
)

// world is the least that the heap needs around it: a log, a store, and
// transactions that commit by being put in a set.
type world struct {
	testing.TB
	fs     vfs.FS
	frames int64
	log    *faultyLog
	kv     *kv.DB
	pool   bufmgr.Owner
	am     tam.AM
	redo   wal.LSN
	*history
}

// history is what a real database would keep in its commit log.
type history struct {
	lastXID   atomic.Uint32
	committed sync.Map
}

func (h *history) Visible(xid tam.XID, _ uint32) bool {
	_, ok := h.committed.Load(xid)
	return ok
}

// faultyLog lets a test see, or refuse, each record.
type faultyLog struct {
	*wal.Log
	before func(*wal.Record) error
	after  func(*wal.Record)
}

func (l *faultyLog) Insert(rec *wal.Record, c *tam.Counters) (wal.LSN, error) {
	if l.before != nil {
		if err := l.before(rec); err != nil {
			return 0, err
		}
	}
	end, err := l.Log.Insert(rec, c)
	if l.after != nil {
		l.after(rec)
	}
	return end, err
}

func newWorld(t testing.TB, fs vfs.FS, frames int64) *world {
	w := &world{TB: t, fs: fs, frames: frames, history: new(history)}
	w.start(wal.Create)
	w.redo = w.log.BeginCheckpoint()
	for _, rel := range []tam.Relation{narrow, notes} {
		w.must(w.am.Create(w.statement(), rel))
	}
	w.must(w.pool.SyncNames())
	return w
}

func (w *world) start(open func(wal.Config) (*wal.Log, error)) {
	w.must(w.fs.MkdirAll("pg_wal"))
	log, err := open(wal.Config{FS: w.fs, Dir: "pg_wal", SystemID: 1, SegmentSize: 1 << 20})
	w.must(err)
	w.log = &faultyLog{Log: log}
	w.kv = kv.New(w.fs, "kv", func(error) {})
	w.pool, err = bufmgr.New(bufmgr.Config{FS: w.fs, Dir: ".", WAL: w.log, Bytes: w.frames * page.Size, Checksums: true, NameRecord: heapwal.Records{}.Kind})
	w.must(err)
	w.am, err = heap.Open(tam.Env{WAL: w.log, Store: w.kv.Store, Pool: w.pool.Pool, OpenChunkIndex: btree.ChunkIndexes(w.pool.Pool)})
	w.must(err)
	w.Cleanup(func() {
		w.must(w.pool.Close())
		w.must(w.kv.Close())
		w.must(log.Close())
	})
}

// recoverOn starts another world on a copy of this one's files.
func (w *world) recoverOn(fs vfs.FS) *world {
	next := &world{TB: w.TB, fs: fs, frames: w.frames, redo: w.redo, history: w.history}
	next.start(wal.Open)
	managers := rmgr.New(next.pool.Pool, nil)
	w.must(managers.AddAM("heap", next.am))
	w.must(next.log.Replay(w.redo, w.redo, managers.Redo))
	return next
}

func (w *world) must(err error) {
	if err != nil {
		w.Helper()
		w.Fatal(err)
	}
}

func (w *world) statement() *tam.Statement {
	return &tam.Statement{Context: w.Context(), XID: tam.XID(w.lastXID.Add(1) + 2), Snapshot: w.history, Counters: new(tam.Counters)}
}

func (w *world) checkpoint() error {
	redo := w.log.BeginCheckpoint()
	if err := w.am.Sync(w.statement()); err != nil {
		return err
	}
	w.redo = redo
	return w.log.Flush(redo)
}

func (w *world) commit(st *tam.Statement) error {
	if err := errors.Join(w.kv.Sync(), w.pool.SyncNames()); err != nil {
		return err
	}
	w.committed.Store(st.XID, true)
	return w.log.Flush(w.log.InsertLSN())
}

// method is a way to insert.
type method struct {
	batched bool
	tam.InsertOptions
}

var (
	single     = method{}
	bulkCopy   = method{true, tam.InsertOptions{Bulk: true}}
	copyFreeze = method{true, tam.InsertOptions{Bulk: true, SkipFSM: true, Frozen: true}}
	methods    = []method{single, bulkCopy, {batched: true}, {false, tam.InsertOptions{Bulk: true, SkipFSM: true}}, {true, tam.InsertOptions{SkipFSM: true}}}
)

// insert stores rows without committing, and returns their addresses.
func (w *world) insert(st *tam.Statement, rel tam.Relation, m method, rows [][]slot.Datum) (tids []slot.TID, err error) {
	table, err := w.am.Open(st, rel, m.InsertOptions)
	if err != nil {
		return nil, err
	}
	defer func() { w.must(table.Close()) }()
	onFlush := func(_ int64, row *slot.Slot) error {
		tids = append(tids, row.TID())
		return nil
	}
	multi := tam.RowByRow(table, onFlush)
	if m.batched {
		buffer := tam.NewHeapBuffer(tam.BufferEnv{Desc: rel.Desc, Counters: st.Counters})
		multi, err = tam.BeginMultiInsert(table, tam.MultiOptions{MaxRows: 1000, Buffer: buffer, OnFlush: onFlush})
		w.must(err)
	}
	row := slot.New(rel.Desc, st.Counters)
	for _, values := range rows {
		row.StoreVirtual(values)
		if err := multi.Insert(row, 0); err != nil {
			return nil, err
		}
	}
	err = multi.End()
	return tids, err
}

// load inserts and commits.
func (w *world) load(rel tam.Relation, m method, rows [][]slot.Datum) ([]slot.TID, *tam.Counters) {
	w.Helper()
	st := w.statement()
	tids, err := w.insert(st, rel, m, rows)
	w.must(err)
	w.must(w.commit(st))
	return tids, st.Counters
}

func (w *world) scan(rel tam.Relation, visit func(*slot.Slot) error) error {
	table, err := w.am.Open(w.statement(), rel, tam.InsertOptions{})
	if err != nil {
		return err
	}
	defer func() { w.must(table.Close()) }()
	for row, err := range table.Scan() {
		if err == nil {
			err = visit(row)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expect checks that a table of notes holds just these rows, whose ids differ,
// and that Check has nothing to say. It returns their addresses by id.
func (w *world) expect(rel tam.Relation, rows [][]slot.Datum) map[int64]slot.TID {
	w.Helper()
	want, tids := map[int64]slot.Datum{}, map[int64]slot.TID{}
	for _, row := range rows {
		want[row[0].Int()] = row[1]
	}
	w.must(w.scan(rel, func(row *slot.Slot) error {
		values, err := row.Values()
		if err != nil {
			return err
		}
		id, got := values[0].Int(), values[1]
		if body, ok := want[id]; !ok || body.IsNull() != got.IsNull() || !bytes.Equal(body.Bytes(), got.Bytes()) {
			return fmt.Errorf("row %d at %v is unexpected, repeated or changed", id, row.TID())
		}
		delete(want, id)
		tids[id] = row.TID()
		return nil
	}))
	if findings := w.check(rel); len(want) > 0 || len(findings) > 0 {
		w.Fatalf("%d rows are missing; findings: %q", len(want), findings)
	}
	return tids
}

func (w *world) check(rel tam.Relation) (findings []string) {
	w.must(w.am.(tam.Checker).Check(w.statement(), rel, func(f string) { findings = append(findings, f) }))
	return findings
}

func (w *world) file(path string) []byte {
	data, err := disk.ReadFile(w.fs, path)
	w.must(err)
	return data
}

func narrowRows(n int) (rows [][]slot.Datum) {
	for g := range int64(n) {
		rows = append(rows, []slot.Datum{slot.IntDatum(g), slot.IntDatum(g % 1000)})
	}
	return rows
}

// noteRows returns rows with ids from first on, of up to maxLength bytes that
// do not compress, and a few NULLs.
func noteRows(rng *rand.Rand, first, n, maxLength int) (rows [][]slot.Datum) {
	for id := first; id < first+n; id++ {
		row := []slot.Datum{slot.IntDatum(int64(id)), {}}
		if rng.IntN(10) > 0 {
			row[1] = slot.BytesDatum(noise(rng, rng.IntN(maxLength)))
		}
		rows = append(rows, row)
	}
	return rows
}

func noise(rng *rand.Rand, n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(rng.Uint32()), byte(rng.Uint32())}).Read(b) // never fails
	return b
}

func seeded(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

func wantError(t testing.TB, err error, code pgerr.Code, parts ...string) {
	t.Helper()
	if err == nil || pgerr.From(err).Code != code ||
		slices.ContainsFunc(parts, func(part string) bool { return !bytes.Contains([]byte(err.Error()), []byte(part)) }) {
		t.Fatalf("got error %v, want %s with %q", err, code, parts)
	}
}
