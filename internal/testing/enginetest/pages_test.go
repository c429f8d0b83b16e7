package enginetest

import (
	"errors"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// openOn opens a database that syncs, so that its disk can be crashed.
func openOn(t *testing.T, disk vfs.FS, opts ...tamsim.Option) *tamsim.DB {
	t.Helper()
	db, err := tamsim.Open("db", append(opts, tamsim.WithFS(disk), tamsim.WithSetting("wal_segment_size", "1MB"))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { closeDB(t, db) })
	return db
}

func TestWrappedHeapRecoversBesideTheStockOne(t *testing.T) {
	type mine struct{ heap.Table }
	wrappers := []tamsim.Option{
		tamsim.WithAM("mine", func(env tam.Env) (tam.AM, error) {
			return heap.Wrap(env, func(t heap.Table) (tam.Table, error) { return mine{t}, nil })
		}),
	}
	names, disk := []string{"heap", "mine"}, vfs.NewMem()
	s := connect(t, openOn(t, disk, wrappers...))
	for _, am := range names {
		s.exec("CREATE TABLE " + am + " (a int PRIMARY KEY) USING " + am)
		s.exec("INSERT INTO " + am + " SELECT generate_series(1, 1000); CHECKPOINT")
	}
	for _, am := range names {
		s.exec("INSERT INTO " + am + " SELECT generate_series(1001, 3000)")
	}
	plan := "EXPLAIN INSERT INTO t SELECT generate_series(1, 9)"
	s.exec("CREATE TABLE t (a int)")
	_, stock, _ := strings.Cut(s.text(plan), "\n")
	s.exec("ALTER TABLE t SET ACCESS METHOD mine")
	stock = strings.Replace(stock, "freeze off", "freeze off, unless the access method changes them", 1)
	s.expect(plan, "Insert into t using mine\n"+stock)

	db := openOn(t, disk.Crash(0, nil), wrappers...)
	s = connect(t, db)
	for _, am := range names {
		s.expect("SELECT count(*), sum(a), pg_relation_size('"+am+"') > 0 FROM "+am, "3000|4501500|t")
		s.refuse("INSERT INTO "+am+" VALUES (2500)", "23505")
	}
	if findings, err := db.Check(t.Context()); err != nil || len(findings) > 0 {
		t.Error(findings, err)
	}
}

// The B-tree's redo is the database's, and needs no heap.
func TestIndexesRecoverWithoutTheHeap(t *testing.T) {
	disk, noHeap := vfs.NewMem(), tamsim.WithAM("heap", lsm.Open)
	s := connect(t, openOn(t, disk, noHeap))
	s.exec("CREATE TABLE t (a int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 1000)")

	s = connect(t, openOn(t, disk.Crash(0, nil), noHeap))
	s.expect("SELECT count(*) FROM t", "1000")
	s.refuse("INSERT INTO t VALUES (500)", "23505")
}

// lateBulk asks for the bulk state once it has stored 1000 rows.
type lateBulk struct {
	heap.Table
	rows int
}

func (l *lateBulk) Insert(row *slot.Slot) error {
	l.rows++
	l.Options.Bulk = l.rows > 1000
	return l.Table.Insert(row)
}

func TestAWrapperChangesOptionsInMidStatement(t *testing.T) {
	db := openOn(t, vfs.NewMem(), tamsim.WithSetting("tamsim.design", "pg18"), tamsim.WithAM("late", func(env tam.Env) (tam.AM, error) {
		return heap.Wrap(env, func(t heap.Table) (tam.Table, error) { return &lateBulk{Table: t}, nil })
	}))
	session := db.Session()
	defer session.Close()
	result, err := session.Exec(t.Context(), "CREATE TABLE t (a int) USING late; INSERT INTO t SELECT generate_series(1, 20000)")
	// Without the bulk state, every row pins its page.
	if pins := result.Counters.BufferPins; err != nil || pins < 1000 || pins > 2000 {
		t.Errorf("%d pins, want one for each of the first 1000 rows and a few for each page (%v)", pins, err)
	}
}

// stranger claims the heap's numbers for records of its own.
type stranger struct {
	tam.AM
	tam.Redoer
	wal.Describer
}

func (s stranger) Records() wal.Describer { return s }

func TestACopyOfTheHeapMustBeRenumbered(t *testing.T) {
	_, err := tamsim.Open("db", tamsim.WithFS(vfs.NewMem()), tamsim.WithAM("mine", func(env tam.Env) (tam.AM, error) {
		am, err := heap.Open(env)
		return stranger{AM: am, Redoer: am.(tam.Redoer)}, err
	}))
	if err == nil || !strings.Contains(err.Error(), `"mine" claims resource manager 10, which is taken`) {
		t.Errorf("got %v", err)
	}
}

func TestAFailedPageChangeIsUndone(t *testing.T) {
	var pages tam.Pages
	openOn(t, vfs.NewMem(), tamsim.WithAM("mine", func(env tam.Env) (tam.AM, error) {
		pages = env.Pages
		return heap.Open(env)
	}))
	rel := tam.Relation{File: 1, Unlogged: true}
	if err := pages.Create(rel.File); err != nil {
		t.Fatal(err)
	}
	file, err := pages.Open(&tam.Statement{Counters: new(tam.Counters)}, rel, tam.InsertOptions{})
	if err != nil {
		t.Fatal(err)
	}
	var want, got page.Page
	want.InitSpecial(16)
	if err := file.Append(func(_ uint32, p *page.Page) error { *p = want; return nil }); err != nil {
		t.Fatal(err)
	}
	for name, change := range map[string]tam.PageFunc{
		"an error":     func(_ uint32, p *page.Page) error { p.Add(100); return errors.New("no") },
		"a panic":      func(_ uint32, p *page.Page) error { p.Add(100); panic("no") },
		"a bad header": func(_ uint32, p *page.Page) error { clear(p[:page.HeaderSize]); return nil },
	} {
		func() {
			defer func() { _ = recover() }()
			if file.Modify(0, change) == nil {
				t.Errorf("%s was accepted", name)
			}
		}()
		if err := file.Read(0, &got); err != nil || got != want {
			t.Errorf("%s changed the page (%v)", name, err)
		}
	}
	if file.Read(1, &got) == nil {
		t.Error("a block past the end was read")
	}
}
