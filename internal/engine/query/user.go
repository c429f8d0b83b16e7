package query

import (
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Calls of the functions that users create, and the names that their bodies use.

// Function is a function in the language sql.
type Function struct {
	Name       string
	Params     []slot.Column
	Result     slot.Type
	Volatility sql.Volatility
	Body       *sql.Select
	// Call runs the body as a statement. The result lasts until the next call.
	Call func(args []slot.Datum) (slot.Datum, error)
}

// Variables are a function's parameters, or the columns of a trigger's NEW.
type Variables struct {
	Function string // or "" for NEW
	Columns  []slot.Column
	Values   []slot.Datum // which may change between two runs of a plan

	inlined []expr // in place of Values
	uses    []int  // of each that is inlined
}

// maxInlined bounds how deep inlining nests, and so ends that of a recursive function.
const maxInlined = 4

// userCall binds a call of a function that may be given NULLs.
func (b *binder) userCall(e *sql.Call) expr {
	args := b.bindAll(e.Args)
	fn, err := b.env.Function(e.Name)
	b.check(e.Position(), err)
	if fn == nil && e.Public {
		return b.failf(e.Position(), pgerr.UndefinedFunction, "function public.%s does not exist", signature(e.Name, args))
	}
	if fn == nil || e.Star || !slices.EqualFunc(args, fn.Params, func(x expr, p slot.Column) bool { return contextOf(x.typ, p.Type) == implicit }) {
		return b.noFunction(e, args)
	}
	for i, x := range args {
		args[i] = b.convert(x, fn.Params[i].Type)
	}
	isVolatile := fn.Volatility == sql.Volatile
	b.env.Uses.VolatileFunction = b.env.Uses.VolatileFunction || isVolatile && b.clause != inDefault
	if x, ok := b.inline(fn, args); ok {
		return x
	}
	b.env.Uses.Function = true
	t := merge(args...)
	t.varies, t.volatile = true, t.volatile || isVolatile
	f, values := b.frame, make([]slot.Datum, len(args))
	return b.derive(fn.Result, t, func() slot.Datum {
		for i, x := range args {
			values[i] = x.eval()
		}
		if f.err != nil {
			return null
		}
		result := f.result(fn.Call(values))
		if len(result.Bytes()) > 0 {
			return f.text(result.Bytes())
		}
		return result
	})
}

// inline is inline_function: it puts a body that is just an expression in place of
// the call. A default is then only as volatile as that expression.
func (b *binder) inline(fn *Function, args []expr) (x expr, ok bool) {
	q := fn.Body
	if len(q.Targets) != 1 || q.From != nil || q.Where != nil || q.Limit != nil || q.Offset != nil || b.inlining == maxInlined {
		return x, false
	}
	vars := &Variables{Function: fn.Name, Columns: fn.Params, inlined: args, uses: make([]int, len(args))}
	body := &binder{env: b.env, frame: b.frame, vars: vars, inlining: b.inlining + 1, clause: "an inlined function"}
	if b.clause == inDefault {
		body.clause = inDefault
	}
	defer catch(new(error)) // a body that does not bind here is called instead
	x = body.returned(fn, []expr{body.bind(q.Targets[0].Expr)})
	for i, arg := range args {
		if vars.uses[i] > 1 && arg.varies && arg.column == 0 {
			return x, false // the argument must be computed only once
		}
	}
	return x, fn.Volatility == sql.Volatile || !x.volatile
}

// Body plans a function's query, whose one column is its result.
func Body(fn *Function, env *Env) (_ *Plan, err error) {
	defer catch(&err)
	b := newBinder(env)
	q := b.selection(fn.Body)
	q.targets = []expr{b.returned(fn, q.targets)}
	return b.plan(q, slot.NewDesc(slot.Column{Name: fn.Name, Type: fn.Result})), nil
}

// returned is check_sql_fn_retval: it casts a select list to the function's result.
func (b *binder) returned(fn *Function, targets []expr) expr {
	mismatch := pgerr.New(pgerr.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", TypeName(fn.Result))
	if len(targets) != 1 {
		return b.fail(0, mismatch.WithDetail("Final statement must return exactly one column."))
	}
	x := targets[0]
	if x.typ == unknown {
		x = b.convert(x, slot.Text)
	}
	if contextOf(x.typ, fn.Result) > assignment {
		return b.fail(0, mismatch.WithDetail("Actual return type is %s.", TypeName(x.typ)))
	}
	return b.cast(x, fn.Result, assignment)
}

// Assignment binds NEW.column := e. Where there is no cast, PL/pgSQL goes by way of text.
func Assignment(column string, e sql.Expr, env *Env) (assign func() error, err error) {
	defer catch(&err)
	b, vars := newBinder(env), env.Variables
	i := vars.index(column)
	if i < 0 {
		return nil, noField(column)
	}
	x, to := b.bind(e), vars.Columns[i].Type
	if b.aggregates != nil {
		b.fail(0, pgerr.Unsupported("an aggregate in an assignment"))
	}
	if contextOf(x.typ, to) > assignment {
		from, f := x.typ, b.frame
		x = b.convert(b.apply1(slot.Text, func(d slot.Datum) slot.Datum { return f.text(appendText(nil, from, d, env.Now().Location())) }, x), to.Base())
	}
	x = b.cast(x, to, assignment)
	compute := b.standalone(x)
	return func() (err error) {
		vars.Values[i], err = compute(nil)
		return err
	}, x.failed
}

func noField(name string) error {
	return pgerr.New(pgerr.UndefinedColumn, `record "new" has no field "%s"`, name)
}

func (v *Variables) index(name string) int {
	return slices.IndexFunc(v.Columns, func(c slot.Column) bool { return c.Name == name })
}

func (v *Variables) value(i int) expr {
	if v.inlined != nil {
		v.uses[i]++
		return v.inlined[i]
	}
	return expr{typ: v.Columns[i].Type, traits: traits{varies: true}, eval: func() slot.Datum { return v.Values[i] }}
}

// namesNew reports whether a qualifier means a trigger's row.
func (b *binder) namesNew(qualifier string) bool {
	return b.vars != nil && b.vars.Function == "" && qualifier == "new"
}

// variable binds a name that is a variable. A column hides a parameter.
func (b *binder) variable(e *sql.ColumnRef) (x expr, ok bool) {
	v := b.vars
	if v == nil || (e.Table == "" || e.Table == b.scope.name) && slices.ContainsFunc(b.scope.columns, func(c slot.Column) bool { return c.Name == e.Column }) {
		return x, false
	}
	switch i := v.index(e.Column); {
	case b.namesNew(e.Table) && i < 0:
		return b.fail(0, noField(e.Column)), true
	case b.namesNew(e.Table), v.Function != "" && i >= 0 && (e.Table == "" || e.Table == v.Function):
		return v.value(i), true
	case v.Function == "" && (e.Table == "old" || e.Table == "" && (e.Column == "new" || e.Column == "found" || strings.HasPrefix(e.Column, "tg_"))):
		return b.fail(0, pgerr.Unsupported("a variable of PL/pgSQL other than a field of NEW")), true
	}
	return x, false
}
