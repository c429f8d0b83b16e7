package query

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// cells are the entries of a VALUES list, row after row. Nearly all are
// constants, of which only the datum is kept, since a list may have millions.
type cells struct {
	values   []slot.Datum
	computed []computedCell // in order
	failed   error
}

type computedCell struct {
	index int
	eval  eval
}

func newCells(list *sql.Select) *cells {
	return &cells{values: make([]slot.Datum, 0, list.CountValues())}
}

func (c *cells) add(x expr) {
	value, known := x.known()
	if !known {
		c.computed = append(c.computed, computedCell{len(c.values), x.eval})
	}
	c.values, c.failed = append(c.values, value), cmp.Or(c.failed, x.failed)
}

func (b *binder) checkRowLength(row, first []sql.Expr) {
	if len(row) != len(first) {
		b.failf(sql.Start(row[0]), pgerr.SyntaxError, "VALUES lists must all be the same length")
	}
}

// values binds a VALUES list that stands alone. Each column's type comes from
// its own entries, so they are bound twice: to find it, and then to convert them.
func (b *binder) values(q *selection, list *sql.Select) {
	b.clause = "VALUES"
	columns := b.valuesColumns(list)
	all := newCells(list)
	for row := range list.AllValues() {
		for i, e := range row {
			all.add(b.convert(b.bind(e), columns[i].Type.Base()))
		}
	}
	b.readValues(q, all, slot.NewDesc(columns...))
}

func (b *binder) valuesColumns(list *sql.Select) []slot.Column {
	first := list.Values[0]
	if len(first) > maxTargets {
		b.failf(0, pgerr.TooManyColumns, "VALUES lists can have at most %d entries", maxTargets)
	}
	samples := make([][]expr, len(first)) // of each column, the first entry of each type
	for row := range list.AllValues() {
		bound := b.bindAll(row)
		b.checkRowLength(row, first)
		for i, x := range bound {
			if !slices.ContainsFunc(samples[i], func(sample expr) bool { return sample.typ == x.typ }) {
				samples[i] = append(samples[i], x)
			}
		}
	}
	columns := make([]slot.Column, len(samples))
	for i, column := range samples {
		columns[i] = slot.Column{Name: fmt.Sprint("column", i+1), Type: b.unify("VALUES", column)}
		if t := columns[i].Type; t.Base() >= unknown {
			b.fail(column[0].pos, pgerr.Unsupported("a VALUES column of type "+TypeName(t)))
		}
	}
	return columns
}

// readValues makes q return the cells, a row of desc at a time, and compute those
// of each row in its turn.
func (b *binder) readValues(q *selection, all *cells, desc *slot.Desc) {
	f, out, width := b.frame, slot.New(desc, b.env.Counters), desc.Len()
	q.width, q.failed = width, all.failed
	q.Rows = func(yield func(*slot.Slot, error) bool) {
		computed := all.computed
		for end := width; end <= len(all.values); end += width {
			f.advance(nil)
			for len(computed) > 0 && computed[0].index < end {
				all.values[computed[0].index] = computed[0].eval()
				computed = computed[1:]
			}
			out.StoreVirtual(all.values[end-width : end])
			if !yield(out, f.err) || f.err != nil {
				return
			}
		}
	}
	if len(all.values) > width {
		q.Explain = []string{`Values Scan on "*VALUES*"`}
	}
	b.nextFrame()
	for i, c := range desc.Columns() {
		q.targets, q.names = append(q.targets, b.frame.column(i, c.Type)), append(q.names, c.Name)
	}
}
