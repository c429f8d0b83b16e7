package query

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// seriesSet is a source whose columns are calls of generate_series. FROM has
// one; a select list may have several, which advance together.
type seriesSet struct {
	columns []slot.Column
	args    [][]expr     // start, stop and step
	values  []slot.Datum // the current row
}

// seriesCall binds generate_series in a select list.
func (b *binder) seriesCall(e *sql.Call) expr {
	set := b.series
	switch {
	case b.clause != "" && b.clause != "VALUES":
		return b.failf(e.Position(), pgerr.FeatureNotSupported, "set-returning functions are not allowed in %s", b.clause)
	case set == nil || b.inAggregate:
		return b.fail(e.Position(), pgerr.Unsupported("generate_series in this place").
			WithHint("Use it in FROM, or in the select list of a query with no other clause but LIMIT."))
	}
	b.series = nil
	defer func() { b.series = set }()
	return b.addSeries(set, e)
}

// addSeries adds a column to set, and returns the expression that reads it.
func (b *binder) addSeries(set *seriesSet, e *sql.Call) expr {
	args := b.bindAll(e.Args)
	t, typed := slot.Int4, false
	for _, x := range args {
		switch {
		case x.typ.Base() == slot.Numeric, isTime(x.typ), x.typ == interval, len(args) == 4 && !isNumber(x.typ):
			return b.fail(e.Position(), pgerr.Unsupported("function "+signature(e.Name, args)))
		case x.typ == slot.Int8:
			t = slot.Int8
		case !isInt(x.typ) && x.typ != unknown:
			return b.noFunction(e, args)
		}
		typed = typed || x.typ == slot.Int4 || x.typ == slot.Int8
	}
	switch {
	case len(args) != 2 && len(args) != 3:
		return b.noFunction(e, args)
	case !typed:
		return b.ambiguousFunction(e, args)
	case len(args) == 2:
		args = append(args, constant(t, slot.IntDatum(1)))
	}
	for i, x := range args {
		args[i] = b.convert(x, t)
	}
	i := len(set.columns)
	set.columns, set.args = append(set.columns, slot.Column{Name: e.Name, Type: t}), append(set.args, args)
	set.values = append(set.values, null)
	return expr{typ: t, column: i + 1, eval: func() slot.Datum { return set.values[i] },
		traits: traits{varies: true, failed: merge(args...).failed}}
}

// stepper counts from next to stop.
type stepper struct {
	next, stop, step int64
	done             bool
}

// take returns the next value, or NULL after the last.
func (s *stepper) take() slot.Datum {
	v := s.next
	if s.done || s.step > 0 && v > s.stop || s.step < 0 && v < s.stop {
		return null
	}
	next, ok := add(v, s.step)
	s.next, s.done = next, !ok
	return slot.IntDatum(v)
}

// readSeries makes set the source of q, until its longest series ends. Unlike
// PostgreSQL's FunctionScan, it does not first store the rows.
func (b *binder) readSeries(q *selection, set *seriesSet, node string) {
	f, out := b.frame, slot.New(slot.NewDesc(set.columns...), b.env.Counters)
	q.width, q.Explain = len(set.columns), []string{node}
	q.Rows = func(yield func(*slot.Slot, error) bool) {
		steppers := make([]stepper, len(set.args))
		for i, args := range set.args {
			start, stop, step := args[0].eval(), args[1].eval(), args[2].eval()
			steppers[i] = stepper{start.Int(), stop.Int(), step.Int(), start.IsNull() || stop.IsNull() || step.IsNull()}
			if !steppers[i].done && step.Int() == 0 {
				f.fail(pgerr.New(pgerr.InvalidParameterValue, "step size cannot equal zero"))
			}
		}
		for f.poll(rowWork); f.err == nil; f.poll(rowWork) {
			more := false
			for i := range steppers {
				set.values[i] = steppers[i].take()
				more = more || !set.values[i].IsNull()
			}
			out.StoreVirtual(set.values)
			if !more || !yield(out, nil) {
				return
			}
		}
		yield(nil, f.err)
	}
}
