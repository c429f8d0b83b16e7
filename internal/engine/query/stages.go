package query

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// emptyRow has no columns, so all queries can share it.
var emptyRow = slot.New(slot.NewDesc(), nil)

// oneEmptyRow is the source of a query without FROM.
func oneEmptyRow(yield func(*slot.Slot, error) bool) { yield(emptyRow, nil) }

// Failing returns rows of which the first is an error.
func Failing(err error) rows {
	return func(yield func(*slot.Slot, error) bool) { yield(nil, err) }
}

// step makes a row from its frame's current one, or returns nil to drop that.
type step func() *slot.Slot

// each is the stage that takes a step for every row of source.
func (f *frame) each(source rows, next step) rows {
	return func(yield func(*slot.Slot, error) bool) {
		source(func(row *slot.Slot, err error) bool {
			if err == nil {
				f.advance(row)
				row = next()
				err = f.err
			}
			if err != nil {
				yield(nil, err)
				return false
			}
			return row == nil || yield(row, nil)
		})
	}
}

// filtered yields the slots of source that pass where, as they are.
func (f *frame) filtered(source rows, where expr) rows {
	if d, ok := where.known(); ok && !isTrue(d) {
		return func(func(*slot.Slot, error) bool) {}
	}
	return f.each(source, func() *slot.Slot {
		f.values = f.row.Leading(where.columns)
		if isTrue(where.eval()) {
			return f.row
		}
		return nil
	})
}

// projection returns the step that computes a select list. It is ExecProject.
func (b *binder) projection(targets []expr, desc *slot.Desc) step {
	b.frame.keepConstants()
	f, list, needed := b.frame, make([]eval, len(targets)), merge(targets...).columns
	for i, x := range targets {
		list[i] = x.eval
		if column := x.column - 1; column >= 0 && x.typ.Len() < 0 { // it passes as it is stored
			list[i] = func() slot.Datum { return f.result(f.row.ValueUpTo(column, slot.External)) }
		}
	}
	values, out := make([]slot.Datum, len(list)), slot.New(desc, b.env.Counters)
	return func() *slot.Slot {
		f.values = f.row.Leading(needed) // one pass over the tuple is quicker than one for each column
		for i, target := range list {
			values[i] = target()
		}
		out.StoreProjected(values, f.row)
		return out
	}
}

// computeEarly has the select list computed here, in its own order, and not with
// whatever later stages make of it. With onceMore it is computed after the last row too.
func (b *binder) computeEarly(q *selection, onceMore bool) {
	if !slices.ContainsFunc(q.targets, func(x expr) bool { return x.varies && x.column == 0 }) {
		return
	}
	f, list, values := b.frame, slices.Clone(q.targets), make([]slot.Datum, len(q.targets))
	for i, x := range q.targets {
		if x.varies {
			q.targets[i].eval = func() slot.Datum { return values[i] }
		}
	}
	source := q.Rows
	if onceMore {
		source = thenNoRow(source)
	}
	q.wrap(f.each(source, func() *slot.Slot {
		for i := range list {
			values[i] = list[i].eval()
		}
		return f.row
	}))
	b.nextFrame()
}

func thenNoRow(source rows) rows {
	return func(yield func(*slot.Slot, error) bool) {
		for row, err := range source {
			if !yield(row, err) {
				return
			}
		}
		yield(nil, nil)
	}
}

// limited skips offset rows of source and stops after limit more, without
// asking for another.
func (f *frame) limited(source rows, offset, limit eval) rows {
	return func(yield func(*slot.Slot, error) bool) {
		skip, most := offset().Int(), limit()
		left := most.Int()
		switch {
		case f.err != nil:
			yield(nil, f.err)
		case skip < 0:
			yield(nil, pgerr.New(pgerr.InvalidRowCountInOffsetClause, "OFFSET must not be negative"))
		case left < 0:
			yield(nil, pgerr.New(pgerr.InvalidRowCountInLimitClause, "LIMIT must not be negative"))
		case most.IsNull() || left > 0:
			source(func(row *slot.Slot, err error) bool {
				if skip > 0 && err == nil {
					skip--
					return true
				}
				left-- // with no limit, it only moves away from zero
				return yield(row, err) && left != 0
			})
		}
	}
}
