package query

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// oneEmptyRow is the source of a query without FROM.
func oneEmptyRow(yield func(*slot.Slot, error) bool) {
	row := slot.New(slot.NewDesc(), nil)
	row.StoreVirtual(nil)
	yield(row, nil)
}

// filtered yields the slots of source that pass where, as they are.
func (f *frame) filtered(source rows, where expr) rows {
	return func(yield func(*slot.Slot, error) bool) {
		if d, ok := where.known(); ok && !isTrue(d) {
			return
		}
		source(func(row *slot.Slot, err error) bool {
			if err != nil {
				return yield(nil, err)
			}
			f.advance(row)
			passes := isTrue(where.eval())
			if f.err != nil {
				yield(nil, f.err)
				return false
			}
			return !passes || yield(row, nil)
		})
	}
}

// computed yields the slots of source, each after it has put list's results in values.
func (f *frame) computed(source rows, list []eval, values []slot.Datum, onceMore bool) rows {
	compute := func(row *slot.Slot) error {
		f.advance(row)
		for i, target := range list {
			values[i] = target()
		}
		return f.err
	}
	return func(yield func(*slot.Slot, error) bool) {
		for row, err := range source {
			if err == nil {
				err = compute(row)
			}
			if !yield(row, err) || err != nil {
				return
			}
		}
		if onceMore && compute(nil) != nil {
			yield(nil, f.err)
		}
	}
}

// limited skips offset rows of source and stops after limit more, without
// asking for another.
func (f *frame) limited(source rows, offset, limit eval) rows {
	return func(yield func(*slot.Slot, error) bool) {
		skip, most := offset().Int(), limit()
		left := most.Int()
		switch {
		case skip < 0:
			f.fail(pgerr.New(pgerr.InvalidRowCountInOffsetClause, "OFFSET must not be negative"))
		case left < 0:
			f.fail(pgerr.New(pgerr.InvalidRowCountInLimitClause, "LIMIT must not be negative"))
		case f.err == nil && (most.IsNull() || left > 0):
			source(func(row *slot.Slot, err error) bool {
				if skip > 0 && err == nil {
					skip--
					return true
				}
				left-- // with no limit, it only moves away from zero
				return yield(row, err) && left != 0
			})
			return
		}
		if f.err != nil {
			yield(nil, f.err)
		}
	}
}

// over yields the projection of each row of source.
func (p *Projection) over(source rows) rows {
	return func(yield func(*slot.Slot, error) bool) {
		source(func(row *slot.Slot, err error) bool {
			if err == nil {
				row, err = p.Row(row)
			}
			return yield(row, err) && err == nil
		})
	}
}
