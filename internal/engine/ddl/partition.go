package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/partition"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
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
	if def.Default == nil {
		return nil
	}
	return c.setDefault(column, def.Default)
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
	evaluate := func(e *sql.StoredExpr, c slot.Column) (slot.Datum, error) {
		return query.BoundValue(e.Expr, c, a.Env())
	}
	a.next.PartitionOf, err = partition.New(a.Schema(parent.Temporary), parent, a.next.Name, bound, evaluate)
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
		if isSystemColumn(name.Text) {
			return exec.At(name.Pos, pgerr.New(pgerr.InvalidObjectDefinition, `cannot use system column "%s" in partition key`, name.Text))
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
