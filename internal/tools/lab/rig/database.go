package rig

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/session"
)

// Open makes a database in dir, in this process, and runs setup, whose tables
// stay to the end.
func Open(ctx context.Context, dir string, setup Script, options ...tamsim.Option) (*Engine, error) {
	db, err := tamsim.Open(dir, options...)
	if err != nil {
		return nil, err
	}
	e := &Engine{admin: db.Session(), close: db.Close}
	if err := setup.Then(SQL("CHECKPOINT"))(ctx, e.admin, discard); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	fixture, err := relations(ctx, db)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.connect = func(context.Context) (Session, error) { return db.Session(), nil }
	e.created = func(ctx context.Context, _ Work) ([]Relation, error) {
		all, err := relations(ctx, db)
		return slices.DeleteFunc(all, func(r Relation) bool { return slices.Contains(fixture, r) }), err
	}
	return e, nil
}

func relations(ctx context.Context, db *tamsim.DB) (all []Relation, err error) {
	s := db.Session()
	defer s.Close()
	list, err := (*session.Session)(s).Relations(ctx)
	for _, row := range list.Rows {
		name, kind := row[0], strings.ToUpper(row[1])
		partitioned := kind == "PARTITIONED TABLE"
		if strings.HasSuffix(kind, table) {
			kind = table // whether unlogged or not
		}
		all = append(all, Relation{kind, name, partitioned})
	}
	return all, err
}

// Rehearse does work once, in an empty database that it then removes from dir,
// and returns what the work created.
func Rehearse(ctx context.Context, dir string, work Work, options ...tamsim.Option) ([]Relation, error) {
	e, err := Open(ctx, dir, nil, append(slices.Clone(options), tamsim.WithSetting("fsync", "off"))...)
	if err != nil {
		return nil, err
	}
	err = work.Before.Then(work.Load)(ctx, e.admin, discard)
	e.admin.Close()
	created, listErr := e.created(ctx, work)
	return created, errors.Join(err, listErr, e.Close(), os.RemoveAll(dir))
}
