package modify

import (
	"cmp"
	"errors"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/index"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/trigger"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Statement is what the insert path needs of the statement that runs it.
type Statement struct {
	*tam.Statement
	Executor
}

// Executor opens things for a statement. The insert path closes them.
type Executor interface {
	OpenTable(t *catalog.Table, opts tam.InsertOptions) (tam.Table, error)
	OpenIndexes(t *catalog.Table, table tam.Table, leaf bool) (*index.Writer, error)
	LockPartition(t *catalog.Table, mode xact.Mode) (*catalog.Table, error)
	Traits(t *catalog.Table) tam.Traits
	NewBuffer(kind string, desc *slot.Desc) tam.Buffer
	BindChecks(t *catalog.Table, checks []catalog.Check) ([]*query.Condition, error)
	BeginTrigger(t *catalog.Table, tg catalog.Trigger) (TriggerFunc, error)
	// AfterEvents is where stored rows wait for their AFTER triggers.
	AfterEvents() *trigger.Queue
	// UsesSequence reports whether the statement may be drawing numbers.
	UsesSequence() bool
	// CheckForInterrupts ends a statement that was cancelled, and runs a
	// checkpoint that is due. The caller must hold no page lock.
	CheckForInterrupts() error
}

// Target takes a statement's rows. After an error, only Close may be called, or
// first Flush if the error is a [RowError].
type Target interface {
	// Insert takes a row, whose slot the caller may reuse as soon as it returns.
	// Size is what the row counts toward the byte limit.
	Insert(row *slot.Slot, size int) error
	// Flush stores and indexes the rows that are waiting.
	Flush() error
	// FlushIndexes finishes indexing the rows that are stored, and stores no more.
	// It may be called after any error, and its own is that of an earlier row.
	FlushIndexes() error
	// End stores the rows that are waiting, and finishes.
	End() error
	// Close discards what End has not stored. It must be called once.
	Close() error

	// noteLine gives COPY's line of the next row to be inserted.
	noteLine(line int64)
	// lineOf returns the line of the row at which a flush failed, or 0.
	lineOf(err error) int64
}

// Inserter is the [Target] that is one table: PostgreSQL's ResultRelInfo.
type Inserter struct {
	st          Statement
	target      *catalog.Table
	constraints constraints
	before      []beforeTrigger // in the order in which they fire
	after       *afterEvents    // or nil
	returning   returning

	table   tam.Table
	indexes *index.Writer
	buffer  tam.Buffer // nil for single insert
	multi   tam.MultiInsert
	ended   bool

	handed, stored int64 // rows that the access method has taken, and has called back for
	lastTID        slot.TID
	lines          lines
}

// Begin opens t for the rows of one statement. It is table_modify_begin.
func Begin(st Statement, t *catalog.Table, p *Path) (*Inserter, error) {
	checks, err := st.BindChecks(t, t.Checks)
	if err != nil {
		return nil, err
	}
	p.HazardIf(hasBefore(t), whyBefore)
	for _, check := range checks {
		p.Evaluates(check.Uses)
	}
	table, err := st.OpenTable(t, p.options)
	if err != nil {
		return nil, err
	}
	_, canBatch := table.(tam.MultiInserter)
	p.SingleIf(!canBatch, whyAM)
	indexes, err := st.OpenIndexes(t, table, p.byLeaf())
	if err != nil {
		return nil, errors.Join(err, table.Close())
	}
	in := &Inserter{st: st, target: t, constraints: p.newConstraints(t, checks), returning: p.returning, table: table, indexes: indexes}
	if err := in.beginTriggers(); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	if err := in.beginMultiInsert(p); err != nil {
		return nil, errors.Join(err, in.Close())
	}
	in.reportBegin(p)
	return in, nil
}

// beginMultiInsert makes single inserts look like a multi-insert too, so that
// every statement takes the same way in and the same way back.
func (in *Inserter) beginMultiInsert(p *Path) error {
	if p.single != "" {
		in.multi = tam.RowByRow(in.table, in.onFlush())
		return nil
	}
	in.buffer = in.st.NewBuffer(p.buffer(in.st.Traits(in.target)), in.target.Desc())
	multi, err := tam.BeginMultiInsert(in.table, tam.MultiOptions{
		MaxRows: p.maxRows, MaxBytes: p.maxBytes, Buffer: in.buffer, OnFlush: in.onFlush(),
		BatchHandoff: p.byBatch(),
	})
	if err == nil {
		in.multi, p.multi = multi, multi
	}
	return err
}

// Insert is ExecInsert, up to where it hands the row to the access method. The
// rest is [Inserter.rowStored].
func (in *Inserter) Insert(row *slot.Slot, size int) (err error) {
	if in.before != nil {
		row, err = in.fireBefore(row)
		if row == nil {
			return asRowError(err)
		}
	}
	if !in.constraints.none() {
		if err := in.constraints.check(row); err != nil {
			return RowError{err}
		}
	}
	event.Report(in.st.Observer, event.HandedOver{Table: in.target.Name, Rows: 1, Row: row})
	in.handed++
	if in.after != nil {
		in.after.rowHandedOver()
	}
	err = in.multi.Insert(row, size)
	switch {
	case err != nil && in.buffer == nil:
		return RowError{err}
	case err != nil:
		return err
	}
	in.st.Counters.Rows++
	if in.returning.inTurn {
		return in.returnInTurn(row)
	}
	return nil
}

// Flush implements [Target].
func (in *Inserter) Flush() error {
	err := in.multi.Flush()
	return cmp.Or(in.FlushIndexes(), err)
}

// FlushIndexes implements [Target].
func (in *Inserter) FlushIndexes() error { return in.indexes.Flush() }

// End is table_modify_end.
func (in *Inserter) End() error {
	if err := in.multi.End(); err != nil {
		return cmp.Or(in.FlushIndexes(), err)
	}
	in.ended = true
	return in.FlushIndexes()
}

// Close implements [Target]. Rows that were stored already need no undoing:
// they die with their transaction.
func (in *Inserter) Close() (err error) {
	if !in.ended && in.multi != nil {
		in.multi.Abort()
	}
	in.indexes.Close()
	if in.buffer != nil {
		err = in.buffer.Close()
	}
	return errors.Join(err, in.table.Close())
}
