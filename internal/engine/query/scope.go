package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// scope is the one relation whose columns an expression may name. The zero
// value has none.
type scope struct {
	name    string // the alias, if there is one
	table   string // the real name
	columns []slot.Column
	hasTID  bool
	partial bool // PostgreSQL has more columns
}

func newScope(table, alias string, desc *slot.Desc) scope {
	return scope{name: cmp.Or(alias, table), table: table, columns: desc.Columns()}
}

// The places outside a query where an expression may stand, as messages name them.
const (
	inDefault   = "DEFAULT expressions"
	inBound     = "partition bound"
	inCheck     = "check constraints"
	inCopyWhere = "COPY FROM WHERE conditions"
)

// inCatalog reports whether what is being bound is part of a table's definition.
func (b *binder) inCatalog() bool { return b.clause == inDefault || b.clause == inCheck }

// rowFunctions take a whole row, so PostgreSQL reads t.count as count(t).
var rowFunctions = strings.Fields(`any_value array_agg concat count json_agg json_build_array jsonb_agg
	jsonb_build_array num_nonnulls num_nulls pg_column_size pg_typeof quote_literal quote_nullable row_to_json
	to_json to_jsonb`)

// isOldOrNew reports whether RETURNING knows the row by this name too.
func (b *binder) isOldOrNew(name string) bool {
	return b.clause == "RETURNING" && name != b.scope.name && (name == "old" || name == "new")
}

// withoutColumns names the clauses in which no column may be read.
var withoutColumns = map[string]string{inDefault: "DEFAULT", inBound: "partition bound"}

func (b *binder) columnRef(e *sql.ColumnRef) expr {
	if x, ok := b.variable(e); ok {
		return x
	}
	pos, s := e.Position(), &b.scope
	if place, ok := withoutColumns[b.clause]; ok {
		return b.failf(pos, pgerr.FeatureNotSupported, "cannot use column reference in %s expression", place)
	}
	b.checkQualifier(e.Table, pos)
	isSystem := sql.IsSystemColumn(e.Column)
	named := func(c slot.Column) bool { return c.Name == e.Column }
	switch i := slices.IndexFunc(s.columns, named); {
	case i >= 0 && slices.ContainsFunc(s.columns[i+1:], named):
		return b.failf(pos, pgerr.AmbiguousColumn, `column reference "%s" is ambiguous`, e.Column)
	case i >= 0:
		return b.column(i, pos)
	case isSystem && b.clause == inCheck: // the row has no place yet
		return b.failf(pos, pgerr.InvalidColumnReference, `system column "%s" reference in check constraint is invalid`, e.Column)
	case isSystem && b.clause == inCopyWhere:
		return b.fail(pos, pgerr.Unsupported("system column "+e.Column+" in COPY FROM WHERE"))
	case s.partial:
		return b.fail(pos, pgerr.Unsupported("column "+e.Column+" of "+s.table))
	case s.hasTID && e.Column == "ctid":
		f := b.frame
		b.env.Uses.Address = true
		b.noteColumn(e.Column, pos)
		return expr{typ: tid, traits: traits{varies: true}, eval: func() slot.Datum { return tidDatum(f.row.TID()) }}
	case s.hasTID && isSystem:
		return b.fail(pos, pgerr.Unsupported("system column "+e.Column))
	case e.Table != "" && slices.Contains(rowFunctions, e.Column), e.Table == "" && (e.Column == s.name || b.isOldOrNew(e.Column)):
		return b.fail(pos, pgerr.Unsupported("a whole row as a value"))
	case e.Table != "":
		return b.failf(pos, pgerr.UndefinedColumn, "column %s.%s does not exist", e.Table, e.Column)
	}
	return b.failf(pos, pgerr.UndefinedColumn, `column "%s" does not exist`, e.Column)
}

