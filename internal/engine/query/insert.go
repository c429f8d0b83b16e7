package query

import (
	"math"
	"slices"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// insertion shapes the rows of an INSERT for its table.
type insertion struct {
	*binder
	ins             *sql.Insert
	desc            *slot.Desc
	now             time.Time    // for literals
	columns         []int        // of the table, in the order that the source fills them
	rules           []ColumnRule // by column of the table
	defaults        []expr       // by column too; each is bound when first used
	volatileDefault bool
}

// ColumnRule says how a column gets a value that an INSERT does not give it.
type ColumnRule struct {
	Default  string // as SQL, or ""
	Identity bool
	Always   bool // of an identity: it takes no other value, unless told to
}

// Insert plans the source of an INSERT, with the columns of its table, each of which has a rule.
func Insert(ins *sql.Insert, desc *slot.Desc, rules []ColumnRule, env *Env) (_ *Plan, err error) {
	defer catch(&err)
	in := &insertion{binder: newBinder(env), ins: ins, desc: desc, rules: rules}
	in.now = in.literalTime()
	in.resolveColumns()
	source := ins.Source
	if source == nil {
		source = &sql.Select{Values: [][]sql.Expr{nil}}
	}
	if p := in.literalRow(source); p != nil {
		return p, nil
	}
	in.defaults = make([]expr, desc.Len())
	q := newSelection()
	switch {
	case source.Values == nil || source.Limited():
		q = in.selection(source)
		if env.sequenceCalls > 0 { // they come before those of the defaults
			in.computeEarly(q, false)
		}
		q.targets = in.spread(in.assignAll(q.targets))
	case len(source.Values) == 1:
		in.series = &seriesSet{}
		q.targets = in.spread(in.valuesRow(source.Values[0]))
		q.OneRow = in.series.columns == nil
		if !q.OneRow {
			in.projectSet(q, in.series)
		}
	default:
		in.valuesList(q, source)
		q.targets = in.spread(q.targets)
	}
	q.VolatileDefault = in.volatileDefault
	return in.plan(q, desc), nil
}

func (in *insertion) resolveColumns() {
	in.columns = make([]int, 0, in.desc.Len())
	for _, name := range in.ins.Columns {
		i := in.desc.Index(name.Text)
		if i < 0 {
			in.failf(name.Pos, pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name.Text, in.ins.Table.Text)
		}
		if slices.Contains(in.columns, i) {
			in.failf(name.Pos, pgerr.DuplicateColumn, `column "%s" specified more than once`, name.Text)
		}
		in.columns = append(in.columns, i)
	}
	for i := 0; in.ins.Columns == nil && i < in.desc.Len(); i++ {
		in.columns = append(in.columns, i)
	}
}

// valuesList binds several rows. Unlike in a VALUES that stands alone, each
// entry is cast straight to its column's type.
func (in *insertion) valuesList(q *selection, list *sql.Select) {
	all, first := newCells(list), list.Values[0]
	for row := range list.AllValues() {
		in.checkRowLength(row, first)
		if len(all.values) > 0 && in.addLiterals(all, row) { // the first row has its length checked
			continue
		}
		for _, x := range in.valuesRow(row) {
			all.add(x)
		}
	}
	columns := make([]slot.Column, len(first))
	for i := range columns {
		columns[i] = in.desc.Column(in.columns[i])
	}
	in.readValues(q, all, slot.NewDesc(columns...))
}

// literalRow plans the commonest INSERT, one row with a literal for every column, in
// which nothing is left to compute. It returns nil for any other.
func (in *insertion) literalRow(source *sql.Select) *Plan {
	width := in.desc.Len()
	if len(source.Values) != 1 || source.Limited() || len(source.Values[0]) != width || len(in.columns) != width {
		return nil
	}
	values := make([]slot.Datum, width)
	for i, column := range in.columns {
		d, ok := in.literalFor(source.Values[0][i], column)
		if !ok {
			return nil
		}
		values[column] = d
	}
	row := slot.New(in.desc, in.env.Counters)
	return &Plan{Desc: in.desc, Explain: explainResult, OneRow: true, Rows: func(yield func(*slot.Slot, error) bool) {
		row.StoreVirtual(values)
		yield(row, nil)
	}}
}

// addLiterals adds a row that needs no binding, as most of a long list do.
func (in *insertion) addLiterals(all *cells, row []sql.Expr) bool {
	values := all.values
	for i, e := range row {
		d, ok := in.literalFor(e, in.columns[i])
		if !ok {
			return false
		}
		values = append(values, d)
	}
	all.values = values
	return true
}

// literalFor reads a literal with its column's input function, where that gives
// what a cast would. Any error is left for the cast to report.
func (in *insertion) literalFor(e sql.Expr, column int) (_ slot.Datum, ok bool) {
	l, ok := e.(*sql.Literal)
	if !ok || in.generated(column) {
		return null, false
	}
	t := in.desc.Column(column).Type
	switch l.Kind {
	case sql.Null:
		return null, true
	case sql.Boolean:
		ok = t == slot.Bool
	case sql.Integer, sql.Decimal:
		ok = isNumber(t)
	}
	if !ok {
		return null, false
	}
	d, err := t.ParseAt(in.frame.copyString(l.Text), &in.frame.arena, in.now)
	minusZero := isFloat(t) && d.Float() == 0 && math.Signbit(d.Float()) // a numeric has none
	return d, err == nil && !minusZero
}

func (in *insertion) valuesRow(row []sql.Expr) []expr {
	in.clause = "VALUES"
	given := make([]expr, len(row))
	for i, e := range row {
		if _, isDefault := e.(*sql.Default); isDefault {
			given[i].pos = e.Position()
		} else {
			given[i] = in.bind(e)
		}
	}
	return in.assignAll(given)
}

// assignAll casts a row of the source for its columns. An expression without an
// eval stands for DEFAULT.
func (in *insertion) assignAll(given []expr) []expr {
	switch {
	case len(given) > len(in.columns):
		in.failf(given[len(in.columns)].pos, pgerr.SyntaxError, "INSERT has more expressions than target columns")
	case len(given) < len(in.ins.Columns):
		in.failf(in.ins.Columns[len(given)].Pos, pgerr.SyntaxError, "INSERT has more target columns than expressions")
	}
	for i, x := range given {
		column := in.columns[i]
		switch c := in.desc.Column(column); {
		case x.eval != nil:
			given[i] = in.assign(x, c, "expression")
			if in.rules[column].Always && in.ins.Overriding == "" {
				in.fail(0, pgerr.New(pgerr.GeneratedAlways, `cannot insert a non-DEFAULT value into column "%s"`, c.Name).
					WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, c.Name).
					WithHint("Use OVERRIDING SYSTEM VALUE to override."))
			}
		case in.generated(column):
			given[i] = constant(c.Type, null) // spread replaces it
		default:
			given[i] = in.defaultOf(column)
		}
	}
	return given
}

