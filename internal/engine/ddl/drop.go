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

func (st *statement) planTruncate(n *sql.Truncate) (exec.Plan, error) {
	var tables, sequences []*catalog.Table
	for _, name := range n.Names {
		r, err := st.Relation(name.Unplaced(), xact.Exclusive)
		if err != nil {
			return exec.Plan{}, err
		}
		if r.Kind() != sql.Table {
			return exec.Plan{}, exec.WrongKind(r, sql.Table)
		}
		if name.Only && r.Table.PartitionKey != nil {
			return exec.Plan{}, pgerr.New(pgerr.WrongObjectType, "cannot truncate only a partitioned table").
				WithHint("Do not specify the ONLY keyword, or use TRUNCATE ONLY on the partitions directly.")
		}
		family, err := st.Family(r.Table, xact.Exclusive)
		if err != nil {
			return exec.Plan{}, err
		}
		tables = append(tables, family...)
	}
	tables, err := st.withChildren(tables, n.Cascade)
	if err != nil {
		return exec.Plan{}, err
	}
	for i := 0; n.RestartIdentity && i < len(tables); i++ {
		dependents, err := st.dependents(tables[i], xact.Exclusive)
		if err != nil {
			return exec.Plan{}, err
		}
		sequences = append(sequences, slices.DeleteFunc(dependents, func(d *catalog.Table) bool { return d.Sequence == nil })...)
	}
	return change("TRUNCATE TABLE", func() error {
		for _, t := range tables {
			if err := st.install(t.Clone()); err != nil {
				return err
			}
		}
		for _, s := range sequences {
			if err := st.alterSequence(s, sql.SequenceOptions{Restart: new("")}); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

func (st *statement) planDrop(n *sql.Drop) (exec.Plan, error) {
	tag := "DROP " + strings.ToUpper(string(n.Kind))
	var named []exec.Relation
	for _, name := range n.Names {
		if err := st.lockParent(name); err != nil {
			return exec.Plan{}, err
		}
		switch r, err := st.Find(name, xact.Exclusive); {
		case err != nil:
			return exec.Plan{}, err
		case !r.Exists() && n.IfExists:
			st.Notice(pgerr.SuccessfulCompletion, `%s "%s" does not exist, skipping`, n.Kind, name.Text)
		case !r.Exists() && n.Kind == sql.Index:
			return exec.Plan{}, pgerr.New(pgerr.UndefinedObject, `index "%s" does not exist`, name.Text)
		case !r.Exists():
			return exec.Plan{}, pgerr.New(pgerr.UndefinedTable, `%s "%s" does not exist`, n.Kind, name.Text)
		case r.Kind() != n.Kind:
			return exec.Plan{}, exec.WrongKind(r, n.Kind).WithHint("Use DROP %s to remove %s.", strings.ToUpper(string(r.Kind())), exec.AKind(r.Kind()))
		default:
			named = append(named, r)
		}
	}
	if len(named) == 0 {
		return exec.Done(tag), nil
	}
	return change(tag, func() error {
		for _, r := range named {
			if err := st.checkNotRequired(r); err != nil {
				return err
			}
		}
		if n.Kind == sql.Index {
			return st.dropIndexes(named, n.Cascade)
		}
		return st.dropTables(named, n.Cascade)
	}), nil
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

func (st *statement) dropIndexes(indexes []exec.Relation, cascade bool) error {
	var described []string
	for _, r := range indexes {
		described = append(described, describe(r))
		t := st.Peek(r.Table.QualifiedName()) // it may have lost an index since
		if err := st.alter(t, false, func(a *alteration) error { return a.dropIndex(*r.Index) }); err != nil {
			return err
		}
	}
	return st.reportCasualties(described, cascade)
}

// casualty is something that goes with a dropped relation only under CASCADE.
type casualty struct{ what, needs string }

// dropTables drops tables, views or sequences, with what they own and with what
// needs them. Without CASCADE the last is an error, and the abort undoes it all.
func (st *statement) dropTables(named []exec.Relation, cascade bool) error {
	var dropped []*catalog.Table
	drop := func(t *catalog.Table) {
		st.Schema(t.Temporary).Drop(t.Name)
		dropped = append(dropped, t)
	}
	var described []string
	for _, r := range named {
		described = append(described, describe(r))
		family, err := st.Family(r.Table, xact.Exclusive)
		if err != nil {
			return err
		}
		for _, t := range family {
			drop(t)
		}
	}
	for i := 0; i < len(dropped); i++ {
		gone := dropped[i]
		dependents, err := st.dependents(gone, xact.Exclusive)
		if err != nil {
			return err
		}
		if gone.Sequence != nil && !gone.Temporary {
			borrowers, err := st.TemporaryUsers(gone)
			if err != nil {
				return err
			}
			dependents = append(dependents, borrowers...)
		}
		for _, d := range dependents {
			switch {
			case d.Owner() == gone.Name:
				drop(d)
			case d.View != nil:
				drop(d)
				st.casualties = append(st.casualties, casualty{describe(exec.Relation{Table: d}), describe(exec.Relation{Table: gone})})
			default:
				d = d.Clone()
				st.dropDefaults(d, gone)
				st.dropKeys(d, exec.Relation{Table: gone})
				st.put(d)
			}
		}
	}
	return st.reportCasualties(described, cascade)
}

// dropDefaults takes from a clone the defaults and checks that need a sequence.
func (st *statement) dropDefaults(t, sequence *catalog.Table) {
	for i, c := range t.Columns {
		if slices.Contains(c.Sequences, sequence.Ref()) {
			t.Columns[i].Default, t.Columns[i].Sequences = "", nil
			what := fmt.Sprintf("default value for column %s of %s", c.Name, describe(exec.Relation{Table: t}))
			st.casualties = append(st.casualties, casualty{what, describe(exec.Relation{Table: sequence})})
		}
	}
	t.Checks = slices.DeleteFunc(t.Checks, func(c catalog.Check) bool {
		needs := slices.Contains(c.Sequences, sequence.Ref())
		if needs {
			st.casualties = append(st.casualties, casualty{constraintOn(t, c.Name), describe(exec.Relation{Table: sequence})})
		}
		return needs
	})
}

func (st *statement) reportCasualties(named []string, cascade bool) error {
	var lines []string
	for _, c := range st.casualties {
		if cascade {
			lines = append(lines, "drop cascades to "+c.what)
		} else {
			lines = append(lines, c.what+" depends on "+c.needs)
		}
	}
	st.casualties = nil
	switch {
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
