package query

import (
	"cmp"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// expr is a bound expression.
type expr struct {
	typ    slot.Type
	eval   eval
	pos    sql.Pos // where it begins
	column int     // if it is just a column of the source, its index + 1
	param  int     // if it is just a parameter whose type is being learnt, its number
	reads  bool    // as written, it names a column
	traits
}

// traits are what an expression inherits from its operands.
type traits struct {
	varies   bool // from row to row; if not, it has been folded to a constant
	volatile bool // even for the same row
	columns  int  // how many of the source's must be taken out of their tuple
	// failed is the error of a constant part, such as 1/0. PostgreSQL raises it
	// when it plans: after every error in binding, but even for no rows.
	failed error
}

func merge(operands ...expr) traits {
	var t traits
	for _, x := range operands {
		t = traits{t.varies || x.varies, t.volatile || x.volatile, max(t.columns, x.columns), cmp.Or(t.failed, x.failed)}
	}
	return t
}

func constant(typ slot.Type, d slot.Datum) expr {
	return expr{typ: typ, eval: func() slot.Datum { return d }}
}

// known returns the value of an expression that was folded without failure.
func (x expr) known() (slot.Datum, bool) {
	if x.varies || x.failed != nil {
		return null, false
	}
	return x.eval(), true
}

// binder binds the expressions of one query.
type binder struct {
	env      *Env
	frame    *frame
	scope    scope
	vars     *Variables // or nil
	inlining int        // how many functions deep
	// clause names the place being bound, unless that is a select list: the one
	// place for aggregates and series.
	clause string

	columnsNamed int
	onlyColumn   string
	aggregates   []*aggregate
	inAggregate  bool
	ungrouped    *pgerr.Error // the error for the first column outside any aggregate
	series       *seriesSet   // nil unless a series may stand in the select list
}

func newBinder(env *Env) *binder {
	return &binder{env: env, vars: env.Variables, frame: &frame{env: env}}
}

// nextFrame gives later stages a frame of their own, or they would free the values
// of the stage before.
func (b *binder) nextFrame() {
	b.frame.keepConstants()
	b.frame = &frame{env: b.env}
}

// failure carries an error out of binding, as a panic that catch recovers. So, as
// in the parser, no rule has an error to pass on.
type failure struct{ err *pgerr.Error }

// catch must be deferred by whatever makes a binder.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case failure:
		*err = r.err
	default:
		panic(r)
	}
}

// fail ends binding. It has a result only so that a rule can end with it.
func (b *binder) fail(pos sql.Pos, err error) expr {
	e := *pgerr.From(err) // a copy, in case err is shared
	e.Position = cmp.Or(e.Position, int(pos))
	panic(failure{&e})
}

func (b *binder) check(pos sql.Pos, err error) {
	if err != nil {
		b.fail(pos, err)
	}
}

func (b *binder) failf(pos sql.Pos, code pgerr.Code, format string, args ...any) expr {
	return b.fail(pos, pgerr.New(code, format, args...))
}

// derive returns the expression that fn computes, folded if it is constant.
func (b *binder) derive(typ slot.Type, t traits, fn eval) expr {
	t.varies = t.varies || b.env.Generic
	if !t.varies && t.failed == nil {
		fn = constant(typ, fn()).eval
		t.failed, b.frame.err = cmp.Or(b.frame.err, b.env.Err()), nil
	}
	return expr{typ: typ, eval: fn, traits: t}
}

// unary and binary are strict functions: they are not called for a NULL.
type (
	unary  func(x slot.Datum) slot.Datum
	binary func(x, y slot.Datum) slot.Datum
)

func (b *binder) apply1(typ slot.Type, fn unary, x expr) expr {
	operand := x.eval
	result := b.derive(typ, x.traits, func() slot.Datum {
		if v := operand(); !v.IsNull() {
			return fn(v)
		}
		return null
	})
	result.pos = x.pos
	return result
}

