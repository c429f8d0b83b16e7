package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

func (st *statement) truncate(n *sql.Truncate) error {
	st.Verb = "TRUNCATE"
	var tables []*catalog.Table
	err := each(n.Names, func(name sql.Name) error {
		r, err := st.Relation(name.Unplaced(), xact.Exclusive)
		switch {
		case err != nil:
			return err
		case r.Kind() != sql.Table:
			return exec.WrongKind(r, sql.Table)
		case name.Only && r.Table.PartitionKey != nil:
			return pgerr.New(pgerr.WrongObjectType, "cannot truncate only a partitioned table").
				WithHint("Do not specify the ONLY keyword, or use TRUNCATE ONLY on the partitions directly.")
		}
		family, err := st.Family(r.Table, xact.Exclusive)
		tables = append(tables, family...)
		return err
	})
	for i := 0; i < len(tables) && err == nil; i++ {
		tables, err = st.withDependents(tables, tables[i], n)
	}
	if err != nil {
		return err
	}
	return each(tables, func(t *catalog.Table) error {
		if t.Sequence != nil {
			return st.changeSequence(t, sql.SequenceOptions{Restart: new("")})
		}
		return st.install(t.Clone())
	})
}

// withDependents adds to the tables of a TRUNCATE those that refer to one of them,
// and its sequences if they are to restart.
func (st *statement) withDependents(tables []*catalog.Table, parent *catalog.Table, n *sql.Truncate) ([]*catalog.Table, error) {
	refers := func(key *catalog.ForeignKey) bool { return key.Parent == parent.Name }
	spared := func(d *catalog.Table) bool {
		restarts := n.RestartIdentity && d.Owner() == parent.Name
		return slices.Contains(tables, d) || !restarts && !slices.ContainsFunc(d.ForeignKeys(), refers)
	}
	for _, d := range slices.DeleteFunc(st.Schema(parent.Temporary).Dependents(parent.Name), spared) {
		d, err := st.LockPartition(d, xact.Exclusive)
		switch {
		case err != nil:
			return nil, err
		case d == nil || spared(d): // as whoever held the lock has left it
			continue
		case d.Sequence != nil:
		case n.Cascade:
			st.Notice(pgerr.SuccessfulCompletion, `truncate cascades to table "%s"`, d.Name)
		default:
			return nil, pgerr.New(pgerr.FeatureNotSupported, "cannot truncate a table referenced in a foreign key constraint").
				WithDetail(`Table "%s" references "%s".`, d.Name, parent.Name).
				WithHint(`Truncate table "%s" at the same time, or use TRUNCATE ... CASCADE.`, d.Name)
		}
		tables = append(tables, d)
	}
	return tables, nil
}

func (st *statement) drop(n *sql.Drop) error {
	var named []exec.Relation
	for _, name := range n.Names {
		r, err := st.toDrop(n, name)
		if err != nil {
			return err
		}
		if r.Exists() {
			named, st.named = append(named, r), append(st.named, describe(r))
		}
	}
	if err := each(named, st.checkNotRequired); err != nil {
		return err
	}
	if n.Kind != sql.Index {
		return st.reportCasualties(n.Cascade, st.dropTables(named...))
	}
	return st.reportCasualties(n.Cascade, each(named, func(r exec.Relation) error {
		t := st.Peek(r.Table.QualifiedName()) // it may have lost an index since
		return st.alter(t, func(a *alteration) error { return a.dropIndex(*r.Index) })
	}))
}

