package ddl

import (
	"cmp"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// ATTACH PARTITION and DETACH PARTITION. A dump creates each partition as a table
// of its own, and then attaches it and each of its indexes.

func (st *statement) planAlterPartition(n *sql.AlterPartition) (exec.Plan, error) {
	tag := "ALTER " + strings.ToUpper(string(n.Kind))
	parent, err := st.toAlter(n.Parent, n.IfExists)
	if !parent.Exists() {
		return exec.Done(tag), err
	}
	action := "ALTER action " + map[bool]string{true: "DETACH", false: "ATTACH"}[n.Detach] + ` PARTITION cannot be performed on relation "%s"`
	switch {
	case n.Kind == sql.Index && parent.Index == nil:
		return exec.Plan{}, exec.WrongKind(parent, sql.Index)
	case parent.Table.PartitionKey == nil || n.Kind != parent.Kind():
		return exec.Plan{}, exec.NotFor(parent, action)
	}
	child, err := st.Relation(n.Partition.Unplaced(), xact.Exclusive)
	if err != nil {
		return exec.Plan{}, err
	}
	if _, err := st.Family(child.Table, xact.Exclusive); err != nil {
		return exec.Plan{}, err
	}
	return change(tag, func() error {
		switch {
		case n.Kind == sql.Index:
			return st.attachIndex(parent, child)
		case child.Kind() != sql.Table:
			return exec.NotFor(child, action)
		case n.Detach:
			return st.detach(parent.Table, child.Table)
		}
		return st.attach(parent.Table, child.Table, n.Bound)
	}), nil
}

func isPartitionOf(t, parent *catalog.Table) bool {
	return t.PartitionOf != nil && t.PartitionOf.Parent == parent.Name && t.Temporary == parent.Temporary
}

// attach is ATExecAttachPartition.
func (st *statement) attach(parent, old *catalog.Table, bound sql.Bound) error {
	if err := st.alter(old, false, func(a *alteration) error { return a.attachTo(parent, bound) }); err != nil {
		return err
	}
	t := st.Peek(old.QualifiedName())
	if err := st.verifyBound(t, `partition constraint of relation "%s" is violated by some row`); err != nil {
		return err
	}
	return st.verifyDefault(t)
}

func (a *alteration) attachTo(parent *catalog.Table, bound sql.Bound) error {
	st, t := a.st, a.next
	if err := cmp.Or(st.checkAttachable(parent, t), st.setBound(t, parent, bound), checkResembles(t, parent)); err != nil {
		return err
	}
	for _, above := range parent.Columns {
		t.Columns[t.ColumnNumber(above.Name)].OwnNotNull = false
		if above.Identity == "" {
			continue
		}
		if err := a.inheritIdentity(above); err != nil {
			return err
		}
	}
	for _, above := range parent.Indexes {
		willDo := func(spare catalog.Index) bool {
			return (above.Constraint == "" || spare.Constraint == above.Constraint) && a.reachesAllRows(spare.Name)
		}
		if err := a.inheritIndex(indexUnder(t, parent, above), willDo); err != nil {
			return err
		}
	}
	return a.handDownTriggers(parent)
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
		if parent.ColumnNumber(c.Name) < 0 {
			return pgerr.New(pgerr.DatatypeMismatch, `table "%s" contains column "%s" not found in parent "%s"`, t.Name, c.Name, parent.Name).
				WithDetail("The new partition may contain only the columns present in parent.")
		}
	}
	return nil
}

// checkResembles fails unless t has the columns and checks of parent.
func checkResembles(t, parent *catalog.Table) error {
	for _, above := range parent.Columns {
		switch i := t.ColumnNumber(above.Name); {
		case i < 0:
			return pgerr.New(pgerr.DatatypeMismatch, `child table is missing column "%s"`, above.Name)
		case t.Columns[i].Type != above.Type:
			return pgerr.New(pgerr.DatatypeMismatch, `child table "%s" has different type for column "%s"`, t.Name, above.Name)
		case above.NotNull && !t.Columns[i].NotNull:
			return pgerr.New(pgerr.DatatypeMismatch, `column "%s" in child table "%s" must be marked NOT NULL`, above.Name, t.Name)
		}
	}
	for _, above := range parent.Checks {
		switch c := checkNamed(t, above.Name); {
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

// detach leaves a table all that it had from its parent, except an identity and triggers.
func (st *statement) detach(parent, old *catalog.Table) error {
	if !isPartitionOf(old, parent) {
		return pgerr.New(pgerr.UndefinedTable, `relation "%s" is not a partition of relation "%s"`, old.Name, parent.Name)
	}
	return st.alter(old, false, func(a *alteration) error {
		a.next.PartitionOf = nil
		for i := range a.next.Indexes {
			a.next.Indexes[i].Parent = ""
		}
		for _, c := range old.Columns {
			if c.Identity == "" {
				continue
			}
			if err := a.inheritIdentity(catalog.Column{Name: c.Name}); err != nil {
				return err
			}
		}
		return a.handDownTriggers(nil)
	})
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
