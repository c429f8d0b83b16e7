package query

import (
	"context"
	"iter"
	"time"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Env is what a query needs from the statement that runs it.
type Env struct {
	Ctx      context.Context
	Counters *counter.Set
	Now      time.Time // when the transaction began, in the session's time zone
	Params   *Params   // nil unless the statement is a prepared one

	// A date or a time in an expression that the catalog keeps must go on meaning
	// what it meant. While one is being defined, Fixed is not nil. It gathers, for
	// [sql.ReplaceStrings], a lasting spelling of each literal that needs one, such
	// as 'now'. Afterwards its literals are read in UTC.
	Fixed map[sql.Pos]string
	// TemporaryName is set with it, and qualifies the name of a temporary relation.
	TemporaryName func(sql.Name) string
	Stored        bool // the whole query is from the catalog

	Table            func(sql.Name) (Table, error)
	RelationFilePath func(sql.Name) (string, error)
	RelationSize     func(table sql.Name, fork string) (int64, error)
	RelationOID      func(sql.Name) (string, error) // the same for all names of one relation
	WALInsertLSN     func() uint64
	// Sequence is told whether the name comes from an expression in the catalog.
	Sequence       func(name sql.Name, stored bool) (Sequence, error)
	SerialSequence func(table sql.Name, column string) (string, error)
	// Function returns a user's function, or nil if there is none.
	Function  func(name string) (*Function, error)
	Variables *Variables // nil outside a function's body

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
	// IsPGClass says that the first column is a RelationOID, and that PostgreSQL has more.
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
	desc    *slot.Desc
	rows    func() rows
	explain []string
	copies  *Table

	uses Uses

	oneRow, volatileDefault bool
}

// Desc describes the plan's rows.
func (p *Plan) Desc() *slot.Desc { return p.desc }

// Rows runs the plan. The slots may be a scan's own: their Desc has the plan's
// layout but its own names, and nothing here looks at the context between them.
func (p *Plan) Rows() iter.Seq2[*slot.Slot, error] { return p.rows() }

// Copies returns the table whose rows the plan yields, all of them and unchanged.
// For any other plan it is nil.
func (p *Plan) Copies() *Table { return p.copies }

// Explain returns the plan's lines for EXPLAIN, the outermost node first.
func (p *Plan) Explain() []string { return p.explain }

// OneRow reports whether the plan is an INSERT's single row of VALUES.
func (p *Plan) OneRow() bool { return p.oneRow }

// VolatileDefault reports whether the plan fills a column of an INSERT with a
// default that may differ for each row.
func (p *Plan) VolatileDefault() bool { return p.volatileDefault }

// Uses returns what the plan's expressions use.
func (p *Plan) Uses() Uses { return p.uses }

// Select plans a query.
func Select(sel *sql.Select, env *Env) (*Plan, error) {
	b := newBinder(env)
	q := b.selection(sel)
	return b.plan(q, b.outputs(q.targets, q.names))
}

// Projection is a RETURNING list.
type Projection struct {
	frame   *frame
	targets []eval
	values  []slot.Datum
	out     *slot.Slot
}

// Returning binds the RETURNING list of an insert into a table of shape desc.
func Returning(ins *sql.Insert, desc *slot.Desc, env *Env) (*Projection, error) {
	b := newBinder(env)
	b.scope = newScope(ins.Table.Text, ins.Alias, desc)
	b.scope.hasTID, b.clause = true, "RETURNING"
	targets, names := b.targetList(ins.Returning)
	out := b.outputs(targets, names)
	if b.err == nil {
		b.err = merge(targets...).failed
	}
	if b.err != nil {
		return nil, b.err
	}
	return b.projection(targets, out), nil
}

func (b *binder) projection(targets []expr, desc *slot.Desc) *Projection {
	b.frame.keepConstants()
	f, list := b.frame, evals(targets)
	for i, x := range targets {
		if x.column > 0 && x.typ.Len() < 0 && b.scope.direct == nil { // it passes as it is stored
			list[i] = func() slot.Datum { return f.result(f.row.Raw(x.column - 1)) }
		}
	}
	return &Projection{f, list, make([]slot.Datum, desc.Len()), slot.New(desc, b.env.Counters)}
}

// Desc describes the projection's rows.
func (p *Projection) Desc() *slot.Desc { return p.out.Desc() }

// Row computes the list for a stored row. The result lasts until the next call.
func (p *Projection) Row(row *slot.Slot) (*slot.Slot, error) {
	p.frame.advance(row)
	for i, target := range p.targets {
		p.values[i] = target()
	}
	if p.frame.err != nil {
		return nil, p.frame.err
	}
	p.out.StoreProjected(p.values, row)
	return p.out, nil
}
