package query

import (
	"iter"
	"time"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Host is the statement that runs a query, and knows the database.
type Host interface {
	// Err is that of the statement's context.
	Err() error
	// Now returns when the transaction began, in the session's time zone.
	Now() time.Time
	WALInsertLSN() uint64

	// Parsed returns the tree of an expression in the catalog.
	Parsed(stored string) (sql.Expr, error)
	Table(name sql.Name) (Table, error)
	// Function returns a user's function, or nil if there is none.
	Function(name string) (*Function, error)
	// Sequence is told whether the name comes from an expression in the catalog.
	Sequence(name sql.Name, stored bool) (Sequence, error)
	// TemporaryName qualifies the name of a temporary relation, and returns "" for any other.
	TemporaryName(name sql.Name) string

	// These are SQL's functions, and take the arguments that follow the relation.
	RelationSize(name sql.Name, fork ...slot.Datum) (slot.Datum, error)
	RelationFilePath(name sql.Name, _ ...slot.Datum) (slot.Datum, error)
	SerialSequence(table sql.Name, column ...slot.Datum) (slot.Datum, error)
	// RelationOID returns a text that is the same for all names of one relation.
	RelationOID(name sql.Name, _ ...slot.Datum) (slot.Datum, error)
}

// Env is what a query is bound in.
type Env struct {
	Host
	Counters  *counter.Set
	Params    *Params    // nil unless the statement is a prepared one
	Variables *Variables // nil outside a function's body

	// Generic says that the plan will be run again, with other values in Params and
	// in other transactions. So nothing but a literal is constant.
	Generic bool

	// A date or a time in an expression that the catalog keeps must go on meaning
	// what it meant. While one is being defined, Fixed is not nil. It gathers, for
	// [sql.ReplaceStrings], a lasting spelling of each literal that needs one, such
	// as 'now'. Afterwards its literals are read in UTC.
	Fixed  map[sql.Pos]string
	Stored bool // the whole query is from the catalog

	Uses          Uses // of all that has been bound in this Env
	sequenceCalls int  // bound so far. Their order decides which numbers they return
}

// Uses says what makes it matter when an expression is computed.
type Uses struct {
	Size             bool // pg_relation_size
	Sequence         bool
	Address          bool // ctid
	Function         bool // a user's, which runs as a statement of its own
	VolatileFunction bool // a user's that is declared VOLATILE, outside a default
}

// Table is a relation that a query may read.
type Table struct {
	Desc *slot.Desc
	Open func() Scanner
	// IsPGClass says that the first column is a regclass, and that PostgreSQL has more.
	IsPGClass bool
}

// Scanner is an open table.
type Scanner interface {
	Scan() iter.Seq2[*slot.Slot, error]
}

// rows is a stage of a plan. An error is the last thing that it yields.
type rows = iter.Seq2[*slot.Slot, error]

// Plan is a query that is ready to run. It belongs to one goroutine.
type Plan struct {
	Desc *slot.Desc
	// Rows runs the plan. The slots may be a scan's own: their Desc has the plan's
	// layout but its own names, and nothing here looks at the context between them.
	Rows iter.Seq2[*slot.Slot, error]
	// Copies is the table whose rows the plan yields, all of them and unchanged.
	// For any other plan it is nil.
	Copies  *Table
	Explain []string // the outermost node first
	Uses    Uses

	// Of an INSERT's source:
	OneRow          bool // it is a single row of VALUES
	VolatileDefault bool // it fills a column with a default that may differ for each row
}

// Select plans a query.
func Select(sel *sql.Select, env *Env) (_ *Plan, err error) {
	defer catch(&err)
	return newBinder(env).query(sel), nil
}

// Returning binds the RETURNING list of an insert into a table of shape desc. The
// function computes it for a stored row, and its result lasts until the next call.
func Returning(ins *sql.Insert, desc *slot.Desc, env *Env) (out *slot.Desc, list func(*slot.Slot) (*slot.Slot, error), err error) {
	defer catch(&err)
	b := newBinder(env)
	b.scope = newScope(ins.Table.Text, ins.Alias, desc)
	b.scope.hasTID, b.clause = true, "RETURNING"
	targets, names := b.targetList(ins.Returning)
	out = b.outputs(targets, names)
	project := b.projection(targets, out)
	return out, func(row *slot.Slot) (*slot.Slot, error) {
		b.frame.advance(row)
		return project(), b.frame.err
	}, merge(targets...).failed
}

// Under returns the EXPLAIN lines of a node, followed by those of its source.
func Under(node, source []string) []string {
	indent := "  ->  "
	for _, line := range source {
		node, indent = append(node, indent+line), "      "
	}
	return node
}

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
	e, err := b.env.Parsed(text)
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