// toDrop locks a relation that DROP names. A partition's parent comes first, as it
// does for an insert, lest the two deadlock.
func (st *statement) toDrop(n *sql.Drop, name sql.Name) (r exec.Relation, err error) {
	if t := st.Peek(name); t != nil && t.PartitionOf != nil {
		if err := st.Lock(t.PartitionOf.Parent, t.Temporary, xact.Exclusive); err != nil {
			return r, err
		}
	}
	r, err = st.Find(name, xact.Exclusive)
	switch {
	case err != nil:
	case !r.Exists() && n.IfExists:
		st.Notice(pgerr.SuccessfulCompletion, `%s "%s" does not exist, skipping`, n.Kind, name.Text)
	case !r.Exists() && n.Kind == sql.Index:
		err = pgerr.New(pgerr.UndefinedObject, `index "%s" does not exist`, name.Text)
	case !r.Exists():
		err = pgerr.New(pgerr.UndefinedTable, `%s "%s" does not exist`, n.Kind, name.Text)
	case r.Kind() != n.Kind:
		err = exec.WrongKind(r, n.Kind).WithHint("Use DROP %s to remove %s.", strings.ToUpper(string(r.Kind())), exec.AKind(r.Kind()))
	}
	return r, err
}

// describe names a relation as the messages about dependencies do.
func describe(r exec.Relation) string { return string(r.Kind()) + " " + sql.QuoteIdent(r.Name()) }

// checkNotRequired refuses what is part of something else, even with CASCADE.
func (st *statement) checkNotRequired(r exec.Relation) error {
	switch identity := st.identityOf(r.Table); {
	case r.Index != nil && r.Index.Parent != "":
		return requiredBy(r, "index "+sql.QuoteIdent(r.Index.Parent))
	case r.Index != nil && r.Index.Constraint != "":
		return requiredBy(r, constraintOn(r.Table, r.Index.Name))
	case identity != nil:
		return requiredBy(r, fmt.Sprintf("column %s of table %s", identity.Name, sql.QuoteIdent(r.Table.Owner())))
	}
	return nil
}

func constraintOn(t *catalog.Table, name string) string {
	return fmt.Sprintf("constraint %s on table %s", name, sql.QuoteIdent(t.Name))
}

func requiredBy(r exec.Relation, whole string) error {
	return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s because %s requires it", describe(r), whole).
		WithHint("You can drop %s instead.", whole)
}

// dropTables drops tables, views or sequences, with their partitions, what they own
// and what needs them.
func (st *statement) dropTables(named ...exec.Relation) error {
	var dropped []*catalog.Table
	for _, r := range named {
		family, err := st.Family(r.Table, xact.Exclusive)
		if err != nil {
			return err
		}
		dropped = append(dropped, family...)
	}
	for _, t := range dropped {
		st.Schema(t.Temporary).Drop(t.Name)
	}
	return each(dropped, func(t *catalog.Table) error {
		dependents := st.Schema(t.Temporary).Dependents(t.Name)
		if t.Sequence != nil && !t.Temporary {
			borrowers, err := st.TemporaryUsers(t)
			if err != nil {
				return err
			}
			dependents = append(dependents, borrowers...)
		}
		return st.cascade(loss{Relation: exec.Relation{Table: t}}, dependents)
	})
}

// loss is what is being dropped: a relation, or else the named function.
type loss struct {
	exec.Relation
	function *catalog.Function
	name     string
}

func (l loss) String() string {
	if l.Exists() {
		return describe(l.Relation)
	}
	return "function " + signature(l.name, l.function.Params)
}

// inExpr reports whether stored SQL, which names these relations, needs what is lost.
func (l loss) inExpr(text string, relations []string) bool {
	if l.Exists() {
		return l.Index == nil && slices.Contains(relations, l.Table.Ref())
	}
	return !l.function.IsTrigger && sql.Calls(text, l.name)
}

func (l loss) inKey(key *catalog.ForeignKey) bool {
	return l.Exists() && l.Table.Sequence == nil && key.Parent == l.Table.Name && (l.Index == nil || key.Index == l.Index.Name)
}

// casualty is something that goes with a loss only under CASCADE. Without, it is an
// error, and the abort undoes it all.
type casualty struct{ what, needs string }

