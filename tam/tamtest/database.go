package tamtest

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

// database is a real one, with the engine's own commits, checkpoints and recovery. But
// the kit calls the subject itself, on tables that the catalog does not know.
type database struct {
	desc    *slot.Desc
	options []tamsim.Option

	fs     *vfs.Mem
	db     *tamsim.DB // or nil
	engine *exec.Engine
	am     tam.AM

	lastFile tam.FileNumber // far below those that the catalog gives out
}

const (
	dataDir = "/data"
	// subject is the name under which an AM or a buffer is added. It takes the place of
	// the stock heap, which would otherwise redo the records of a variant for it.
	subject = "heap"
)

func (d *database) open(fs *vfs.Mem) {
	db, err := tamsim.Open(dataDir, append(slices.Clip(d.options), tamsim.WithFS(fs),
		tamsim.WithSetting("shared_buffers", "1MB"), // so small that pages are evicted
		tamsim.WithSetting("wal_segment_size", "1MB"))...)
	must("opening the database", err)
	d.fs, d.db, d.engine = fs, db, (*session.Session)(db.Session()).Engine()
	d.am = d.engine.AMs[subject]
}

func (d *database) checkpoint() { must("a checkpoint", d.engine.Checkpointer.Checkpoint(d.reader())) }

// restart closes the database, and opens the one on fs.
func (d *database) restart(fs *vfs.Mem) {
	must("Close", d.db.Close())
	d.open(fs)
}

// crash keeps what was synced, and that percentage of the 4 KB blocks and the
// directory entries that were not. Then it recovers.
func (d *database) crash(unsynced int) { d.restart(d.fs.Crash(unsynced, rand.New(rand.NewPCG(1, 0)))) }

// transaction is a session of its own, in which one has begun.
type transaction struct{ *exec.Backend }

func (d *database) begin() transaction {
	tx := transaction{d.engine.NewBackend()}
	tx.Begin()
	return tx
}

// command starts the transaction's next command, with a snapshot of this moment.
func (tx transaction) command(writes bool) *exec.State {
	tx.Tx.NextCommand()
	st := tx.NewState(context.Background(), new(exec.Client))
	must("starting a statement", st.Start(writes))
	return st
}

func (tx transaction) next() *tam.Statement { return &tx.command(true).Statement }
func (d *database) reader() *tam.Statement  { return &d.begin().command(false).Statement }
func (tx transaction) abort()               { tx.Abort(new(tam.Counters)) }

func (tx transaction) commit() {
	am := tx.Engine.AMs[subject]
	if _, logs := am.(tam.Redoer); !logs {
		must("Sync", am.Sync(tx.next()))
	}
	must("the commit", tx.command(true).Commit())
}

// committed runs f as the one statement of a transaction.
func (d *database) committed(f func(*tam.Statement)) {
	tx := d.begin()
	f(tx.next())
	tx.commit()
}

// relation is a table, with the statements that the rules run on it.
type relation struct {
	d *database
	tam.Relation
	options tam.InsertOptions
	source  source
}

// describe returns a relation that is not created yet.
func (d *database) describe() *relation {
	d.lastFile += 4 // an AM may use the next number, and the engine the one after
	return &relation{d: d, Relation: tam.Relation{Name: "t", File: d.lastFile, Desc: d.desc}, source: source{desc: d.desc}}
}

func (d *database) newRelation() *relation {
	r := d.describe()
	d.committed(r.create)
	return r
}

func (r *relation) create(st *tam.Statement) { must("Create", r.d.am.Create(st, r.Relation)) }

// with lends f the open table.
func (r *relation) with(st *tam.Statement, f func(tam.Table)) {
	t, err := r.d.am.Open(st, r.Relation, r.options)
	must("Open", err)
	failed := attempt(func() { f(t) })
	err = t.Close()
	if failed != nil { // which says more than an error that follows from it
		panic(failure{failed})
	}
	must("Close", err)
}

// insert inserts the rows singly, and returns the TIDs that they were given.
func (r *relation) insert(st *tam.Statement, rows span) (given []seen) {
	r.with(st, func(t tam.Table) {
		r.source.each(rows, func(row *slot.Slot) {
			must("Insert", t.Insert(row))
			given = append(given, seen{rows.from + len(given), row.TID()})
		})
	})
	return given
}