// generated reports whether a column gets its default, whatever the source says.
func (in *insertion) generated(column int) bool {
	rule := in.rules[column]
	return rule.Always && in.ins.Overriding == "" || rule.Identity && in.ins.Overriding == "user"
}

// spread puts a row of the source in the table's order, among the defaults of
// the columns that it leaves out.
func (in *insertion) spread(given []expr) []expr {
	row := make([]expr, in.desc.Len())
	for i, x := range given {
		row[in.columns[i]] = x
	}
	for i, x := range row {
		if x.eval == nil || in.generated(i) {
			row[i] = in.defaultOf(i)
		}
	}
	return row
}

func (in *insertion) defaultOf(i int) expr {
	x := in.defaults[i]
	switch text := in.rules[i].Default; {
	case text == "":
		return constant(in.desc.Column(i).Type, null)
	case x.eval == nil:
		x = in.bindDefault(text, in.desc.Column(i))
		in.defaults[i], in.volatileDefault = x, in.volatileDefault || x.volatile
	}
	return x
}

// assign casts x to be stored in a column.
func (b *binder) assign(x expr, c slot.Column, what string) expr {
	if contextOf(x.typ, c.Type) > assignment {
		return b.fail(x.pos, pgerr.New(pgerr.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`,
			c.Name, TypeName(c.Type), what, TypeName(x.typ)).WithHint("You will need to rewrite or cast the expression."))
	}
	return b.cast(x, c.Type, assignment)
}
