package ddl

import (
	"cmp"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// ATTACH PARTITION and DETACH PARTITION. A dump creates each partition as a table
// of its own, and then attaches it and each of its indexes.

func (st *statement) alterPartition(n *sql.AlterPartition) error {
	action := "ALTER action " + map[bool]string{true: "DETACH", false: "ATTACH"}[n.Detach] + ` PARTITION cannot be performed on relation "%s"`
	parent, err := st.toAlter(n.Parent, n.IfExists)
	switch {
	case !parent.Exists():
		return err
	case n.Kind == sql.Index && parent.Index == nil:
		return exec.WrongKind(parent, sql.Index)
	case parent.Table.PartitionKey == nil || n.Kind != parent.Kind():
		return exec.NotFor(parent, action)
	}
	switch child, err := st.Relation(n.Partition.Unplaced(), xact.Exclusive); {
	case err != nil:
		return err
	case n.Kind == sql.Index:
		return st.attachIndex(parent, child)
	case child.Kind() != sql.Table:
		return exec.NotFor(child, action)
	case n.Detach:
		return st.alter(child.Table, func(a *alteration) error { return a.detachFrom(parent.Table) })
	default:
		return st.alter(child.Table, func(a *alteration) error { return a.attachTo(parent.Table, n.Bound) })
	}
}

func isPartitionOf(t, parent *catalog.Table) bool {
	return t.PartitionOf != nil && t.PartitionOf.Parent == parent.Name && t.Temporary == parent.Temporary
}

// attachTo is ATExecAttachPartition.
func (a *alteration) attachTo(parent *catalog.Table, bound sql.Bound) error {
	t := a.next
	if err := cmp.Or(a.checkAttachable(parent, t), a.setBound(parent, bound), checkResembles(t, parent)); err != nil {
		return err
	}
	for i := range t.Columns {
		t.Columns[i].OwnNotNull = false
	}
	return cmp.Or(each(identitiesOf(parent), a.shareIdentity), a.inheritFrom(parent))
}

// verifyNewBound holds the rows to the bound of a table that has been attached.
func (a *alteration) verifyNewBound() error {
	if a.old.PartitionOf != nil || a.next.PartitionOf == nil {
		return nil
	}
	if err := a.verifyBound(a.next, `partition constraint of relation "%s" is violated by some row`); err != nil {
		return err
	}
	return a.verifyDefault()
}

func (st *statement) checkAttachable(parent, t *catalog.Table) error {
	root := parent
	for root.PartitionOf != nil {
		root = st.parentOf(root)
	}
	switch {
	case t.PartitionOf != nil:
		return pgerr.New(pgerr.WrongObjectType, `"%s" is already a partition`, t.Name)
	case t.Temporary != parent.Temporary:
		return mixedPersistence("attach", parent)
	case t.Name == root.Name:
		return pgerr.New(pgerr.DuplicateTable, "circular inheritance not allowed").WithDetail(`"%s" is already a child of "%s".`, parent.Name, t.Name)
	}
	for _, c := range t.Columns {
		if c.Identity != "" {
			return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `table "%s" being attached contains an identity column "%s"`, t.Name, c.Name).
				WithDetail("The new partition may not contain an identity column.")
		}
		if parent.Column(c.Name) == nil {
			return pgerr.New(pgerr.DatatypeMismatch, `table "%s" contains column "%s" not found in parent "%s"`, t.Name, c.Name, parent.Name).
				WithDetail("The new partition may contain only the columns present in parent.")
		}
	}
	return nil
}

// checkResembles fails unless t has the columns and checks of parent.
func checkResembles(t, parent *catalog.Table) error {
	for _, above := range parent.Columns {
		switch c := t.Column(above.Name); {
		case c == nil:
			return pgerr.New(pgerr.DatatypeMismatch, `child table is missing column "%s"`, above.Name)
		case c.Type != above.Type:
			return pgerr.New(pgerr.DatatypeMismatch, `child table "%s" has different type for column "%s"`, t.Name, above.Name)
		case above.NotNull && !c.NotNull:
			return pgerr.New(pgerr.DatatypeMismatch, `column "%s" in child table "%s" must be marked NOT NULL`, above.Name, t.Name)
		}
	}
	for _, above := range parent.Checks {
		switch c := t.Check(above.Name); {
		case c == nil:
			return pgerr.New(pgerr.DatatypeMismatch, `child table is missing constraint "%s"`, above.Name)
		case !sql.SameExpr(c.Expr, above.Expr):
			return pgerr.New(pgerr.DatatypeMismatch, `child table "%s" has different definition for check constraint "%s"`, t.Name, c.Name)
		case c.NotValid && !above.NotValid:
			return pgerr.New(pgerr.InvalidObjectDefinition, `constraint "%s" conflicts with NOT VALID constraint on child table "%s"`, c.Name, t.Name)
		}
	}
	return nil
}

// detachFrom leaves a table all that it had from its parent, except identities and triggers.
func (a *alteration) detachFrom(parent *catalog.Table) error {
	t := a.next
	if !isPartitionOf(t, parent) {
		return pgerr.New(pgerr.UndefinedTable, `relation "%s" is not a partition of relation "%s"`, t.Name, parent.Name)
	}
	t.PartitionOf = nil
	for i := range t.Indexes {
		t.Indexes[i].Parent = ""
	}
	err := each(identitiesOf(t), func(c catalog.Column) error { return a.shareIdentity(catalog.Column{Name: c.Name}) })
	return cmp.Or(err, each(parent.Triggers, func(tg catalog.Trigger) error { return a.removeTrigger(tg.Name) }))
}

// attachIndex is ATExecAttachPartitionIdx.
func (st *statement) attachIndex(parent, child exec.Relation) error {
	if child.Index == nil {
		return pgerr.New(pgerr.InvalidObjectDefinition, `"%s" is not an index`, child.Name())
	}
	refuse := func(code pgerr.Code, why string, args ...any) error {
		return pgerr.New(code, `cannot attach index "%s" as a partition of index "%s"`, child.Name(), parent.Name()).WithDetail(why, args...)
	}
	t, ix := child.Table, child.Index
	switch {
	case ix.Parent == parent.Name():
		return nil
	case t.IndexUnder(parent.Name()) != nil:
		return refuse(pgerr.ObjectNotInPrerequisiteState, `Another index is already attached for partition "%s".`, t.Name)
	case ix.Parent != "":
		return refuse(pgerr.ObjectNotInPrerequisiteState, `Index "%s" is already attached to another index.`, ix.Name)
	case !isPartitionOf(t, parent.Table):
		return refuse(pgerr.ObjectNotInPrerequisiteState, `Index "%s" is not an index on any partition of table "%s".`, ix.Name, parent.Table.Name)
	case !sameKey(*ix, indexLike(t, parent.Table, *parent.Index)):
		return refuse(pgerr.InvalidObjectDefinition, "The index definitions do not match.")
	case ix.Constraint == "" && parent.Index.Constraint != "":
		return refuse(pgerr.InvalidObjectDefinition, `The index "%s" belongs to a constraint in table "%s" but no constraint exists for index "%s".`,
			parent.Name(), parent.Table.Name, ix.Name)
	}
	t = t.Clone()
	t.Index(ix.Name).Parent = parent.Name()
	st.put(t)
	return nil
}