// takeFrom takes from a clone the parts that need what is lost. For a view, that is the whole.
func (l loss) takeFrom(t *catalog.Table) (parts []casualty) {
	note := func(needs bool, part string) bool {
		if needs {
			parts = append(parts, casualty{part + describe(exec.Relation{Table: t}), l.String()})
		}
		return needs
	}
	note(t.View != nil && l.inExpr(t.View.Query, t.View.Reads), "")
	for i, c := range t.Columns {
		if note(l.inExpr(c.Default, c.Sequences), "default value for column "+c.Name+" of ") {
			t.Columns[i].Default, t.Columns[i].Sequences = "", nil
		}
	}
	t.Checks = slices.DeleteFunc(t.Checks, func(c catalog.Check) bool { return note(l.inExpr(c.Expr, c.Sequences), "constraint "+c.Name+" on ") })
	t.Triggers = slices.DeleteFunc(t.Triggers, func(tg catalog.Trigger) bool {
		if tg.Key != nil {
			return note(l.inKey(tg.Key), "constraint "+tg.Key.Name+" on ")
		}
		return tg.Function == l.name && (tg.Inherited || note(true, "trigger "+tg.Name+" on "))
	})
	return parts
}

// cascade follows a loss to those of the tables that it touches.
func (st *statement) cascade(l loss, tables []*catalog.Table) error {
	owned := func(t *catalog.Table) bool { return l.Exists() && l.Index == nil && t.Owner() == l.Table.Name }
	return each(tables, func(found *catalog.Table) error {
		if t := found.Clone(); !owned(t) && l.takeFrom(t) == nil && len(t.Triggers) == len(found.Triggers) {
			return nil
		}
		t, err := st.LockPartition(found, xact.Exclusive)
		if t == nil || err != nil {
			return err
		}
		t = t.Clone()
		parts := l.takeFrom(t)
		st.casualties = append(st.casualties, parts...)
		if owned(t) || t.View != nil && parts != nil {
			return st.dropTables(exec.Relation{Table: t})
		}
		st.put(t)
		return nil
	})
}

// reportCasualties ends a drop, unless its outcome is an error already.
func (st *statement) reportCasualties(cascade bool, outcome error) error {
	var lines []string
	for _, c := range st.casualties {
		if cascade {
			lines = append(lines, "drop cascades to "+c.what)
		} else {
			lines = append(lines, c.what+" depends on "+c.needs)
		}
	}
	named := st.named
	st.named, st.casualties = nil, nil
	switch {
	case outcome != nil:
		return outcome
	case len(lines) > 0 && !cascade:
		what := "desired object(s) because other objects depend on them"
		if len(named) == 1 {
			what = named[0] + " because other objects depend on it"
		}
		return pgerr.New(pgerr.DependentObjectsStillExist, "cannot drop %s", what).
			WithDetail("%s", strings.Join(lines, "\n")).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	case len(lines) == 1:
		st.Notice(pgerr.SuccessfulCompletion, "%s", lines[0])
	case len(lines) > 1:
		notice := pgerr.Notice(pgerr.SeverityNotice, pgerr.SuccessfulCompletion, "drop cascades to %d other objects", len(lines))
		st.Notify(notice.WithDetail("%s", strings.Join(lines, "\n")))
	}
	return nil
}

// A temporary table is an unlogged one in a schema that only its session has.
// Unlike in PostgreSQL, its pages go through the shared pool.

// OnCommit carries out the ON COMMIT of each temporary table, as the last of the
// transaction's work. One that did not write to them leaves nothing to do.
func OnCommit(state *exec.State) error {
	st := &statement{State: state}
	tx := st.Backend.Tx
	if !tx.UsedTemp || tx.XID() == 0 {
		return nil
	}
	if err := st.Start(true); err != nil {
		return err
	}
	temp := st.Schema(true)
	return each(temp.Tables(), func(t *catalog.Table) error {
		switch t = temp.Table(t.Name); {
		case t == nil: // it went with one before it
		case t.OnCommit == sql.DeleteRows:
			return st.install(t.Clone())
		case t.OnCommit == sql.DropTable:
			return st.reportCasualties(true, st.dropTables(exec.Relation{Table: t}))
		}
		return nil
	})
}

// DropTemp drops all of the session's temporary tables and sequences.
func DropTemp(state *exec.State) error {
	temp := state.Schema(true)
	tables := temp.Tables()
	for _, t := range tables {
		temp.Drop(t.Name)
	}
	return state.Start(len(tables) > 0) // only a transaction with an id publishes its DDL
}
