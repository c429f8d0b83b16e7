package query

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// insertion shapes the rows of an INSERT for its table.
type insertion struct {
	*binder
	ins             *sql.Insert
	desc            *slot.Desc
	columns         []int        // of the table, in the order that the source fills them
	rules           []ColumnRule // by column of the table
	defaults        []expr       // bound when first used
	volatileDefault bool
}

// ColumnRule says how a column gets a value that an INSERT does not give it.
type ColumnRule struct {
	Default  string // as SQL, or ""
	Identity bool
	Always   bool // of an identity: it takes no other value, unless told to
}

// Insert plans the source of an INSERT, with the columns of its table, each of
// which has a rule unless rules is nil.
func Insert(ins *sql.Insert, desc *slot.Desc, rules []ColumnRule, env *Env) (*Plan, error) {
	if rules == nil {
		rules = make([]ColumnRule, desc.Len())
	}
	in := &insertion{binder: newBinder(env), ins: ins, desc: desc, rules: rules, defaults: make([]expr, desc.Len())}
	in.resolveColumns()
	if in.err != nil {
		return nil, in.err
	}
	source := ins.Source
	if source == nil {
		source = &sql.Select{Values: [][]sql.Expr{nil}}
	}
	q := &selection{source: func() rows { return oneEmptyRow }, explain: []string{"Result"}}
	oneRow := false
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
		oneRow = in.series.columns == nil
		if !oneRow {
			in.projectSet(q, in.series)
		}
	default:
		in.valuesList(q, source)
		q.targets = in.spread(q.targets)
	}
	p, err := in.plan(q, desc)
	if err != nil {
		return nil, err
	}
	p.oneRow, p.volatileDefault = oneRow, in.volatileDefault
	return p, nil
}

func (in *insertion) resolveColumns() {
	for _, name := range in.ins.Columns {
		switch i := in.desc.Index(name.Text); {
		case i < 0:
			in.failf(name.Pos, pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name.Text, in.ins.Table.Text)
			return
		case slices.Contains(in.columns, i):
			in.failf(name.Pos, pgerr.DuplicateColumn, `column "%s" specified more than once`, name.Text)
			return
		default:
			in.columns = append(in.columns, i)
		}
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
		for _, x := range in.valuesRow(row) {
			all.add(x)
		}
		if in.err != nil {
			return
		}
	}
	columns := make([]slot.Column, len(first))
	for i := range columns {
		columns[i] = in.desc.Column(in.columns[i])
	}
	in.readValues(q, all, slot.NewDesc(columns...))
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
		return nil
	case len(given) < len(in.ins.Columns):
		in.failf(in.ins.Columns[len(given)].Pos, pgerr.SyntaxError, "INSERT has more target columns than expressions")
	}
	for i, x := range given {
		column := in.columns[i]
		switch c := in.desc.Column(column); {
		case x.eval != nil:
			given[i] = in.assign(x, c, "expression")
			in.checkTakesValue(column)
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

func (in *insertion) checkTakesValue(column int) {
	if in.rules[column].Always && in.ins.Overriding == "" {
		name := in.desc.Column(column).Name
		in.fail(0, pgerr.New(pgerr.GeneratedAlways, `cannot insert a non-DEFAULT value into column "%s"`, name).
			WithDetail(`Column "%s" is an identity column defined as GENERATED ALWAYS.`, name).
			WithHint("Use OVERRIDING SYSTEM VALUE to override."))
	}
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
	if in.defaults[i].eval == nil {
		in.defaults[i] = constant(in.desc.Column(i).Type, null)
		if text := in.rules[i].Default; text != "" {
			in.defaults[i] = in.bindDefault(text, in.desc.Column(i))
		}
		in.volatileDefault = in.volatileDefault || in.defaults[i].volatile
	}
	return in.defaults[i]
}

// assign casts x to be stored in a column.
func (b *binder) assign(x expr, c slot.Column, what string) expr {
	if contextOf(x.typ, c.Type) > assignment {
		return b.fail(x.pos, pgerr.New(pgerr.DatatypeMismatch, `column "%s" is of type %s but %s is of type %s`,
			c.Name, typeName(c.Type), what, typeName(x.typ)).WithHint("You will need to rewrite or cast the expression."))
	}
	return b.cast(x, c.Type, assignment)
}

func (b *binder) bindDefault(text string, c slot.Column) expr {
	e, err := sql.ParseExpr(text)
	if err != nil {
		return b.fail(0, err)
	}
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
func CheckDefault(text string, c slot.Column, env *Env) error {
	b := newBinder(env)
	b.bindDefault(text, c)
	return b.err
}

// BoundValue computes a value in a partition's bound, for a column of the key.
func BoundValue(e sql.Expr, c slot.Column, env *Env) (slot.Datum, error) {
	b := newBinder(env)
	b.clause = inBound
	x := b.bind(e)
	if contextOf(x.typ, c.Type) > assignment {
		b.failf(e.Position(), pgerr.DatatypeMismatch, `specified value cannot be cast to type %s for column "%s"`, typeName(c.Type), c.Name)
	}
	x = b.cast(x, c.Type, assignment)
	if b.err != nil {
		return null, b.err
	}
	b.frame.keepConstants()
	b.frame.err = x.failed
	b.frame.advance(nil)
	d := x.eval()
	return d, b.frame.err
}

// Default binds a column's DEFAULT for a statement that needs it, and fails on
// such a constant even if no row comes. What value returns lasts until its next call.
func Default(text string, c slot.Column, env *Env) (value func() (slot.Datum, error), volatile bool, err error) {
	b := newBinder(env)
	x := b.bindDefault(text, c)
	if err := cmp.Or(b.err, x.failed); err != nil {
		return nil, false, err
	}
	f := b.frame
	f.keepConstants()
	return func() (slot.Datum, error) {
		f.advance(nil)
		d := x.eval()
		return d, f.err
	}, x.volatile, nil
}
