package enginetest

import (
	"errors"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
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
		tamsim.WithAM("own_pool", func(env tam.Env) (tam.AM, error) {
			env.Pages, env.Dir = nil, env.Dir+"/own"
			return heap.Open(env)
		}),
	}
	names, disk := []string{"heap", "mine", "own_pool"}, vfs.NewMem()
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
