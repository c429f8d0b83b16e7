package modify

import (
	"cmp"
	"errors"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/index"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/trigger"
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
	// OpenIndexes returns nil for a table that has none.
	OpenIndexes(t *catalog.Table, table tam.Table, leaf bool) (*index.Writer, error)
	NewBuffer(desc *slot.Desc) tam.Buffer
	BindChecks(t *catalog.Table, checks []catalog.Check) ([]*query.Condition, error)
	// AfterEvents is where stored rows wait for their AFTER triggers.
	AfterEvents() *trigger.Queue
	// CheckForInterrupts ends a statement that was cancelled, and runs a
	// checkpoint that is due. The caller must hold no page lock.
	CheckForInterrupts() error
}

// Target takes a statement's rows. After an error, only Close may be called, or
// first Flush if the error is a [RowError].
type Target interface {
	// Insert takes a row, whose slot the caller may reuse as soon as it returns.
	Insert(row *slot.Slot, from Line) error
	// Flush stores the rows that are waiting.
	Flush() error
	// FlushIndexes finishes indexing the rows that are stored, and stores no more.
	// It may be called after any error, and its own is that of an earlier row.
	FlushIndexes() error
	// End stores the rows that are waiting, and finishes.
	End() error
	// Close discards what End has not stored. It must be called once.
	Close() error
}

// Line is where COPY read a row. It is zero for the row of a query.
type Line struct {
	Number int64
	Length int
}

// RowError is the fault of the very row that Insert was given.
type RowError struct{ Err error }

func (e RowError) Error() string { return e.Err.Error() }
func (e RowError) Unwrap() error { return e.Err }

// Inserter is the [Target] that is one table: PostgreSQL's ResultRelInfo.
type Inserter struct {
	st          Statement
	target      *catalog.Table
	constraints constraints
	sizeCounts  bool // the buffer has a byte limit

	table    tam.Table
	buffer   tam.Buffer // nil for single insert
	multi    tam.MultiInsert
	callback *callback // nil without an index
	ended    bool
}

// Begin opens t for the rows of one statement. It is table_modify_begin.
func Begin(st Statement, t *catalog.Table, p *Path) (*Inserter, error) {
	checks, err := st.BindChecks(t, t.Checks)
	if err != nil {
		return nil, err
	}
	table, err := st.OpenTable(t, p.options)
	if err != nil {
		return nil, err
	}
	in := &Inserter{st: st, target: t, constraints: newConstraints(t, checks), table: table}
	_, canBatch := table.(tam.MultiInserter)
	p.SingleIf(!canBatch, whyAM)

	indexes, err := st.OpenIndexes(t, table, p.byLeaf())
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	var onFlush tam.FlushFunc
	if indexes != nil {
		in.callback = &callback{indexes: indexes, table: t.Name, observer: st.Observer}
		onFlush = in.callback.rowStored
	}
	onFlush = withEvents(onFlush, t, st.AfterEvents())
	if p.single != "" {
		in.multi = tam.RowByRow(table, onFlush)
	} else {
		in.buffer = st.NewBuffer(t.Desc())
		in.sizeCounts = p.maxBytes > 0
		in.multi, err = tam.BeginMultiInsert(table, tam.MultiOptions{
			MaxRows: p.maxRows, MaxBytes: p.maxBytes, Buffer: in.buffer, OnFlush: onFlush,
			BatchHandoff: p.settings.Handoff == settings.ByBatch,
		})
	}
	if err != nil {
		in.multi = nil
		return nil, errors.Join(err, in.Close())
	}
	in.reportBegin(p)
	return in, nil
}

// Insert is ExecInsert: it checks the row, and hands it to the access method.
func (in *Inserter) Insert(row *slot.Slot, from Line) error {
	if !in.constraints.none {
		if err := in.constraints.check(row); err != nil {
			return RowError{err}
		}
	}
	size := from.Length
	if from.Number == 0 && in.sizeCounts {
		size = row.Size()
	}
	if from.Number != 0 && in.callback != nil {
		in.callback.expect(from.Number)
	}
	event.Report(in.st.Observer, event.HandedOver{Table: in.target.Name, Rows: 1, Row: row})
	err := in.multi.Insert(row, size)
	if err != nil && in.buffer == nil {
		return RowError{err}
	}
	return err
}

// Flush implements [Target].
func (in *Inserter) Flush() error {
	err := in.multi.Flush()
	return cmp.Or(in.FlushIndexes(), err)
}

// FlushIndexes implements [Target].
func (in *Inserter) FlushIndexes() error {
	if in.callback == nil {
		return nil
	}
	return in.callback.blame(in.callback.indexes.Flush())
}

// End is table_modify_end.
func (in *Inserter) End() error {
	if err := in.multi.End(); err != nil {
		return cmp.Or(in.FlushIndexes(), err)
	}
	in.ended = true
	if in.callback == nil {
		return nil
	}
	return in.callback.blame(in.callback.indexes.Close())
}

// Close implements [Target]. Rows that were stored already need no undoing:
// they die with their transaction.
func (in *Inserter) Close() (err error) {
	if !in.ended && in.multi != nil {
		in.multi.Abort()
	}
	if !in.ended && in.callback != nil {
		in.callback.indexes.Abort()
	}
	if in.buffer != nil {
		err = in.buffer.Close()
	}
	return errors.Join(err, in.table.Close())
}
