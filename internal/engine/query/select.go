package query

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// selection is a bound query whose select list may still be cast or reordered.
type selection struct {
	source  func() rows
	width   int      // columns of source
	explain []string // of source
	table   *Table   // that source scans, if it does nothing else
	failed  error    // of a constant outside the select list

	targets []expr
	names   []string
}

// wrap puts a stage above the source.
func (q *selection) wrap(stage func(rows) rows) {
	source := q.source
	q.source, q.table = func() rows { return stage(source()) }, nil
}

// above returns the EXPLAIN lines of a node whose child has these.
func above(node string, child []string) []string {
	lines := []string{node, "  ->  " + child[0]}
	for _, line := range child[1:] {
		lines = append(lines, "      "+line)
	}
	return lines
}

func (b *binder) selection(sel *sql.Select) *selection {
	q := &selection{source: func() rows { return oneEmptyRow }, explain: []string{"Result"}}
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
		f := b.frame
		q.wrap(func(source rows) rows { return f.limited(source, offset.eval, limit.eval) })
		q.explain = above("Limit", q.explain)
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
		q.wrap(func(source rows) rows { return f.filtered(source, where) })
		q.explain = above("Filter", q.explain)
	}
	if b.aggregates != nil {
		q.wrap(func(source rows) rows { return f.aggregated(source, b.aggregates) })
		q.width, q.explain = 0, above("Aggregate", q.explain)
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

// computeEarly has the select list computed here, in its own order, and not with
// whatever later stages make of it.
func (b *binder) computeEarly(q *selection, onceMore bool) {
	if b.err != nil || !slices.ContainsFunc(q.targets, func(x expr) bool { return x.varies && x.column == 0 }) {
		return
	}
	f, list, values := b.frame, evals(q.targets), make([]slot.Datum, len(q.targets))
	for i, x := range q.targets {
		if x.varies {
			q.targets[i].eval = func() slot.Datum { return values[i] }
		}
	}
	q.wrap(func(source rows) rows { return f.computed(source, list, values, onceMore) })
	b.nextFrame()
}

func (b *binder) readSeries(q *selection, set *seriesSet, node string) {
	source := b.seriesRows(set)
	q.source, q.width, q.explain = func() rows { return source }, len(set.columns), []string{node}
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
			return
		}
		set := &seriesSet{}
		x := b.addSeries(set, from.Func)
		if b.err != nil {
			return
		}
		b.readSeries(q, set, "Function Scan on generate_series"+alias)
		b.scope = newScope(from.Func.Name, from.Alias, slot.NewDesc(slot.Column{Name: cmp.Or(from.Alias, from.Func.Name), Type: x.typ}))
		b.scope.direct, q.failed = x.eval, x.failed
	case from.Query != nil:
		sub, err := Select(from.Query, b.env)
		if err != nil {
			b.fail(0, err)
			return
		}
		b.scope = newScope("unnamed_subquery", from.Alias, sub.desc)
		q.source, q.width, q.explain = sub.rows, sub.desc.Len(), sub.explain
	default:
		table, err := b.env.Table(from.Table)
		if err != nil {
			b.fail(from.Table.Pos, err)
			return
		}
		b.scope = newScope(from.Table.Text, from.Alias, table.Desc)
		b.scope.hasTID, b.scope.partial = !table.IsPGClass, table.IsPGClass
		if table.IsPGClass {
			b.scope.columns[0].Type = regclass
		}
		q.source, q.table, q.width = func() rows { return table.Open().Scan() }, &table, table.Desc.Len()
		q.explain = []string{"Seq Scan on " + sql.QuoteIdent(from.Table.Text) + alias}
	}
	if len(from.Columns) > q.width {
		b.failf(0, pgerr.InvalidColumnReference, `table "%s" has %d columns available but %d columns specified`,
			from.Alias, q.width, len(from.Columns))
		return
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
func (b *binder) plan(q *selection, desc *slot.Desc) (*Plan, error) {
	if b.err != nil {
		return nil, b.err
	}
	b.frame.keepConstants()
	if err := cmp.Or(merge(q.targets...).failed, q.failed); err != nil {
		q.source, q.table = func() rows { return func(yield func(*slot.Slot, error) bool) { yield(nil, err) } }, nil
	} else if !q.passesThrough() {
		q.wrap(b.projection(q.targets, desc).over)
	}
	return &Plan{desc: desc, rows: q.source, explain: q.explain, copies: q.table, uses: b.env.Uses}, nil
}

// passesThrough reports whether the select list is the source's row as it is.
func (q *selection) passesThrough() bool {
	for i, x := range q.targets {
		if x.column != i+1 {
			return false
		}
	}
	return len(q.targets) == q.width
}
