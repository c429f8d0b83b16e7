package modify

import (
	"cmp"
	"errors"
	"io"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/slot"
)

// Copy is the source of a COPY FROM.
type Copy struct {
	Table  string
	Desc   *slot.Desc
	Reader *pgcopy.Reader

	// Complete, if it is not nil, sees each row just before its turn. It may set
	// values, such as defaults that must not be computed ahead, or pass the row by.
	Complete func(values []slot.Datum) (keep bool, err error)

	// Workers is how many goroutines may work beside the statement's.
	Workers int
	// Interrupt makes a Read that waits for input fail, if it can.
	Interrupt func()

	// For [Copy.Input], while FromCopy runs.
	onStall  func() error // nil if no index entries can be waiting
	stallErr error
}

// copyLoop is a COPY FROM under way.
type copyLoop struct {
	*Copy
	st  Statement
	to  Target
	row *slot.Slot

	shape   slot.Shape // in which rows are read
	handoff *handoff   // or nil

	flushFailed bool
}

// FromCopy is CopyFrom: it inserts all rows of the input, and ends the target.
func FromCopy(st Statement, to Target, p *Path, from *Copy) (err error) {
	c := &copyLoop{Copy: from, st: st, to: to, row: slot.New(from.Desc, st.Counters)}
	c.handoff, c.shape = p.copyHandoff(to, from)
	if p.byLeaf() {
		from.onStall = c.flushIndexes
	}
	if from.Workers > 0 {
		err = c.overlap()
	} else {
		err = c.alternate()
	}
	switch {
	case from.stallErr != nil:
		return from.stallErr
	case p.fault != nil:
		return c.locateEarlier(p.fault)
	case errors.Is(err, io.EOF):
		return c.locateEarlier(to.End())
	case st.Context.Err() != nil:
		return err
	case p.standsInForSingle() && !c.flushFailed:
		return cmp.Or(c.locateEarlier(to.Flush()), err)
	}
	// A row that was stored before may yet turn out to have a duplicate key.
	return cmp.Or(c.flushIndexes(), err)
}

func (c *copyLoop) flushIndexes() error { return c.locateEarlier(c.to.FlushIndexes()) }

func (c *copyLoop) newBatch() *pgcopy.Batch { return &pgcopy.Batch{Batch: slot.Batch{Shape: c.shape}} }

// alternate reads some rows and inserts them, until one of the two fails. The end
// of the input is the reader's io.EOF.
func (c *copyLoop) alternate() error {
	b := c.newBatch()
	for {
		if err := c.Reader.Read(b); err != nil {
			return err
		}
		if err := c.insert(b); err != nil {
			return err
		}
	}
}

func (c *copyLoop) insert(b *pgcopy.Batch) (err error) {
	// The reader's work is counted here, so that it does not matter how far it runs ahead.
	c.st.Counters.TuplesFormed += int64(len(b.Tuples))
	var at int
	if c.handoff != nil {
		c.handoff.line = b.Line
		at, err = c.handoff.insertBatch(&b.Batch)
	} else {
		at, err = c.insertRows(b)
	}
	switch {
	case err == nil:
		return c.st.CheckForInterrupts()
	case isRowError(err):
		return inContext(err, b.Line(at), b.Context(at))
	}
	c.flushFailed = true
	return c.locateEarlier(err)
}

// insertRows returns, with an error, the row whose turn it was.
func (c *copyLoop) insertRows(b *pgcopy.Batch) (at int, err error) {
	for i, size := range b.Sizes {
		if c.Complete != nil {
			keep, err := c.Complete(b.Row(i))
			if err != nil {
				return i, RowError{err}
			}
			if !keep {
				continue
			}
		}
		b.Store(i, c.row)
		c.to.noteLine(b.Line(i))
		if err := c.to.Insert(c.row, int(size)); err != nil {
			return i, err
		}
	}
	return 0, nil
}