// foldNull folds a strict function of a constant NULL, whose other operands are
// then never computed, and so cannot fail.
func foldNull(typ slot.Type, operands ...expr) (result expr, ok bool) {
	for _, x := range operands {
		if d, known := x.known(); known && d.IsNull() {
			result = constant(typ, null)
			result.failed = merge(operands...).failed
			return result, true
		}
	}
	return result, false
}

func (b *binder) apply2(typ slot.Type, fn binary, x, y expr) expr {
	if result, ok := foldNull(typ, x, y); ok {
		return result
	}
	left, right := x.eval, y.eval
	return b.derive(typ, merge(x, y), func() slot.Datum {
		if v, w := left(), right(); !v.IsNull() && !w.IsNull() {
			return fn(v, w)
		}
		return null
	})
}

// share lets body use x many times, and has it computed once for each row.
func (b *binder) share(x expr, body func(x expr) expr) expr {
	if !x.varies {
		return body(x)
	}
	var value slot.Datum
	compute := x.eval
	x.eval, x.column = func() slot.Datum { return value }, 0
	result := body(x)
	if !result.varies {
		return result
	}
	return b.derive(result.typ, result.traits, func() slot.Datum {
		value = compute()
		return result.eval()
	})
}

// repeat is share for a construct that PostgreSQL spells out, and in which it
// therefore computes a volatile x each time.
func (b *binder) repeat(x expr, body func(x expr) expr) expr {
	if !x.volatile {
		return b.share(x, body)
	}
	f, compute := b.frame, x.eval
	x.eval = func() slot.Datum {
		f.poll(1) // each level of nesting doubles the work
		if f.err != nil {
			return null
		}
		return compute()
	}
	return body(x)
}

func (b *binder) bind(e sql.Expr) expr {
	before := b.columnsNamed
	x := b.bindNode(e)
	x.pos, x.reads = sql.Start(e), b.columnsNamed > before
	return x
}

func (b *binder) bindAll(list []sql.Expr) []expr {
	out := make([]expr, len(list))
	for i, e := range list {
		out[i] = b.bind(e)
	}
	return out
}

func (b *binder) bindNode(e sql.Expr) expr {
	switch e := e.(type) {
	case *sql.Literal:
		return b.literal(e)
	case *sql.Param:
		return b.param(e)
	case *sql.ColumnRef:
		return b.columnRef(e)
	case *sql.Cast:
		return b.explicitCast(e)
	case *sql.Operator:
		if e.Left == nil {
			return b.prefix(e.Name, e.Position(), b.bind(e.Right))
		}
		return b.infix(e.Name, e.Position(), b.bind(e.Left), b.bind(e.Right))
	case *sql.Logic:
		return b.logic(e)
	case *sql.Is:
		return b.is(e)
	case *sql.Distinct:
		return b.distinct(e)
	case *sql.Between:
		return b.between(e)
	case *sql.In:
		return b.in(e)
	case *sql.Case:
		return b.caseExpr(e)
	case *sql.Call:
		return b.call(e)
	case *sql.Default:
		return b.failf(e.Position(), pgerr.SyntaxError, "DEFAULT is not allowed in this context")
	}
	return b.fail(e.Position(), pgerr.Unsupported("a whole row as a value"))
}

// literal gives an integer the narrowest type that holds it, from int4 up. A
// string stays unknown until its use tells its type.
func (b *binder) literal(e *sql.Literal) expr {
	text := b.frame.copyString(e.Text)
	switch e.Kind {
	case sql.Null:
		return constant(unknown, null)
	case sql.String:
		return constant(unknown, slot.BytesDatum(text))
	case sql.Boolean:
		return constant(slot.Bool, slot.BoolDatum(e.Text == "true"))
	case sql.Integer:
		for _, t := range [...]slot.Type{slot.Int4, slot.Int8} {
			if d, err := t.Parse(text, &b.frame.arena); err == nil {
				return constant(t, d)
			}
		}
	}
	d, err := slot.Numeric.Parse(text, &b.frame.arena)
	b.check(e.Position(), err)
	return constant(slot.Numeric, d)
}
