package session

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// This file looks at a database for the prompt's \d and \page, for export and for check.
// PostgreSQL's counterparts are psql's queries of the catalog, pageinspect and amcheck.

// Description is a table of text, with a title above it and remarks below.
type Description struct {
	Title   string
	Columns []string
	Rows    [][]string
	Remarks string
}

// look runs work, which only reads, in the session's transaction or else in one
// of its own. A failure leaves the session's transaction as it was.
func (s *Session) look(ctx context.Context, work func(*statement) error) error {
	var failure error
	err := s.do(ctx, func(ctx context.Context) error {
		st := s.newStatement(ctx, &exec.Client{Notice: func(*pgerr.Error) {}})
		if s.backend.Tx != nil {
			failure = work(st)
			return nil
		}
		s.backend.Begin()
		defer s.abort(st.Counters)
		return work(st)
	})
	return cmp.Or(err, failure)
}

// Relations lists the relations that the session sees.
func (s *Session) Relations(ctx context.Context) (Description, error) {
	d := Description{Title: "List of relations", Columns: []string{"Name", "Type", "Access method"}}
	err := s.look(ctx, func(st *statement) error {
		for _, t := range slices.Concat(st.Schema(true).Tables(), st.Schema(false).Tables()) {
			d.Rows = append(d.Rows, []string{t.Name, strings.ToLower(kindOf(t)), t.Storage.AM})
		}
		return nil
	})
	return d, err
}

func kindOf(t *catalog.Table) string {
	switch {
	case t.View != nil:
		return "Materialized view"
	case t.Sequence != nil:
		return "Sequence"
	case t.PartitionKey != nil:
		return "Partitioned table"
	case t.Temporary:
		return "Temporary table"
	case t.Unlogged:
		return "Unlogged table"
	}
	return "Table"
}

// Describe describes one relation.
func (s *Session) Describe(ctx context.Context, name sql.Name) (d Description, err error) {
	err = s.look(ctx, func(st *statement) error {
		r, err := st.Relation(name, xact.Share)
		if err != nil {
			return err
		}
		d = describeColumns(r)
		var text strings.Builder
		err = remarks.Execute(&text, described{r.Table, r.Index, st.Schema(r.Table.Temporary).Partitions(r.Table.Name)})
		for line := range strings.Lines(text.String()) {
			d.Remarks += strings.TrimLeft(line, "\n")
		}
		return err
	})
	return d, err
}

func describeColumns(r exec.Relation) Description {
	if r.Index != nil {
		d := Description{Title: fmt.Sprintf(`Index "%s"`, r.Name()), Columns: []string{"Column", "Type"}}
		for _, i := range r.Index.Columns {
			d.Rows = append(d.Rows, []string{r.Table.Columns[i].Name, r.Table.Columns[i].Type.String()})
		}
		return d
	}
	d := Description{Title: fmt.Sprintf(`%s "%s"`, kindOf(r.Table), r.Name()), Columns: []string{"Column", "Type", "Nullable", "Default"}}
	for _, c := range r.Table.Columns {
		if c.Identity != "" {
			c.Default = fmt.Sprintf("generated %s as identity", c.Identity)
		}
		d.Rows = append(d.Rows, []string{c.Name, c.Type.String(), map[bool]string{true: "not null"}[c.NotNull], c.Default})
	}
	return d
}

//go:embed remarks.tmpl
var remarksText string

var remarks = template.Must(template.New("").Funcs(template.FuncMap{"quote": sql.QuoteIdent, "upper": strings.ToUpper}).Parse(remarksText))

// described is what the remarks are about: a table, or one of its indexes.
type described struct {
	*catalog.Table
	One        *catalog.Index
	Partitions []*catalog.Table
}

// Names lists some of the table's columns.
func (d described) Names(columns []int) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = sql.QuoteIdent(d.Columns[c].Name)
	}
	return strings.Join(names, ", ")
}

// ReadPage copies a relation's page as the buffer pool has it, and returns the
// table's columns. A checkpoint would serve too, but would change what the next
// statement logs.
func (s *Session) ReadPage(ctx context.Context, name sql.Name, block uint32, into *page.Page) (desc *slot.Desc, err error) {
	err = s.look(ctx, func(st *statement) error {
		r, err := st.Relation(name, xact.Share)
		if err != nil {
			return err
		}
		file, pool := r.Table.Storage.File, st.Use(s.backend.Engine.Pool, tam.Relation{})
		desc = r.Table.Desc()
		switch {
		case r.Table.PartitionKey != nil:
			return r.Table.CheckStored()
		case r.Index != nil && r.Index.InStore:
			return pgerr.New(pgerr.WrongObjectType, "index %q has no pages: it is kept in Pebble", r.Name())
		case r.Index != nil:
			file, desc = r.Index.File, r.Table.KeyDesc(r.Index)
		case !pool.Has(file):
			return pgerr.New(pgerr.WrongObjectType, "table %q has no pages: its access method is %s", r.Name(), r.Table.Storage.AM)
		}
		fork, err := pool.Open(file, bufmgr.Main)
		if err != nil {
			return err
		}
		if block >= fork.Blocks() {
			return pgerr.New(pgerr.InvalidParameterValue, `block number %d is out of range for relation "%s"`, block, r.Name()).
				WithDetail("It has %d blocks.", fork.Blocks())
		}
		return pool.Read(fork, block, into[:])
	})
	return desc, err
}

// Engine returns the session's database, for those who look at its log.
func (s *Session) Engine() *exec.Engine { return s.backend.Engine }

// visit is look, with one table locked and a snapshot.
func (s *Session) visit(ctx context.Context, name string, mode xact.Mode, work func(*statement, *catalog.Table) error) error {
	return s.look(ctx, func(st *statement) error {
		t, err := st.Table(sql.Name{Schema: sql.Public, Text: name}, mode)
		if err := cmp.Or(err, st.Start(false)); err != nil {
			return err
		}
		return errors.Join(work(st, t), st.EndCommand())
	})
}

// Export writes a table as a heap file for PostgreSQL.
func (s *Session) Export(ctx context.Context, name string, w io.Writer) error {
	return s.visit(ctx, name, xact.Share, func(st *statement, t *catalog.Table) error { return st.Export(t, w) })
}

// Check reports what is wrong with a table. It keeps writers out meanwhile, since
// work half done looks like damage.
func (s *Session) Check(ctx context.Context, name string, report func(finding string)) error {
	return s.visit(ctx, name, xact.Exclusive, func(st *statement, t *catalog.Table) error { return st.Check(t, report) })
}
