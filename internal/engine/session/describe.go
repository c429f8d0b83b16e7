package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// This file answers the prompt's \d, \page and \wal. PostgreSQL's counterparts
// are psql's queries of the catalog, pageinspect and pg_walinspect.

// Description is a table of text, with a title above it and remarks below.
type Description struct {
	Title   string
	Columns []string
	Rows    [][]string
	Remarks []string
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
		if r.Index != nil {
			d = describeIndex(r.Table, *r.Index)
			return nil
		}
		d = describeTable(r.Table)
		d.Remarks = append(d.Remarks, st.describePartitions(r.Table)...)
		return nil
	})
	return d, err
}

func describeIndex(t *catalog.Table, ix catalog.Index) Description {
	d := Description{Title: fmt.Sprintf(`Index "%s"`, ix.Name), Columns: []string{"Column", "Type"}}
	for _, c := range ix.Columns {
		d.Rows = append(d.Rows, []string{t.Columns[c].Name, t.Columns[c].Type.String()})
	}
	d.Remarks = []string{fmt.Sprintf(`%s(%s) of table "%s"`, indexKind(ix), columnNames(t, ix.Columns), t.Name)}
	return d
}

func describeTable(t *catalog.Table) Description {
	d := Description{Title: fmt.Sprintf(`%s "%s"`, kindOf(t), t.Name), Columns: []string{"Column", "Type", "Nullable", "Default"}}
	for _, c := range t.Columns {
		nullable := ""
		if c.NotNull {
			nullable = "not null"
		}
		if c.Identity != "" {
			c.Default = fmt.Sprintf("generated %s as identity", c.Identity)
		}
		d.Rows = append(d.Rows, []string{c.Name, c.Type.String(), nullable, c.Default})
	}
	if s := t.Sequence; s != nil {
		d.Remarks = []string{fmt.Sprintf("As %s from %d to %d, starting at %d, by %d, cache %d", s.Type, s.Min, s.Max, s.Start, s.Increment, s.Cache)}
		return d
	}
	for i, ix := range t.Indexes {
		if i == 0 {
			d.Remarks = append(d.Remarks, "Indexes:")
		}
		d.Remarks = append(d.Remarks, fmt.Sprintf(`    "%s" %s(%s)`, ix.Name, indexKind(ix), columnNames(t, ix.Columns)))
	}
	for i, c := range t.Checks {
		if i == 0 {
			d.Remarks = append(d.Remarks, "Check constraints:")
		}
		d.Remarks = append(d.Remarks, fmt.Sprintf(`    "%s" CHECK (%s)`, c.Name, c.Expr))
	}
	if t.Storage.AM != "" {
		d.Remarks = append(d.Remarks, "Access method: "+t.Storage.AM)
	}
	if t.Fillfactor != 0 {
		d.Remarks = append(d.Remarks, fmt.Sprintf("Options: fillfactor=%d", t.Fillfactor))
	}
	return d
}

func indexKind(ix catalog.Index) string {
	switch {
	case ix.Constraint == sql.PrimaryKey:
		return "PRIMARY KEY "
	case ix.Constraint == sql.Unique:
		return "UNIQUE CONSTRAINT "
	case ix.Unique:
		return "UNIQUE "
	}
	return ""
}

func columnNames(t *catalog.Table, columns []int) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = sql.QuoteIdent(t.Columns[c].Name)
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

// Fate returns what has become of a transaction.
func (s *Session) Fate(xid tam.XID) tam.Status { return s.backend.Engine.Transactions.Status(xid) }

// Records returns the describer of any WAL record.
func (s *Session) Records() wal.Describer { return s.backend.Engine.Records }

// WALPosition returns where the next record will go.
func (s *Session) WALPosition() wal.LSN { return s.backend.Engine.WAL.InsertLSN() }

// FlushWAL puts every record in the log's files, and returns the data directory.
func (s *Session) FlushWAL() (dir string, err error) {
	return s.backend.Engine.Dir, s.backend.Engine.WAL.Flush(s.WALPosition())
}

// describePartitions returns remarks on t's parent, its key and its partitions.
func (st *statement) describePartitions(t *catalog.Table) (remarks []string) {
	if p := t.PartitionOf; p != nil {
		remarks = append(remarks, fmt.Sprintf("Partition of: %s %s", sql.QuoteIdent(p.Parent), p.Bound))
	}
	key := t.PartitionKey
	if key == nil {
		return remarks
	}
	partitions := st.Schema(t.Temporary).Partitions(t.Name)
	remarks = append(remarks,
		fmt.Sprintf("Partition key: %s (%s)", strings.ToUpper(string(key.Strategy)), columnNames(t, key.Columns)),
		fmt.Sprint("Number of partitions: ", len(partitions)))
	for _, p := range partitions {
		line := fmt.Sprintf("    %s %s", sql.QuoteIdent(p.Name), p.PartitionOf.Bound)
		if p.PartitionKey != nil {
			line += ", PARTITIONED"
		}
		remarks = append(remarks, line)
	}
	for _, ix := range t.Indexes {
		if i := slices.IndexFunc(partitions, func(p *catalog.Table) bool { return p.IndexUnder(ix.Name) == nil }); i >= 0 {
			remarks = append(remarks, fmt.Sprintf(`Index "%s" is INVALID: no index of %s is attached to it`, ix.Name, sql.QuoteIdent(partitions[i].Name)))
		}
	}
	return remarks
}
