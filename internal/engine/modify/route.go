package modify

import (
	"cmp"
	"errors"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/partition"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/slot"
)

// router is the [Target] that is a partitioned table: PartitionTupleRouting. It
// stands in front of the plain path, with an [Inserter] for each open partition.
type router struct {
	st     Statement
	path   *Path
	schema *catalog.Schema
	table  *catalog.Table
	root   *branch
	bound  constraints // if the table is itself a partition

	open    []*leaf // the oldest first
	current *leaf   // that took the last row

	// Each row has a number, to tell which of two faults came first: its line in
	// COPY, and else its place in the query's rows.
	number int64
	ofCopy bool

	limits // in route_flush.go
}

// branch is a partition that a row has reached, or the table itself. It either
// has partitions of its own or is a leaf.
type branch struct {
	finder *partition.Finder[*branch]
	leaf   *leaf
}

// leaf is a partition that stores rows.
type leaf struct {
	table      *catalog.Table
	conversion *partition.Conversion

	in      *Inserter // nil while it is not open
	pausing pausing   // its table, if that can pause
	buffer  meteredBuffer
	alone   bool  // the rule has it take rows singly, while others batch
	fault   error // that a flush of it met
}

// pausing is a table, such as the heap's, that keeps pins from one row to the
// next. Those of a thousand partitions could fill the buffer pool.
type pausing interface {
	Pause()
	BulkExtension() uint32
	ResumeBulk(extension uint32)
}

// BeginPartition is [Begin] for a table of the schema that is partitioned, a partition, or both.
func BeginPartition(st Statement, t *catalog.Table, p *Path, schema *catalog.Schema) (Target, error) {
	bound := partition.NewConstraint(schema, t)
	if t.PartitionKey == nil {
		in, err := Begin(st, t, p)
		if err != nil {
			return nil, err
		}
		in.constraints.bound = bound
		return in, nil
	}
	p.HazardIf(hasBefore(t), whyBefore)
	r := &router{st: st, path: p, schema: schema, table: t, bound: constraints{table: t, bound: bound}}
	r.root = r.newBranch(t)
	r.shared = !p.settings.FlushEach
	event.Report(st.Observer, event.RoutingBegan{
		Table: t.Name, Shared: r.shared, MaxRows: p.maxRows, MaxBytes: p.maxBytes, Buffers: p.settings.PartitionBuffers,
	})
	return r, nil
}

func (r *router) newBranch(t *catalog.Table) *branch {
	if t.PartitionKey == nil {
		return &branch{leaf: &leaf{table: t, conversion: partition.NewConversion(r.table.Desc(), t.Desc())}}
	}
	return &branch{finder: partition.NewFinder(r.schema, t, r.table.Desc(), func(found *catalog.Table) (*branch, error) {
		locked, err := r.st.LockPartition(found, xact.Share)
		if err != nil {
			return nil, err
		}
		return r.newBranch(locked), nil
	})}
}

// Insert finds the row's partition, and inserts it there.
func (r *router) Insert(row *slot.Slot, size int) error {
	if !r.ofCopy {
		r.number++
	}
	l, err := r.find(row)
	turns := err == nil && l != r.current
	if turns {
		err = r.turnTo(l)
	}
	if err != nil {
		return RowError{err}
	}
	if turns && l.alone { // its trigger or its check may look at the other partitions
		r.endRound(r.lastLine)
		if err := r.Flush(); err != nil {
			return err
		}
	}
	converted, err := l.conversion.Convert(row)
	if err != nil {
		return RowError{err}
	}
	l.in.noteLine(r.number)
	if err := l.in.Insert(converted, size); err != nil {
		if !isRowError(err) {
			l.fault = err
		}
		return err
	}
	if l.in.buffer == nil {
		return nil
	}
	return r.rowBuffered(size)
}

func (r *router) noteLine(line int64) { r.number, r.ofCopy = line, true }

func (r *router) lineOf(err error) int64 {
	for _, l := range r.open {
		if l.fault != nil && errors.Is(err, l.fault) {
			return l.in.lineOf(err)
		}
	}
	return 0
}

