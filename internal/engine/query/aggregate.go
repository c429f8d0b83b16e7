package query

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// aggregate folds the values of its argument that are not NULL.
type aggregate struct {
	arg     expr
	combine binary
	initial slot.Datum // if it is NULL, the first value takes its place
	state   slot.Datum
	owned   []byte // the bytes of state
}

func (a *aggregate) add(d slot.Datum) {
	if !a.state.IsNull() {
		d = a.combine(a.state, d)
	}
	if d != a.state && len(d.Bytes()) > 0 {
		a.owned = append(a.owned[:0], d.Bytes()...)
		d = slot.BytesDatum(a.owned)
	}
	a.state = d
}

// asNumeric takes the sum of int8 values, which is an integer for as long as that holds it.
func (f *frame) asNumeric(sum slot.Datum) slot.Datum {
	if sum.IsNull() || len(sum.Bytes()) > 0 {
		return sum
	}
	return f.castNumber(sum, slot.Int8, slot.Numeric)
}

func (f *frame) addInt8(sum, d slot.Datum) slot.Datum {
	if next, exact := add(sum.Int(), d.Int()); exact && len(sum.Bytes()) == 0 {
		return slot.IntDatum(next)
	}
	return f.bytes(numeric.Add(f.asNumeric(sum).Bytes(), f.asNumeric(d).Bytes(), &f.arena))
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
	a, t := &aggregate{arg: args[0]}, args[0].typ.Base()
	f, result := b.frame, func() slot.Datum { return a.state }
	switch {
	case e.Name == "count":
		t, a.initial = slot.Int8, slot.IntDatum(0)
		a.combine = func(n, _ slot.Datum) slot.Datum { return slot.IntDatum(n.Int() + 1) }
	case e.Name == "sum" && t == unknown:
		return b.ambiguousFunction(e, args)
	case e.Name == "sum" && t == slot.Int8:
		t, a.combine, result = slot.Numeric, f.addInt8, func() slot.Datum { return f.asNumeric(a.state) }
	case e.Name == "sum" && isInt(t):
		t, a.combine = slot.Int8, f.arithmetic("+", slot.Int8)
	case e.Name == "sum" && isNumber(t):
		a.combine = f.arithmetic("+", t)
	case t == interval, t == regclass:
		return b.fail(pos, pgerr.Unsupported("function "+signature(e.Name, args)))
	case e.Name == "sum", t == slot.Bool, t == slot.UUID, t == slot.JSON:
		return b.noFunction(e, args)
	default:
		if t == unknown || t == slot.Varchar {
			t = slot.Text
		}
		a.arg, a.combine = b.convert(a.arg, t), minOrMax(t, e.Name == "max")
	}
	switch {
	case b.clause != "":
		return b.failf(pos, pgerr.GroupingError, "aggregate functions are not allowed in %s", b.clause)
	case nested:
		return b.failf(pos, pgerr.GroupingError, "aggregate function calls cannot be nested")
	}
	b.aggregates = append(b.aggregates, a)
	return expr{typ: t, eval: result, traits: traits{varies: true, failed: a.arg.failed}}
}

func minOrMax(t slot.Type, isMax bool) binary {
	compare := comparer(t)
	// Equal values may print differently, as 1.0 and 1.00 do. PostgreSQL keeps
	// the first of equal char(n) values, and the last of any other type.
	return func(best, d slot.Datum) slot.Datum {
		if order := compare(best, d); order > 0 && isMax || order < 0 && !isMax || order == 0 && t == slot.Char {
			return best
		}
		return d
	}
}

// aggregated feeds all of source to the aggregates, and then yields one row
// with no columns: the select list reads their results directly.
func (f *frame) aggregated(source rows, aggregates []*aggregate) rows {
	needed := 0
	for _, a := range aggregates {
		needed = max(needed, a.arg.columns)
	}
	failures := f.each(source, func() *slot.Slot {
		f.values = f.row.Leading(needed)
		for _, a := range aggregates {
			if d := a.arg.eval(); !d.IsNull() {
				a.add(d)
			}
		}
		return nil
	})
	return func(yield func(*slot.Slot, error) bool) {
		for _, a := range aggregates { // a function's query is run many times
			a.state = a.initial
		}
		for _, err := range failures {
			yield(nil, err)
			return
		}
		oneEmptyRow(yield)
	}
}
