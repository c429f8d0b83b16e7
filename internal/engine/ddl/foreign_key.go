package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/foreignkey"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/tam"
)

// Foreign keys: how one is added, and what it keeps DDL from doing to its parent.
// Only the child lists a key. A shared lock on the parent is enough to add one,
// since whatever could take a parent's rows away locks it exclusively, and then
// looks for its children.

// addForeignKey is ATAddForeignKeyConstraint.
func (a *alteration) addForeignKey(c sql.Constraint) error {
	t, to := a.next, c.References
	if t.HasConstraint(c.Name) {
		return constraintExists(t, c.Name)
	}
	parent, err := a.Table(to.Table.Unplaced(), xact.Share)
	if err != nil {
		return err
	}
	if parent.QualifiedName() == t.QualifiedName() {
		parent = t
	}
	key := &catalog.ForeignKey{Parent: parent.Name, MatchFull: to.MatchFull, NotValid: c.NotValid}
	key.Name = cmp.Or(c.Name, a.chooseConstraintName(strings.Join(sql.Texts(c.Columns), "_"), "fkey"))
	key.Columns, err = keyColumns(t, c.Columns)
	if err := cmp.Or(a.checkReferable(t, parent), err, referTo(key, parent, to.Columns), checkKeyTypes(t, parent, key)); err != nil {
		return err
	}
	t.AddForeignKey(key, to.Timing)
	if !c.NotValid {
		a.newKeys = append(a.newKeys, key)
	}
	return nil
}

// checkReferable refuses a parent whose rows might not last as long as the child's.
func (st *statement) checkReferable(t, parent *catalog.Table) error {
	const only = "constraints on %s tables may reference only %s tables"
	durable, ok := st.Engine.AMs[parent.Storage.AM].(tam.Durable)
	switch {
	case parent.Kind() != sql.Table:
		return pgerr.New(pgerr.WrongObjectType, `referenced relation "%s" is not a table`, parent.Name)
	case t.Temporary && !parent.Temporary:
		return pgerr.New(pgerr.InvalidTableDefinition, only, "temporary", "temporary")
	case !t.Unlogged && parent.Unlogged:
		return pgerr.New(pgerr.InvalidTableDefinition, only, "permanent", "permanent")
	case !t.Temporary && parent.Temporary:
		return pgerr.New(pgerr.InvalidTableDefinition, only, "unlogged", "permanent or unlogged")
	case parent.OnCommit == sql.DeleteRows && t.OnCommit != sql.DeleteRows:
		return pgerr.New(pgerr.FeatureNotSupported, "unsupported ON COMMIT and foreign key combination").
			WithDetail(`Table "%s" references "%s", but they do not have the same ON COMMIT setting.`, t.Name, parent.Name)
	case t.PartitionKey != nil || parent.PartitionKey != nil:
		return pgerr.Unsupported("a foreign key from or to a partitioned table")
	case !st.indexable(t) || !st.indexable(parent):
		return pgerr.Unsupported("a foreign key from or to a table whose access method cannot fetch a row by its TID")
	case (!ok || !durable.Durable()) && !t.Temporary && t.Name != parent.Name:
		return pgerr.Unsupported("a foreign key to a table whose access method is not durable")
	}
	return nil
}

func keyColumns(t *catalog.Table, names []sql.Name) (columns []int, err error) {
	for _, name := range names {
		switch i := t.ColumnNumber(name.Text); {
		case sql.IsSystemColumn(name.Text):
			return nil, pgerr.New(pgerr.FeatureNotSupported, "system columns cannot be used in foreign keys")
		case i < 0:
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" referenced in foreign key constraint does not exist`, name.Text)
		default:
			columns = append(columns, i)
		}
	}
	return columns, nil
}

// referTo finds the parent's unique index on the named columns, in any order. With
// none named, that is its primary key.
func referTo(key *catalog.ForeignKey, parent *catalog.Table, names []sql.Name) (err error) {
	if names == nil {
		primary := parent.PrimaryKey()
		if primary == nil {
			return pgerr.New(pgerr.UndefinedObject, `there is no primary key for referenced table "%s"`, parent.Name)
		}
		key.Index, key.ParentColumns = primary.Name, primary.Columns
		return nil
	}
	key.ParentColumns, err = keyColumns(parent, names)
	if err != nil {
		return err
	}
	wanted := slices.Compact(slices.Sorted(slices.Values(key.ParentColumns)))
	if len(wanted) < len(names) {
		return pgerr.New(pgerr.InvalidForeignKey, "foreign key referenced-columns list must not contain duplicates")
	}
	for _, ix := range parent.Indexes {
		if ix.Unique && slices.Equal(slices.Sorted(slices.Values(ix.Columns)), wanted) {
			key.Index = ix.Name
			return nil
		}
	}
	return pgerr.New(pgerr.InvalidForeignKey, `there is no unique constraint matching given keys for referenced table "%s"`, parent.Name)
}

func checkKeyTypes(t, parent *catalog.Table, key *catalog.ForeignKey) error {
	if len(key.Columns) != len(key.ParentColumns) {
		return pgerr.New(pgerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")
	}
	for i := range key.Columns {
		from, to := t.Columns[key.Columns[i]], parent.Columns[key.ParentColumns[i]]
		types := query.TypeName(from.Type) + " and " + query.TypeName(to.Type)
		switch {
		case foreignkey.Comparable(from.Type, to.Type):
		case query.ComparesAs(from.Type, to.Type):
			return pgerr.Unsupported("a foreign key between " + types)
		default:
			return pgerr.New(pgerr.DatatypeMismatch, `foreign key constraint "%s" cannot be implemented`, key.Name).WithDetail(
				`Key columns "%s" of the referencing table and "%s" of the referenced table are of incompatible types: %s.`, from.Name, to.Name, types)
		}
	}
	return nil
}

// validateConstraint runs VALIDATE CONSTRAINT.
func (a *alteration) validateConstraint(name string) error {
	for i, tg := range a.next.Triggers {
		if tg.Key != nil && tg.Key.Name == name {
			valid := *tg.Key
			valid.NotValid = false
			a.next.Triggers[i].Key, a.newKeys = &valid, append(a.newKeys, &valid)
			return nil
		}
	}
	if a.next.Check(name) != nil {
		return a.validateCheck(name)
	}
	if a.next.HasConstraint(name) {
		return pgerr.Unsupported("VALIDATE CONSTRAINT of other than a foreign key or a check")
	}
	return pgerr.New(pgerr.UndefinedObject, noConstraint, name, a.next.Name)
}

// verifyKeys holds the rows to the new keys, and a new access method to all the
// keys from and to the table.
func (a *alteration) verifyKeys() error {
	t, schema := a.next, a.Schema(a.next.Temporary)
	if t.Storage.AM != a.old.Storage.AM {
		for _, child := range append(schema.Dependents(t.Name), t) {
			err := each(child.ForeignKeys(), func(key *catalog.ForeignKey) error { return a.checkReferable(child, schema.Table(key.Parent)) })
			if err != nil {
				return err
			}
		}
	}
	return each(a.newKeys, func(key *catalog.ForeignKey) error { return a.FindOrphan(t, key) })
}
