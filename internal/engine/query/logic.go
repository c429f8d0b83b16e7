package query

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func isTrue(d slot.Datum) bool { return !d.IsNull() && d.Bool() }

func (b *binder) condition(e sql.Expr, construct string) expr {
	return b.require(b.bind(e), slot.Bool, construct)
}

func (b *binder) logic(e *sql.Logic) expr {
	args := make([]expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = b.condition(arg, e.Op)
	}
	if e.Op == "NOT" {
		return b.apply1(slot.Bool, func(d slot.Datum) slot.Datum { return slot.BoolDatum(!d.Bool()) }, args[0])
	}
	return b.junction(e.Op == "OR", args...)
}

// junction is OR if decisive is true, else AND: one decisive argument settles
// it, and failing that one NULL makes it NULL.
func (b *binder) junction(decisive bool, args ...expr) expr {
	for i, x := range args {
		if d, ok := x.known(); ok && !d.IsNull() && d.Bool() == decisive {
			x.failed = merge(args[:i]...).failed
			return x
		}
	}
	return b.derive(slot.Bool, merge(args...), func() slot.Datum {
		result := slot.BoolDatum(!decisive)
		for i := range args {
			if d := args[i].eval(); d.IsNull() {
				result = null
			} else if d.Bool() == decisive {
				return d
			}
		}
		return result
	})
}

func (b *binder) is(e *sql.Is) expr {
	x := b.bind(e.X)
	if e.What != "NULL" {
		construct := "IS " + e.What
		if e.Not {
			construct = "IS NOT " + e.What
		}
		x = b.require(x, slot.Bool, construct)
	}
	holds := slot.Datum.IsNull
	if want := e.What == "TRUE"; want || e.What == "FALSE" {
		holds = func(d slot.Datum) bool { return !d.IsNull() && d.Bool() == want }
	}
	return b.derive(slot.Bool, x.traits, func() slot.Datum { return slot.BoolDatum(holds(x.eval()) != e.Not) })
}

func (b *binder) distinct(e *sql.Distinct) expr {
	// Beside a bare NULL it is a test for NULL, which needs no operator.
	for _, sides := range [][2]sql.Expr{{e.Left, e.Right}, {e.Right, e.Left}} {
		if l, ok := sides[1].(*sql.Literal); ok && l.Kind == sql.Null {
			return b.is(&sql.Is{X: sides[0], Not: !e.Not, What: "NULL"})
		}
	}
	x, y, compare := b.comparable("=", e.Position(), b.bind(e.Left), b.bind(e.Right))
	return b.derive(slot.Bool, merge(x, y), func() slot.Datum {
		v, w := x.eval(), y.eval()
		differ := v.IsNull() != w.IsNull() || !v.IsNull() && compare(v, w) != 0
		return slot.BoolDatum(differ != e.Not)
	})
}

func (b *binder) between(e *sql.Between) expr {
	above, below := ">=", "<="
	if e.Not {
		above, below = "<", ">"
	}
	return b.repeat(b.bind(e.X), func(x expr) expr {
		return b.junction(e.Not, b.infix(above, e.Position(), x, b.bind(e.Low)), b.infix(below, e.Position(), x, b.bind(e.High)))
	})
}

func (b *binder) in(e *sql.In) expr {
	name := "="
	if e.Not {
		name = "<>"
	}
	compareAll := func(x expr, items []expr) (tests []expr) {
		for _, item := range items {
			tests = append(tests, b.infix(name, e.Position(), x, item))
		}
		return tests
	}
	return b.repeat(b.bind(e.X), func(x expr) expr {
		// PostgreSQL gathers the items that read no column, if there are several,
		// into an array of one type. It tests the others after them, one by one.
		items := b.bindAll(e.List)
		gathered := slices.DeleteFunc(slices.Clone(items), func(item expr) bool { return item.reads })
		common, misfit := commonType(append([]expr{x}, gathered...))
		if misfit != nil || len(gathered) < 2 {
			return b.junction(!e.Not, compareAll(x, items)...)
		}
		for i, item := range gathered {
			gathered[i] = b.convert(item, common)
		}
		inArray := b.share(x, func(x expr) expr { return b.junction(!e.Not, compareAll(x, gathered)...) })
		others := slices.DeleteFunc(items, func(item expr) bool { return !item.reads })
		return b.junction(!e.Not, append([]expr{inArray}, compareAll(x, others)...)...)
	})
}

