package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

func (st *State) planCopyFrom(n *sql.Copy) (Plan, error) {
	t, err := st.Table(n.Table.Unplaced(), xact.Share)
	if err != nil {
		return Plan{}, err
	}
	options, err := copyOptions(n, pgcopy.From)
	if err != nil {
		return Plan{}, err
	}
	exprs, err := st.bindCopyExpressions(t, n, options)
	if err != nil {
		return Plan{}, err
	}
	workers := 0
	if exprs.whyInTurn == "" {
		workers = st.Settings.Workers()
	}
	src := &stream{ctx: st.Context}
	var scanned tam.Counters // apart, since reading and inserting overlap
	// The reader counts the rows that it skipped as soon as the input ends, when
	// the load may yet fail. That notice, the only one without a context, waits.
	var skipped *pgerr.Error
	notify := func(notice *pgerr.Error) {
		if notice.Severity == pgerr.SeverityNotice && notice.Context == "" {
			skipped = notice
		} else {
			st.Notify(notice)
		}
	}
	reader, err := pgcopy.NewReader(src, pgcopy.ReaderConfig{
		Table: t.Name, Desc: t.Desc(), Columns: sql.Texts(n.Columns), Options: options, Now: st.Backend.Now(), Defaults: exprs.forReader,
		Scanner: st.Settings.Scanner, NewScanner: st.Engine.Scanners[st.Settings.Scanner], Settings: st.Settings,
		Thresholds: st.Settings.Thresholds, Convert: st.Settings.Convert, BatchRows: st.rowsPerRead(exprs),
		Parsers: workers, SIMD: st.SIMD, MaxRowBytes: st.Settings.MaxRowBytes, Counters: &scanned, Notice: notify, Observer: st.Observer,
	})
	fresh := st.Backend.Tx.isNew(t)
	switch {
	case err != nil:
		return Plan{}, err
	case t.Kind() != sql.Table:
		return Plan{}, pgerr.New(pgerr.WrongObjectType, `cannot copy to %s "%s"`, t.Kind(), t.Name)
	case options.Freeze && t.PartitionKey != nil:
		return Plan{}, pgerr.New(pgerr.FeatureNotSupported, "cannot perform COPY FREEZE on a partitioned table")
	case options.Freeze && !fresh:
		return Plan{}, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
			"cannot perform COPY FREEZE because the table was not created or truncated in the current subtransaction")
	}
	path := modify.NewPath(st.Settings, st.Settings.Copy, tam.InsertOptions{Bulk: true, SkipFSM: fresh, Frozen: options.Freeze})
	path.IsCopy = true
	path.HazardIf(exprs.volatileDefault, modify.WhyVolatile)
	if exprs.where != nil {
		path.HazardIf(exprs.where.Volatile, modify.WhyVolatileWhere)
		path.Evaluates(exprs.where.Uses)
	}
	from := &modify.Copy{Table: t.Name, Desc: t.Desc(), Reader: reader, Complete: exprs.completer(), Workers: workers}

	load := func(r io.Reader) error {
		// An insert that fails must not wait for a read that waits for input.
		src.ctx, from.Interrupt = context.WithCancel(st.Context)
		src.r = from.Input(r)
		st.Client.SetContext(src.ctx)
		if pipe, ok := r.(*os.File); ok && !n.Stdio {
			context.AfterFunc(src.ctx, func() { _ = pipe.SetReadDeadline(time.Now()) }) // a plain file takes none
		}
		defer from.Interrupt()
		defer st.Client.SetContext(st.Context)
		defer st.Counters.Merge(&scanned)
		err := st.insertInto(t, path, func(to modify.Target) error { return modify.FromCopy(st.modify(), to, path, from) })
		return withNullHint(err, t, sql.Texts(n.Columns), options)
	}
	return Plan{
		Writes: true,
		Run: func() (string, error) {
			err := st.withSource(n, options, cmp.Or(len(n.Columns), len(t.Columns)), load)
			if err == nil && skipped != nil {
				st.Notify(skipped)
			}
			return CountTag("COPY", st.Counters.Rows), err
		},
		Explain: func() []string {
			source := append(st.explainReader(options.Format, reader), "  Workers: "+st.explainWorkers(reader, exprs.whyInTurn))
			return query.Under(st.explainInsert("Copy into", t, path, nil, from), source)
		},
	}, nil
}

// rowsPerRead is 1, as for NextCopyFrom, unless a shortcut needs many rows at once and the reader may run ahead.
func (st *State) rowsPerRead(exprs *copyExpressions) int {
	if set := st.Settings; exprs.whyInTurn != "" || set.Convert == "row" && !set.ByBatch && set.CopyWorkers == 0 {
		return 1
	}
	return 0
}

func (st *State) explainReader(format pgcopy.Format, reader *pgcopy.Reader) []string {
	set, t := st.Settings, st.Settings.Thresholds
	lines := []string{fmt.Sprintf("Read %s with the %s scanner", formatNames[format], set.Scanner)}
	switch {
	case format == pgcopy.Binary:
		lines[0] = "Read binary"
	case set.Scanner == "v3":
		lines = append(lines, fmt.Sprintf("  Vectors: paused for up to %d lines when they skip under %d bytes each", t.MaxPause, t.MinSkip))
	case set.Scanner == "v4.2":
		lines = append(lines, fmt.Sprintf("  Vectors: used if at most %d%% of the first %d steps are special", t.SpecialPercent, t.SampleSteps))
	}
	if set.Convert == "column" && !reader.ConvertsByColumn() {
		return append(lines, "  Convert: by row, because of a FORCE option or for want of columns")
	}
	return append(lines, fmt.Sprintf("  Convert: by %s", set.Convert))
}

