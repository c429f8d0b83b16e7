// Package rig sets up the things that a trial can time: tamsim in this
// process, tamsim as a command or a server, PostgreSQL, DuckDB, and bare I/O.
//
// Each rig turns a description of a load into a [trial.Runner], and each keeps
// the same two rules. A load ends with a CHECKPOINT, so that nobody wins by
// leaving pages unwritten. And what a round creates is removed after it, so
// that every round starts from the same state and the disk does not fill.
package rig

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the server's catalog query
	"encoding/csv"
	"slices"

	"github.com/tamsim/tamsim/internal/sql"
)

// The table that most loads fill, and the one that they may read.
const (
	Target = "target"
	Source = "source"
)

// Engine is a database that stays open for all the rounds of a case. Contenders
// share one, so that they meet the same pool, WAL segments and source tables,
// and differ in their sessions.
type Engine struct {
	admin     Session
	connect   func(context.Context) (Session, error)
	socketDir string
	// catalog lists what the database holds, in an order in which it can be dropped.
	catalog func(context.Context, *Engine) ([]object, error)
	fixture []object // what it held before the first round
	// Close closes the database, and stops its server if it has one of its own.
	Close func() error
	// tidy, if set, runs after a round's tables are dropped.
	tidy func(context.Context) error
	pid  int // of its server, or 0 if the database is in this process
}

// object is something that CREATE makes.
type object struct {
	kind, name string // as DROP spells them
	hasRows    bool   // of its own, which a partitioned table has not
}

// with runs the script that makes the fixture, which stays to the end. If that
// fails, or opening the engine has, it closes the engine.
func (e *Engine) with(ctx context.Context, fixture Script, err error) (*Engine, error) {
	if err == nil {
		e.admin, err = e.connect(ctx)
	}
	if err == nil {
		err = fixture.Then(SQL("CHECKPOINT"))(ctx, e.admin, discard)
	}
	if err == nil {
		e.fixture, err = e.catalog(ctx, e)
	}
	if err != nil {
		return nil, cmp.Or(err, e.Close())
	}
	return e, nil
}

// Exec runs statements, each in a transaction of its own.
func (e *Engine) Exec(ctx context.Context, statements ...string) error {
	return SQL(statements...)(ctx, e.admin, discard)
}

// query returns a query's rows as text.
func (e *Engine) query(ctx context.Context, text string) ([][]string, error) {
	var out bytes.Buffer
	if err := e.admin.Run(ctx, "COPY ("+text+") TO STDOUT (FORMAT csv)", copyTo(&out)); err != nil {
		return nil, err
	}
	return csv.NewReader(&out).ReadAll()
}

// created lists what is not part of the fixture.
func (e *Engine) created(ctx context.Context) ([]object, error) {
	all, err := e.catalog(ctx, e)
	return slices.DeleteFunc(all, func(o object) bool { return slices.Contains(e.fixture, o) }), err
}

// dropCreated drops what is not part of the fixture, and also the given objects.
func (e *Engine) dropCreated(ctx context.Context, unlisted ...object) error {
	created, err := e.created(ctx)
	for _, o := range append(created, unlisted...) {
		err = cmp.Or(err, e.Exec(ctx, "DROP "+o.kind+" IF EXISTS "+o.name+" CASCADE"))
	}
	return err
}

// ourCatalog asks tamsim. Sequences come last, since a table may own them.
func ourCatalog(ctx context.Context, e *Engine) (all []object, err error) {
	rows, err := e.query(ctx, "SELECT relkind, relname FROM pg_class")
	for _, kind := range [][2]string{{"p", "TABLE"}, {"r", "TABLE"}, {"m", "MATERIALIZED VIEW"}, {"S", "SEQUENCE"}} {
		for _, row := range rows {
			if row[0] == kind[0] {
				all = append(all, object{kind[1], sql.QuoteIdent(row[1]), row[0] == "r" || row[0] == "m"})
			}
		}
	}
	return all, err
}

//go:embed catalog.sql
var catalogQuery string

// serversCatalog asks PostgreSQL, where a script can make much more.
func serversCatalog(ctx context.Context, e *Engine) (all []object, err error) {
	rows, err := e.query(ctx, catalogQuery)
	for _, row := range rows {
		all = append(all, object{row[0], row[1], row[2] == "t"})
	}
	return all, err
}