func (b *binder) caseExpr(e *sql.Case) expr {
	if e.X == nil {
		return b.arms(e, func(when sql.When) expr { return b.condition(when.Cond, "CASE/WHEN") })
	}
	x := b.bind(e.X)
	if x.typ == unknown {
		x = b.convert(x, slot.Text)
	}
	return b.share(x, func(x expr) expr {
		return b.arms(e, func(when sql.When) expr { return b.infix("=", when.Pos, x, b.bind(when.Cond)) })
	})
}

// arms binds a CASE. Arms that a constant condition rules out are dropped, and
// the failures of their constants with them.
func (b *binder) arms(e *sql.Case, test func(sql.When) expr) expr {
	var conds []expr
	results := []expr{constant(unknown, null)} // ELSE has the first say in the type
	for _, when := range e.Whens {
		conds, results = append(conds, test(when)), append(results, b.bind(when.Then))
	}
	if e.Else != nil {
		results[0] = b.bind(e.Else)
	}
	typ := b.unify("CASE", results)

	var live []expr // a condition, its result, and so on
	otherwise := results[0]
	for i, cond := range conds {
		if d, ok := cond.known(); !ok {
			live = append(live, cond, results[i+1])
		} else if isTrue(d) {
			otherwise = results[i+1]
			break
		}
	}
	return b.derive(typ, merge(append(live, otherwise)...), func() slot.Datum {
		for i := 0; i < len(live); i += 2 {
			if isTrue(live[i].eval()) {
				return live[i+1].eval()
			}
		}
		return otherwise.eval()
	})
}

func (b *binder) coalesce(args []expr) expr {
	typ := b.unify("COALESCE", args)
	for i, x := range args {
		if d, ok := x.known(); ok && !d.IsNull() {
			args = args[:i+1]
			break
		}
	}
	return b.derive(typ, merge(args...), func() slot.Datum {
		for i := range args {
			if d := args[i].eval(); !d.IsNull() {
				return d
			}
		}
		return null
	})
}

func (b *binder) nullIf(pos sql.Pos, x, y expr) expr {
	x = b.asLeftOperand(x, y)
	return b.share(x, func(x expr) expr {
		equal := b.infix("=", pos, x, y)
		return b.derive(x.typ, merge(x, equal), func() slot.Datum {
			if isTrue(equal.eval()) {
				return null
			}
			return x.eval()
		})
	})
}

// asLeftOperand gives x the type in which = takes it beside y, which is the type
// of NULLIF. PostgreSQL has operators for mixed integers, floats and times.
func (b *binder) asLeftOperand(x, y expr) expr {
	s := x.typ.Base()
	switch t, ok := operandType(x, y); {
	case t == unknown, t == slot.Varchar && ok:
		return b.convert(x, slot.Text)
	case !ok, t == s, t == slot.JSON, isInt(s) && isInt(t), isFloat(s), isTime(s):
		return x
	default:
		return b.convert(x, t)
	}
}

// extreme is GREATEST if sign is 1, and LEAST if it is -1. Both pass over NULLs.
func (b *binder) extreme(construct string, sign int, args []expr) expr {
	typ := b.unify(construct, args)
	if typ == slot.JSON {
		x := constant(typ, null)
		x.failed = pgerr.New(pgerr.UndefinedFunction, "could not identify a comparison function for type json")
		return x
	}
	compare := comparer(typ)
	return b.derive(typ, merge(args...), func() (best slot.Datum) {
		for i := range args {
			if d := args[i].eval(); !d.IsNull() && (best.IsNull() || cmp.Compare(compare(d, best), 0) == sign) {
				best = d
			}
		}
		return best
	})
}
