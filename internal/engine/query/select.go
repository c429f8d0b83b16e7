package query

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// selection is a plan whose select list may still be cast or reordered. Until
// then, its Rows are the source of that list.
type selection struct {
	Plan
	width   int   // columns of the source
	failed  error // of a constant outside the select list
	targets []expr
	names   []string
}

var explainResult = []string{"Result"}

func newSelection() *selection {
	return &selection{Plan: Plan{Rows: oneEmptyRow, Explain: explainResult}}
}

// wrap puts a stage above the source. EXPLAIN shows it if it has a name.
func (q *selection) wrap(stage rows, name ...string) {
	q.Rows, q.Copies = stage, nil
	if name != nil {
		q.Explain = Under(name, q.Explain)
	}
}

func (b *binder) query(sel *sql.Select) *Plan {
	q := b.selection(sel)
	return b.plan(q, b.outputs(q.targets, q.names))
}

func (b *binder) selection(sel *sql.Select) *selection {
	q := newSelection()
	if sel.Values != nil {
		b.values(q, sel)
	} else {
		b.selectBody(q, sel)
	}
	if sel.Offset != nil { // the rows that it skips are computed too
		b.computeEarly(q, false)
	}
	if sel.Limited() {
		offset, limit := b.rowCount(sel.Offset, "OFFSET"), b.rowCount(sel.Limit, "LIMIT")
		q.failed = cmp.Or(q.failed, offset.failed, limit.failed)
		q.wrap(b.frame.limited(q.Rows, offset.eval, limit.eval), "Limit")
	}
	if b.aggregates != nil && b.ungrouped != nil {
		b.fail(0, b.ungrouped)
	}
	return q
}

func (b *binder) selectBody(q *selection, sel *sql.Select) {
	f, series, atStart := b.frame, &seriesSet{}, b.env.sequenceCalls
	if sel.From != nil {
		b.from(q, sel.From)
	} else if sel.Where == nil {
		b.series = series
	}
	fromCallsSequence := b.env.sequenceCalls > atStart && sel.From.Query != nil && !sel.From.Query.Limited()
	b.clause = ""
	q.targets, q.names = b.targetList(sel.Targets)
	if series.columns != nil {
		if b.aggregates != nil {
			b.fail(0, pgerr.Unsupported("generate_series beside an aggregate"))
		}
		b.projectSet(q, series)
	}
	if sel.Where != nil {
		b.clause = "WHERE"
		before := b.env.sequenceCalls
		where := b.condition(sel.Where, "WHERE")
		// PostgreSQL's planner moves conditions, and so decides which rows take numbers.
		logic, _ := sel.Where.(*sql.Logic)
		if fromCallsSequence || logic != nil && logic.Op == "AND" && b.env.sequenceCalls > before {
			b.fail(sql.Start(sel.Where), pgerr.Unsupported("a sequence function in a WHERE with AND, or in a subquery under WHERE,"))
		}
		q.failed = cmp.Or(q.failed, where.failed)
		q.wrap(f.filtered(q.Rows, where), "Filter")
	}
	if b.aggregates != nil {
		q.wrap(f.aggregated(q.Rows, b.aggregates), "Aggregate")
		q.width = 0
	}
}

// projectSet makes the series in a select list the source of its rows. If each is a
// whole entry, PostgreSQL computes the list once more to learn that they have ended.
func (b *binder) projectSet(q *selection, set *seriesSet) {
	b.readSeries(q, set, "ProjectSet")
	bare := slices.DeleteFunc(slices.Clone(q.targets), func(x expr) bool { return x.column == 0 })
	if b.env.sequenceCalls > 0 && len(bare) == len(set.columns) {
		b.computeEarly(q, true)
	}
}

func (b *binder) from(q *selection, from *sql.From) {
	alias := ""
	if from.Alias != "" {
		alias = " " + sql.QuoteIdent(from.Alias)
	}
	switch {
	case from.Func != nil:
		b.clause = "functions in FROM"
		if from.Func.Name != "generate_series" {
			b.bind(from.Func)
			b.fail(from.Func.Position(), pgerr.Unsupported("a function other than generate_series in FROM"))
		}
		set := &seriesSet{}
		x := b.addSeries(set, from.Func)
		b.readSeries(q, set, "Function Scan on generate_series"+alias)
		b.scope = newScope(from.Func.Name, from.Alias, slot.NewDesc(slot.Column{Name: cmp.Or(from.Alias, from.Func.Name), Type: x.typ}))
		q.failed = x.failed
	case from.Query != nil:
		sub := newBinder(b.env).query(from.Query)
		b.scope = newScope("unnamed_subquery", from.Alias, sub.Desc)
		q.Rows, q.width, q.Explain = sub.Rows, sub.Desc.Len(), sub.Explain
	default:
		table, err := b.env.Table(from.Table)
		b.check(from.Table.Pos, err)
		b.scope = newScope(from.Table.Text, from.Alias, table.Desc)
		b.scope.hasTID, b.scope.partial = !table.IsPGClass, table.IsPGClass
		if table.IsPGClass {
			b.scope.columns[0].Type = regclass
		}
		q.Rows = func(yield func(*slot.Slot, error) bool) { table.Open().Scan()(yield) }
		q.Copies, q.width = &table, table.Desc.Len()
		q.Explain = []string{"Seq Scan on " + sql.QuoteIdent(from.Table.Text) + alias}
	}
	if len(from.Columns) > q.width {
		b.failf(0, pgerr.InvalidColumnReference, `table "%s" has %d columns available but %d columns specified`,
			from.Alias, q.width, len(from.Columns))
	}
	for i, name := range from.Columns {
		b.scope.columns[i].Name = name.Text
	}
}

// rowCount binds the argument of LIMIT or OFFSET. A NULL is as good as none.
func (b *binder) rowCount(e sql.Expr, clause string) expr {
	if e == nil {
		return constant(slot.Int8, null)
	}
	b.clause = clause
	return b.require(b.bind(e), slot.Int8, clause)
}

// plan finishes a query whose targets have the types in desc.
func (b *binder) plan(q *selection, desc *slot.Desc) *Plan {
	b.frame.keepConstants()
	if err := cmp.Or(merge(q.targets...).failed, q.failed); err != nil {
		q.wrap(Failing(err))
	} else if !q.passesThrough() {
		q.wrap(b.frame.each(q.Rows, b.projection(q.targets, desc)))
	}
	q.Desc, q.Uses = desc, b.env.Uses
	return &q.Plan
}

// passesThrough reports whether the select list is the source's row as it is.
func (q *selection) passesThrough() bool {
	for i, x := range q.targets {
		if x.column != i+1 {
			return false
		}
	}
	return len(q.targets) == q.width && q.width > 0
}
