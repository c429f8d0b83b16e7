package query

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// The places of a Condition, as messages name them.
const (
	inCheck     = "check constraints"
	inCopyWhere = "COPY FROM WHERE conditions"
)

// Condition is a test of the rows that are on their way into a table.
type Condition struct {
	frame  *frame
	x      expr
	ifNull bool
	column string
	uses   Uses
}

// Check binds a CHECK constraint, which a NULL satisfies.
func Check(e sql.Expr, table string, desc *slot.Desc, env *Env) (*Condition, error) {
	return bindCondition(e, newScope(table, "", desc), inCheck, "CHECK", env)
}

// CopyWhere binds the WHERE of COPY FROM, which a NULL does not satisfy.
func CopyWhere(e sql.Expr, table string, desc *slot.Desc, env *Env) (*Condition, error) {
	return bindCondition(e, newScope(table, "", desc), inCopyWhere, "WHERE", env)
}

func bindCondition(e sql.Expr, s scope, clause, construct string, env *Env) (*Condition, error) {
	b := newBinder(env)
	b.scope, b.clause = s, clause
	x := b.condition(e, construct)
	if b.err != nil {
		return nil, b.err
	}
	b.frame.keepConstants()
	b.frame.err = x.failed
	return &Condition{frame: b.frame, x: x, ifNull: clause == inCheck, column: b.onlyColumn, uses: env.Uses}, nil
}

// Holds tests a row.
func (c *Condition) Holds(row *slot.Slot) (bool, error) {
	c.frame.advance(row)
	d := c.x.eval()
	if d.IsNull() {
		return c.ifNull, c.frame.err
	}
	return d.Bool(), c.frame.err
}

// Volatile reports whether the condition may differ for the same row.
func (c *Condition) Volatile() bool { return c.x.volatile }

// Uses returns what the condition uses.
func (c *Condition) Uses() Uses { return c.uses }

// OnlyColumn returns the column that the condition names, or "" unless it names just one.
func (c *Condition) OnlyColumn() string { return c.column }

// noteOnlyColumn keeps track of whether all columns named so far are the same.
func (b *binder) noteOnlyColumn(name string) {
	if b.columnsNamed == 0 {
		b.onlyColumn = name
	} else if b.onlyColumn != name {
		b.onlyColumn = ""
	}
}

// systemColumnError is for a system column in a Condition: the row has no place yet.
func (b *binder) systemColumnError(name string, pos sql.Pos) expr {
	if b.clause == inCheck {
		return b.failf(pos, pgerr.InvalidColumnReference, `system column "%s" reference in check constraint is invalid`, name)
	}
	return b.fail(pos, pgerr.Unsupported("system column "+name+" in COPY FROM WHERE"))
}
