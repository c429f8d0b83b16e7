package query

import (
	"cmp"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// aggregate folds the values of its argument that are not NULL.
type aggregate struct {
	arg expr
	accumulator
}

type accumulator struct {
	typ    slot.Type
	add    func(slot.Datum) // the datum lasts only for the call
	result eval
	reset  func() // a function's query is run many times
}

func (b *binder) aggregateCall(e *sql.Call) expr {
	pos, nested := e.Position(), b.inAggregate
	b.inAggregate = true
	args := b.bindAll(e.Args)
	b.inAggregate = nested
	switch {
	case e.Name == "count" && e.Star:
		args = []expr{constant(slot.Bool, slot.BoolDatum(true))}
	case e.Name == "count" && len(args) == 0:
		return b.failf(pos, pgerr.WrongObjectType, "count(*) must be used to call a parameterless aggregate function")
	case len(args) != 1:
		return b.noFunction(e, args)
	}
	a := aggregate{arg: args[0]}
	switch t := a.arg.typ.Base(); {
	case e.Name == "count":
		a.accumulator = count()
	case e.Name == "sum" && t == unknown:
		return b.ambiguousFunction(e, args)
	case e.Name == "sum" && isNumber(t):
		a.accumulator = b.frame.sum(t)
	case t == interval, t == regclass:
		return b.fail(pos, pgerr.Unsupported("function "+signature(e.Name, args)))
	case e.Name == "sum", t == slot.Bool, t == slot.UUID, t == slot.JSON:
		return b.noFunction(e, args)
	default:
		if t == unknown || t == slot.Varchar {
			t = slot.Text
		}
		a.arg, a.accumulator = b.convert(a.arg, t), minOrMax(t, e.Name == "max")
	}
	switch {
	case b.clause != "":
		return b.failf(pos, pgerr.GroupingError, "aggregate functions are not allowed in %s", b.clause)
	case nested:
		return b.failf(pos, pgerr.GroupingError, "aggregate function calls cannot be nested")
	}
	b.aggregates = append(b.aggregates, a)
	return expr{typ: a.typ, eval: a.result, traits: traits{varies: true, failed: a.arg.failed}}
}

func count() accumulator {
	var n int64
	return accumulator{slot.Int8, func(slot.Datum) { n++ }, func() slot.Datum { return slot.IntDatum(n) }, func() { n = 0 }}
}

// running returns an accumulator that starts from its first value, and keeps
// what combine makes of that and each later one.
func running(t slot.Type, combine binary) accumulator {
	var state slot.Datum
	var owned []byte
	return accumulator{t, func(d slot.Datum) {
		if !state.IsNull() {
			d = combine(state, d)
		}
		if d != state && len(d.Bytes()) > 0 {
			owned = append(owned[:0], d.Bytes()...)
			d = slot.BytesDatum(owned)
		}
		state = d
	}, func() slot.Datum { return state }, func() { state = null }}
}

func minOrMax(t slot.Type, isMax bool) accumulator {
	compare, keep := comparer(t), -1
	if isMax {
		keep = 1
	}
	// Equal values may print differently, as 1.0 and 1.00 do. PostgreSQL keeps
	// the first of equal char(n) values, and the last of any other type.
	return running(t, func(best, d slot.Datum) slot.Datum {
		if order := cmp.Compare(compare(best, d), 0); order == keep || order == 0 && t == slot.Char {
			return best
		}
		return d
	})
}

// sum widens its result so that no sum of integers overflows.
func (f *frame) sum(t slot.Type) accumulator {
	switch t {
	case slot.Int2, slot.Int4:
		t = slot.Int8
	case slot.Int8:
		return f.sumInt8()
	}
	return running(t, f.arithmetic("+", t))
}

// sumInt8 adds in 64 bits, and carries into a numeric only when those are full.
func (f *frame) sumInt8() accumulator {
	total := f.sum(slot.Numeric)
	var partial slot.Datum
	carry := func() {
		if !partial.IsNull() {
			total.add(slot.BytesDatum(numeric.FromInt(partial.Int(), &f.arena)))
		}
		partial = null
	}
	return accumulator{slot.Numeric, func(d slot.Datum) {
		if sum, ok := add(partial.Int(), d.Int()); ok {
			d = slot.IntDatum(sum)
		} else {
			carry()
		}
		partial = d
	}, func() slot.Datum {
		carry()
		return total.result()
	}, func() {
		total.reset()
		partial = null
	}}
}

// aggregated feeds all of source to the aggregates, and then yields one row
// with no columns: the select list reads their results directly.
func (f *frame) aggregated(source rows, aggregates []aggregate) rows {
	return func(yield func(*slot.Slot, error) bool) {
		for _, a := range aggregates {
			a.reset()
		}
		for row, err := range source {
			if err == nil {
				f.advance(row)
				for i := range aggregates {
					if d := aggregates[i].arg.eval(); !d.IsNull() {
						aggregates[i].add(d)
					}
				}
				err = f.err
			}
			if err != nil {
				yield(nil, err)
				return
			}
		}
		oneEmptyRow(yield)
	}
}
