package query

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// The expressions that stand outside a query: checks, defaults and bounds.

// standalone returns a function that computes x for a row. Its result lasts until its next call.
func (b *binder) standalone(x expr) func(row *slot.Slot) (slot.Datum, error) {
	f := b.frame
	f.keepConstants()
	f.err = x.failed
	return func(row *slot.Slot) (slot.Datum, error) {
		f.advance(row)
		d := x.eval()
		return d, f.err
	}
}

// Condition is a test of the rows that are on their way into a table.
type Condition struct {
	Uses       Uses
	Volatile   bool   // it may differ for the same row
	OnlyColumn string // that it names, or "" unless it names just one

	value  func(*slot.Slot) (slot.Datum, error)
	ifNull bool
}

// Check binds a CHECK constraint, which a NULL satisfies.
func Check(e sql.Expr, table string, desc *slot.Desc, env *Env) (*Condition, error) {
	return bindCondition(e, newScope(table, "", desc), inCheck, "CHECK", env)
}

// CopyWhere binds the WHERE of COPY FROM, which a NULL does not satisfy.
func CopyWhere(e sql.Expr, table string, desc *slot.Desc, env *Env) (*Condition, error) {
	return bindCondition(e, newScope(table, "", desc), inCopyWhere, "WHERE", env)
}

func bindCondition(e sql.Expr, s scope, clause, construct string, env *Env) (_ *Condition, err error) {
	defer catch(&err)
	b := newBinder(env)
	b.scope, b.clause = s, clause
	x := b.condition(e, construct)
	return &Condition{Uses: env.Uses, Volatile: x.volatile, OnlyColumn: b.onlyColumn, value: b.standalone(x), ifNull: clause == inCheck}, nil
}

// Holds tests a row.
func (c *Condition) Holds(row *slot.Slot) (bool, error) {
	d, err := c.value(row)
	if d.IsNull() {
		return c.ifNull, err
	}
	return d.Bool(), err
}

func (b *binder) bindDefault(text string, c slot.Column) expr {
	e, err := sql.ParseExpr(text)
	b.check(0, err)
	outer := b.clause
	b.clause = inDefault
	defer func() { b.clause = outer }()
	x := b.bind(e)
	if x.typ != unknown {
		x.pos = 0 // PostgreSQL points only at a bad literal
	}
	return b.assign(x, c, "default expression")
}

// CheckDefault binds a new DEFAULT. As in PostgreSQL, a constant that fails, such
// as 1/0 or a string too long for its column, is not an error yet.
func CheckDefault(text string, c slot.Column, env *Env) (err error) {
	defer catch(&err)
	newBinder(env).bindDefault(text, c)
	return nil
}

// Default binds a column's DEFAULT for a statement that needs it, and fails on
// such a constant even if no row comes. What value returns lasts until its next call.
func Default(text string, c slot.Column, env *Env) (value func() (slot.Datum, error), volatile bool, err error) {
	defer catch(&err)
	b := newBinder(env)
	x := b.bindDefault(text, c)
	compute := b.standalone(x)
	return func() (slot.Datum, error) { return compute(nil) }, x.volatile, x.failed
}

// BoundValue computes a value in a partition's bound, for a column of the key.
func BoundValue(e sql.Expr, c slot.Column, env *Env) (_ slot.Datum, err error) {
	defer catch(&err)
	b := newBinder(env)
	b.clause = inBound
	x := b.bind(e)
	if contextOf(x.typ, c.Type) > assignment {
		b.failf(e.Position(), pgerr.DatatypeMismatch, `specified value cannot be cast to type %s for column "%s"`, TypeName(c.Type), c.Name)
	}
	return b.standalone(b.cast(x, c.Type, assignment))(nil)
}