// find is ExecFindPartition.
func (r *router) find(row *slot.Slot) (_ *leaf, err error) {
	if !r.bound.none() {
		err = r.bound.check(row)
	}
	at := r.root
	for err == nil && at.leaf == nil {
		at, err = at.finder.Find(row)
	}
	if err != nil {
		return nil, err
	}
	return at.leaf, nil
}

// turnTo makes l the current partition, and opens it if need be.
func (r *router) turnTo(l *leaf) error {
	last := r.current
	if last != nil {
		last.pause()
	}
	if l.in == nil {
		if err := r.openLeaf(l); err != nil {
			return err
		}
	}
	r.current = l
	// Single inserts share one bulk state. Each buffer has its own.
	if r.path.single != "" && last != nil && last.pausing != nil && l.pausing != nil {
		l.pausing.ResumeBulk(last.pausing.BulkExtension())
	}
	return nil
}

func (l *leaf) flush() error {
	l.buffer.announce()
	return l.in.multi.Flush()
}

func (l *leaf) pause() {
	if l.pausing != nil {
		l.pausing.Pause()
	}
}

// openLeaf is ExecInitPartitionInfo and CopyMultiInsertInfoSetupBuffer.
func (r *router) openLeaf(l *leaf) error {
	path := *r.path // since each access method narrows it for itself
	if r.shared {
		path.maxRows, path.maxBytes = 0, 0
	}
	if take := path.returning.take; take != nil {
		// Flushes would give the rows partition by partition, each with its own order of columns.
		back := partition.NewConversion(l.table.Desc(), r.table.Desc())
		path.returning.inTurn = true
		path.returning.take = func(row *slot.Slot) error {
			converted, err := back.Convert(row)
			if err != nil {
				return err
			}
			return take(converted)
		}
	}
	l.buffer = meteredBuffer{Executor: r.st.Executor, router: r, leaf: l}
	in, err := Begin(Statement{r.st.Statement, &l.buffer}, l.table, &path)
	if err != nil {
		return err
	}
	if path.single != r.path.single {
		r.path.singlePartition, l.alone = l.table.Name+", because "+path.single, path.gaveUp
	}
	r.path.despite = path.despite
	if in.before != nil { // it may change the key
		in.constraints.bound = partition.NewConstraint(r.schema, l.table)
	}
	if in.after != nil { // stock COPY fires them partition by partition
		in.after.keepsOrder = !r.ofCopy || path.settings.BatchWhen == settings.OnRead
	}
	in.constraints.shownAs = r.table
	l.in = in
	l.pausing, _ = in.table.(pausing)
	r.open = append(r.open, l)
	r.opened++
	return nil
}

// Flush implements [Target].
func (r *router) Flush() error {
	err := r.flushBuffers()
	return cmp.Or(r.FlushIndexes(), err)
}

// End implements [Target].
func (r *router) End() error {
	r.endRound(r.lastLine)
	if r.path.single == "" {
		event.Report(r.st.Observer, event.FlushAll{Buffers: len(r.open), Cause: event.OnEnd})
	}
	for len(r.open) > 0 {
		if err := r.closeOldest(); err != nil {
			return cmp.Or(r.FlushIndexes(), err)
		}
	}
	return nil
}

// closeOldest ends the insert into the partition that has been open longest.
func (r *router) closeOldest() error {
	l := r.open[0]
	l.buffer.announce()
	l.fault = l.in.End()
	if l.fault != nil {
		return l.fault
	}
	l.buffer.noteGathered()
	err := l.in.Close()
	r.open, l.in, l.pausing = r.open[1:], nil, nil
	return err
}

// Close implements [Target].
func (r *router) Close() (err error) {
	for _, l := range r.open {
		err = errors.Join(err, l.in.Close())
	}
	counters := r.st.Counters
	counters.Add("partitions opened", int64(r.opened))
	if r.flushes > 0 {
		counters.Add("partition buffers dropped", int64(r.dropped))
		counters.Add("rows per flush", int64((r.flushedRows+r.flushes/2)/r.flushes))
		counters.MostBytesBuffered = max(counters.MostBytesBuffered, int64(r.mostMemory))
	}
	return err
}
