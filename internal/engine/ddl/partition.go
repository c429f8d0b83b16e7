package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/partition"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// How a partitioned table is made. Whoever adds or removes a partition locks its
// parent exclusively, so any lock there keeps the set fixed.

// parentOf returns the table that t is a partition of, or nil.
func (st *statement) parentOf(t *catalog.Table) *catalog.Table {
	if t.PartitionOf == nil {
		return nil
	}
	return st.Schema(t.Temporary).Table(t.PartitionOf.Parent)
}

// inherit gives a new partition its bound, and its parent's columns, triggers and indexes.
func (c *creation) inherit() error {
	t, n := c.next, c.n
	parent, err := c.Table(n.PartitionOf.Parent.Unplaced(), xact.Exclusive)
	switch {
	case err != nil:
		return err
	case parent.Kind() != sql.Table:
		return pgerr.New(pgerr.WrongObjectType, `inherited relation "%s" is not a table or foreign table`, parent.Name)
	case parent.Temporary != t.Temporary:
		return mixedPersistence("create", parent)
	case parent.PartitionKey == nil:
		return pgerr.New(pgerr.InvalidObjectDefinition, `"%s" is not partitioned`, parent.Name)
	case n.Using == "":
		t.Storage.AM = cmp.Or(parent.Storage.AM, t.Storage.AM)
	}
	for _, column := range parent.Columns {
		column.OwnNotNull = c.declaresNotNull(column.Name)
		if column.OwnNotNull {
			column.NotNull, column.NotNullName = true, ""
		}
		t.Columns = append(t.Columns, column)
	}
	if err := cmp.Or(each(n.Columns, c.amendColumn), checkColumns(t), c.setBound(parent, n.PartitionOf.Bound)); err != nil {
		return err
	}
	return c.inheritFrom(parent)
}

// declaresNotNull reports whether a new partition itself says that a column is NOT NULL.
func (c *creation) declaresNotNull(column string) bool {
	inKey := func(key sql.Constraint) bool { return slices.Contains(sql.Texts(key.Columns), column) }
	marked := func(def sql.ColumnDef) bool { return def.NotNull && def.Name.Text == column }
	return slices.ContainsFunc(c.written(sql.PrimaryKey), inKey) || slices.ContainsFunc(c.n.Columns, marked)
}

// amendColumn adds what PARTITION OF says of a column to what the parent does.
func (c *creation) amendColumn(def sql.ColumnDef) error {
	column := c.next.Column(def.Name.Text)
	switch {
	case column == nil:
		return pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, def.Name.Text)
	case def.Identity != nil:
		return pgerr.New(pgerr.FeatureNotSupported, "identity columns are not supported on partitions")
	case def.Default != nil && column.Identity != "":
		return defaultUnderIdentity()
	}
	column.NotNullName = cmp.Or(def.NotNullName, column.NotNullName)
	return c.addDefault(def)
}

// inheritChecks adds to a new partition's own checks those of its parent.
func (c *creation) inheritChecks() error {
	parent := c.parentOf(c.next)
	return each(parent.Checks, func(check catalog.Check) error { return c.inheritCheck(checkLike(parent, check)) })
}

// inheritFrom gives a new or attached partition its parent's indexes and triggers.
func (a *alteration) inheritFrom(parent *catalog.Table) error {
	err := each(parent.Indexes, func(above catalog.Index) error {
		return a.inheritIndex(parent, above, func(spare catalog.Index) bool {
			return (above.Constraint == "" || spare.Constraint == above.Constraint) && a.reachesAllRows(spare.Name)
		})
	})
	return cmp.Or(err, each(parent.Triggers, a.inheritTrigger))
}

// reachesAllRows reports whether every partition below the table has its part of
// an index. One that was made with ONLY does not, until all have been attached.
func (a *alteration) reachesAllRows(index string) bool {
	return !slices.ContainsFunc(a.partitions, func(p *alteration) bool {
		part := p.next.IndexUnder(index)
		return part == nil || !p.reachesAllRows(part.Name)
	})
}