func (b *binder) checkQualifier(table string, pos sql.Pos) {
	if b.isOldOrNew(table) {
		b.fail(pos, pgerr.Unsupported("OLD or NEW in RETURNING"))
	}
	switch table {
	case "", b.scope.name:
	case b.scope.table:
		b.fail(pos, pgerr.New(pgerr.UndefinedTable, `invalid reference to FROM-clause entry for table "%s"`, table).
			WithHint(`Perhaps you meant to reference the table alias "%s".`, b.scope.name))
	default:
		b.failf(pos, pgerr.UndefinedTable, `missing FROM-clause entry for table "%s"`, table)
	}
}

func (b *binder) column(i int, pos sql.Pos) expr {
	b.noteColumn(b.scope.columns[i].Name, pos)
	x := b.frame.column(i, b.scope.columns[i].Type)
	x.pos = pos
	return x
}

// column returns the expression for column i of the current row.
func (f *frame) column(i int, typ slot.Type) expr {
	return expr{typ: typ, column: i + 1, traits: traits{varies: true, columns: i + 1}, eval: func() slot.Datum {
		if i < len(f.values) {
			return f.values[i]
		}
		return f.result(f.row.Value(i))
	}}
}

// noteColumn checks that a column may be used where it is.
func (b *binder) noteColumn(name string, pos sql.Pos) {
	if b.columnsNamed == 0 {
		b.onlyColumn = name
	} else if b.onlyColumn != name {
		b.onlyColumn = ""
	}
	b.columnsNamed++
	switch {
	case b.clause == "LIMIT" || b.clause == "OFFSET":
		b.failf(pos, pgerr.InvalidColumnReference, "argument of %s must not contain variables", b.clause)
	case b.clause == "" && !b.inAggregate && b.ungrouped == nil:
		b.ungrouped = pgerr.New(pgerr.GroupingError,
			`column "%s.%s" must appear in the GROUP BY clause or be used in an aggregate function`, b.scope.name, name)
		b.ungrouped.Position = int(pos)
	}
}

// maxTargets is PostgreSQL's limit on a select list.
const maxTargets = 1664

// targetList binds a select list, and names its columns.
func (b *binder) targetList(list []sql.Target) (targets []expr, names []string) {
	for _, t := range list {
		if star, ok := t.Expr.(*sql.Star); ok && b.namesNew(star.Table) {
			for i, c := range b.vars.Columns {
				targets, names = append(targets, b.vars.value(i)), append(names, c.Name)
			}
		} else if ok {
			b.checkQualifier(star.Table, star.Position())
			if b.scope.name == "" {
				b.failf(star.Position(), pgerr.SyntaxError, "SELECT * with no tables specified is not valid")
			}
			for i, c := range b.scope.columns {
				targets, names = append(targets, b.column(i, star.Position())), append(names, c.Name)
			}
		} else {
			x := b.bind(t.Expr)
			targets, names = append(targets, x), append(names, cmp.Or(t.Alias, columnName(t.Expr, x.typ)))
		}
		if len(targets) > maxTargets {
			b.failf(0, pgerr.TooManyColumns, "target lists can have at most %d entries", maxTargets)
		}
	}
	return targets, names
}

// columnName names an output column after a column or a function if one shows
// through, or else after the outermost construct.
func columnName(e sql.Expr, typ slot.Type) string {
	if name := innerName(e); name != "" {
		return name
	}
	switch e.(type) {
	case *sql.Cast:
		return catalogNames[typ.Base()]
	case *sql.Case:
		return "case"
	}
	return "?column?"
}

func innerName(e sql.Expr) string {
	switch e := e.(type) {
	case *sql.ColumnRef:
		return e.Column
	case *sql.Call:
		return e.Name
	case *sql.Cast:
		return innerName(e.X)
	case *sql.Case:
		return innerName(e.Else)
	}
	return ""
}

// outputs turns targets of a type that no slot holds into text, and describes them.
func (b *binder) outputs(targets []expr, names []string) *slot.Desc {
	columns := make([]slot.Column, len(targets))
	for i, x := range targets {
		if x.typ.Base() >= unknown {
			targets[i] = b.convert(x, slot.Text)
		}
		columns[i] = slot.Column{Name: names[i], Type: targets[i].typ}
	}
	return slot.NewDesc(columns...)
}