// tooMany is more rows than any rule inserts.
const tooMany = 10 * many

// each lends f the rows that the statement sees.
func (r *relation) each(st *tam.Statement, f func(*slot.Slot)) {
	r.with(st, func(t tam.Table) {
		count := 0
		for row, err := range t.Scan() {
			must("Scan", err)
			count++
			if count > tooMany {
				failf("the scan does not end")
			}
			f(row)
		}
	})
}

func (r *relation) scan(st *tam.Statement) (rows []seen) {
	r.each(st, func(row *slot.Slot) { rows = append(rows, r.source.see(row)) })
	return rows
}

// expect fails unless a new statement sees just these rows.
func (r *relation) expect(when string, want ...span) {
	expectRows(when+", the table", r.scan(r.d.reader()), want...)
}

// batching is one way to run a multi-insert.
type batching struct {
	name      string
	newBuffer tam.NewBuffer
	bulk      bool
	tam.MultiOptions
}

var (
	// usual leaves some rows waiting at the end of a statement.
	usual = batching{"in batches of 50", tam.NewHeapBuffer, false, tam.MultiOptions{MaxRows: 50}}
	// full is the batch of design v25, which only many rows fill.
	full = batching{"in batches of 1000", tam.NewVirtualBuffer, false, tam.MultiOptions{MaxRows: 1000}}

	batchings = []batching{
		usual,
		{"in batches of 1", tam.NewVirtualBuffer, false, tam.MultiOptions{MaxRows: 1}},
		{"in virtual batches of 4096 bytes", tam.NewVirtualBuffer, true, tam.MultiOptions{MaxBytes: 4096}},
		{"in one batch that spills", tam.NewTuplestoreBuffer, true, tam.MultiOptions{}},
	}
)

// multiInsert is a multi-insert under way, which records its callbacks.
type multiInsert struct {
	tam.MultiInsert
	source *source
	called []seen
}

// multiInsert lends f a multi-insert, which f must finish. An OnFlush in how decides
// what the callback returns.
func (r *relation) multiInsert(st *tam.Statement, how batching, f func(*multiInsert)) *multiInsert {
	m, options := &multiInsert{source: &r.source}, how.MultiOptions
	options.Buffer = how.newBuffer(r.d.bufferEnv(st))
	defer func() { _ = options.Buffer.Close() }() // its files are in memory
	options.OnFlush = func(ordinal int64, row *slot.Slot) error {
		m.called = append(m.called, r.source.see(row))
		if how.OnFlush != nil {
			return how.OnFlush(ordinal, row)
		}
		return nil
	}
	bulk := *r
	bulk.options.Bulk, bulk.options.SkipFSM = how.bulk, how.bulk
	bulk.with(st, func(t tam.Table) {
		var err error
		m.MultiInsert, err = tam.BeginMultiInsert(t, options)
		must("BeginMultiInsert", err)
		f(m)
	})
	return m
}

func (m *multiInsert) insert(row *slot.Slot) { must("Insert", m.Insert(row, row.Size())) }
func (m *multiInsert) add(rows span)         { m.source.each(rows, m.insert) }

// finish flushes first, so that only one rule is about End doing so.
func (m *multiInsert) finish() {
	must("Flush", m.Flush())
	must("End", m.End())
}

// load multi-inserts the rows.
func (r *relation) load(st *tam.Statement, how batching, rows span) *multiInsert {
	return r.multiInsert(st, how, func(m *multiInsert) { m.add(rows); m.finish() })
}

// fill inserts the rows, the first few singly and the last few as a bulk load.
func (r *relation) fill(st *tam.Statement, rows span) {
	const singly, inBulk = 10, 10
	r.insert(st, span{rows.from, rows.from + singly})
	r.load(st, usual, span{rows.from + singly, rows.to - inBulk})
	bulk := usual
	bulk.bulk = true
	r.load(st, bulk, span{rows.to - inBulk, rows.to})
}

// commit fills the table in a transaction of its own.
func (r *relation) commit(rows span) { r.d.committed(func(st *tam.Statement) { r.fill(st, rows) }) }