func mixedPersistence(verb string, parent *catalog.Table) error {
	kinds := map[bool]string{true: "temporary", false: "permanent"}
	return pgerr.New(pgerr.WrongObjectType, `cannot %s a %s relation as partition of %s relation "%s"`,
		verb, kinds[!parent.Temporary], kinds[parent.Temporary], parent.Name)
}

func (a *alteration) setBound(parent *catalog.Table, bound sql.Bound) (err error) {
	a.next.PartitionOf, err = partition.New(a.Schema(parent.Temporary), parent, a.next.Name, bound, a.Env())
	return err
}

// definePartitionKey carries out PARTITION BY, if that was said.
func (c *creation) definePartitionKey() error {
	t, by := c.next, c.n.PartitionBy
	switch {
	case by == nil:
		return nil
	case t.Unlogged && !t.Temporary:
		return pgerr.New(pgerr.FeatureNotSupported, "partitioned tables cannot be unlogged")
	case len(by.Columns) > maxKeyColumns:
		return pgerr.New(pgerr.TooManyColumns, "cannot partition using more than %d columns", maxKeyColumns)
	case len(by.Columns) > 1 && by.Strategy == sql.ByList:
		return pgerr.New(pgerr.InvalidObjectDefinition, `cannot use "list" partition strategy with more than one column`)
	}
	t.PartitionKey = &catalog.PartitionKey{Strategy: by.Strategy}
	err := each(by.Columns, func(name sql.Name) error {
		if sql.IsSystemColumn(name.Text) {
			return sql.At(name.Pos, pgerr.New(pgerr.InvalidObjectDefinition, `cannot use system column "%s" in partition key`, name.Text))
		}
		column, err := orderedColumns(t, []sql.Name{name}, name.Pos, `column "%s" named in partition key does not exist`)
		t.PartitionKey.Columns = append(t.PartitionKey.Columns, column...)
		return err
	})
	return cmp.Or(err, each(t.Indexes, func(ix catalog.Index) error { return checkCoversPartitionKey(t, ix) }))
}

// checkCoversPartitionKey refuses a unique index that could not be enforced. Each
// partition has its own, so equal keys must meet in one partition.
func checkCoversPartitionKey(t *catalog.Table, ix catalog.Index) error {
	if t.PartitionKey == nil || !ix.Unique {
		return nil
	}
	for _, i := range t.PartitionKey.Columns {
		if !slices.Contains(ix.Columns, i) {
			kind := map[bool]string{true: "PRIMARY KEY", false: "UNIQUE"}[ix.Constraint == sql.PrimaryKey]
			return pgerr.New(pgerr.FeatureNotSupported, "unique constraint on partitioned table must include all partitioning columns").
				WithDetail(`%s constraint on table "%s" lacks column "%s" which is part of the partition key.`, kind, t.Name, t.Columns[i].Name)
		}
	}
	return nil
}

// verifyDefault fails if the default partition has a row that now belongs to the table.
func (a *alteration) verifyDefault() error {
	bound := a.next.PartitionOf
	fallback := a.Schema(a.next.Temporary).DefaultPartition(bound.Parent)
	if fallback == nil || bound.IsDefault() {
		return nil
	}
	fallback, err := a.LockPartition(fallback, xact.Exclusive)
	if err != nil {
		return err
	}
	return a.verifyBound(fallback, `updated partition constraint for default partition "%s" would be violated by some row`)
}

// verifyBound scans t and its partitions for a row that does not belong in t. The
// complaint has one place, for the name of the table that has it.
func (st *statement) verifyBound(t *catalog.Table, complaint string) error {
	family, err := st.Family(t, xact.Exclusive)
	if err := cmp.Or(err, st.catchUp()); err != nil {
		return err
	}
	constraint := partition.NewConstraint(st.Schema(t.Temporary), t)
	return each(family, func(member *catalog.Table) error {
		_, found, err := st.FindStray(member, t, constraint)
		if found {
			return pgerr.New(pgerr.CheckViolation, complaint, member.Name).WithTable(member.Name)
		}
		return err
	})
}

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