// explainWorkers leaves auto as it is, so that a plan reads the same on any machine.
func (st *State) explainWorkers(reader *pgcopy.Reader, whyInTurn string) string {
	asked := st.Settings.Text("tamsim.copy_workers")
	switch {
	case whyInTurn != "" && asked != "0":
		return "0, because " + whyInTurn
	case st.Settings.CopyWorkers > 1 && reader.Parsers() == 1:
		return "1, because this input cannot be parsed in pieces"
	}
	return asked
}

func (st *State) withSource(n *sql.Copy, options pgcopy.Options, columns int, load func(io.Reader) error) error {
	if !n.Stdio {
		return st.withFile(n.File, os.O_RDONLY, "reading", func(f *os.File) error { return load(f) })
	}
	r, err := st.Client.CopyIn(options.Format == pgcopy.Binary, columns)
	if err == nil {
		err = load(r)
	}
	// The protocol's client may still call the COPY off after an end-of-data line.
	if rest, ok := r.(interface{ Drain() error }); ok && err == nil {
		return rest.Drain()
	}
	return err
}

// withNullHint says where the NULL that a column of text refused came from.
func withNullHint(err error, t *catalog.Table, listed []string, options pgcopy.Options) error {
	e, ok := errors.AsType[*pgerr.Error](err)
	if !ok || e.Code != pgerr.NotNullViolation || options.Format != pgcopy.CSV || options.Null != "" {
		return err
	}
	i := t.Desc().Index(e.ColumnName)
	inInput := i >= 0 && (listed == nil || slices.Contains(listed, e.ColumnName))
	if inInput && slices.Contains([]slot.Type{slot.Text, slot.Varchar, slot.Char}, t.Columns[i].Type.Base()) {
		return e.WithHint("In CSV, an empty field is NULL. To read it as an empty string, use FORCE_NOT_NULL (%s).", sql.QuoteIdent(e.ColumnName))
	}
	return err
}

// copyExpressions are the defaults and the WHERE of a COPY FROM.
//
// The reader computes defaults, perhaps many rows ahead of the inserts. nextval
// must not run ahead: its WAL records would move, and a failed COPY would use up
// more numbers. So a serial column is filled late, just before its row's turn.
// Where that cannot be, the reader takes turns with the inserts, a row each.
type copyExpressions struct {
	forReader []func() (slot.Datum, error) // by column
	late      []lateDefault
	where     *query.Condition // or nil
	row       *slot.Slot       // for where

	volatileDefault bool
	whyInTurn       string // or "" if the reader may run ahead
}

type lateDefault struct {
	column int
	value  func() (slot.Datum, error)
}

// bindCopyExpressions binds the WHERE, and the defaults that the COPY can need: of the
// columns that it leaves out, or of all if the input may ask for them.
func (st *State) bindCopyExpressions(t *catalog.Table, n *sql.Copy, options pgcopy.Options) (_ *copyExpressions, err error) {
	x, listed := &copyExpressions{forReader: make([]func() (slot.Datum, error), len(t.Columns))}, sql.Texts(n.Columns)
	for i, c := range t.Columns {
		inInput := len(listed) == 0 || slices.Contains(listed, c.Name)
		if c.Default == "" || inInput && !options.HasDefault {
			continue
		}
		env := st.Env()
		value, volatile, err := query.Default(c.Default, t.Desc().Column(i), env)
		if err != nil {
			return nil, err
		}
		x.forReader[i], x.volatileDefault = value, x.volatileDefault || volatile
		switch {
		case env.Uses.Function || env.Uses.Size:
			x.whyInTurn = "a default may read a table"
		case !env.Uses.Sequence:
		case inInput || options.IgnoreErrors || !sequence.Counts(c.Type):
			// Only the reader knows of a DEFAULT in the input and of a row that is
			// skipped, which takes its number too. Only it can keep a value's bytes.
			x.whyInTurn = "the reader calls nextval"
		default:
			x.late = append(x.late, lateDefault{i, value})
		}
	}
	if x.volatileDefault && st.Settings.BatchWhen != settings.OnRead {
		x.whyInTurn = modify.WhyVolatile
	}
	if x.whyInTurn != "" {
		x.late = nil
	}
	for _, d := range x.late {
		x.forReader[d.column] = nil
	}
	if n.Where != nil {
		x.row = slot.New(t.Desc(), st.Counters)
		x.where, err = query.CopyWhere(n.Where, t.Name, t.Desc(), st.Env())
	}
	return x, err
}

// completer returns [modify.Copy.Complete], which is nil if it has nothing to do.
func (x *copyExpressions) completer() func([]slot.Datum) (bool, error) {
	if x.late == nil && x.where == nil {
		return nil
	}
	return func(values []slot.Datum) (keep bool, err error) {
		for _, d := range x.late {
			values[d.column], err = d.value()
			if err != nil {
				return false, err
			}
		}
		if x.where == nil {
			return true, nil
		}
		x.row.StoreVirtual(values)
		return x.where.Holds(x.row)
	}
}
