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

const maxKeyColumns = 32

// parentOf returns the table that t is a partition of, or nil.
func (st *statement) parentOf(t *catalog.Table) *catalog.Table {
	if t.PartitionOf == nil {
		return nil
	}
	return st.Schema(t.Temporary).Table(t.PartitionOf.Parent)
}

// lockParent locks the parent of the named table, if it has one. It comes before
// the table's own lock, as it does for an insert, lest the two deadlock.
func (st *statement) lockParent(name sql.Name) error {
	t := st.Peek(name)
	if t == nil || t.PartitionOf == nil {
		return nil
	}
	return st.Lock(t.PartitionOf.Parent, t.Temporary, xact.Exclusive)
}

// createPartitioned creates a table that is partitioned, a partition, or both.
func (st *statement) createPartitioned(t *catalog.Table, n *sql.CreateTable) error {
	own := *n
	if n.PartitionBy != nil && n.Using == "" {
		t.Storage.AM = ""
	}
	if n.PartitionOf != nil {
		if err := st.inherit(t, n); err != nil {
			return err
		}
		own.Columns = nil
	}
	if err := st.defineTable(t, &own); err != nil {
		return err
	}
	if err := st.inheritChecks(t); err != nil {
		return err
	}
	if n.PartitionBy != nil {
		if err := definePartitionKey(t, n.PartitionBy); err != nil {
			return err
		}
	}
	if err := st.install(t); err != nil {
		return err
	}
	return st.verifyDefault(t)
}

// inherit gives a new partition its bound, and its parent's columns and indexes.
func (st *statement) inherit(t *catalog.Table, n *sql.CreateTable) error {
	parent, err := st.Table(n.PartitionOf.Parent.Unplaced(), xact.Exclusive)
	switch {
	case err != nil:
		return err
	case parent.Kind() != sql.Table:
		return pgerr.New(pgerr.WrongObjectType, `inherited relation "%s" is not a table or foreign table`, parent.Name)
	case parent.Temporary != t.Temporary:
		return mixedPersistence("create", parent)
	case parent.PartitionKey == nil:
		return pgerr.New(pgerr.InvalidObjectDefinition, `"%s" is not partitioned`, parent.Name)
	}
	if n.Using == "" {
		t.Storage.AM = cmp.Or(parent.Storage.AM, t.Storage.AM)
	}
	if err := inheritTriggers(t, parent); err != nil {
		return err
	}
	t.Columns = slices.Clone(parent.Columns)
	for i, c := range t.Columns {
		t.Columns[i].OwnNotNull = false
		if declaresNotNull(n, c.Name) {
			t.Columns[i].NotNull, t.Columns[i].NotNullName, t.Columns[i].OwnNotNull = true, "", true
		}
	}
	for _, def := range n.Columns {
		if err := st.amendColumn(t, def); err != nil {
			return err
		}
	}
	if err := st.setBound(t, parent, n.PartitionOf.Bound); err != nil {
		return err
	}
	for _, above := range parent.Indexes {
		if err := st.addIndex(t, indexUnder(t, parent, above)); err != nil {
			return err
		}
	}
	return nil
}

// declaresNotNull reports whether a new partition itself says that a column is NOT NULL.
func declaresNotNull(n *sql.CreateTable, column string) bool {
	inKey := func(c sql.Constraint) bool {
		return c.Kind == sql.PrimaryKey && slices.Contains(sql.Texts(c.Columns), column)
	}
	marked := func(def sql.ColumnDef) bool { return def.NotNull && def.Name.Text == column }
	return slices.ContainsFunc(n.Constraints, inKey) || slices.ContainsFunc(n.Columns, marked)
}

// inheritChecks adds to a new table's own checks those of its parent, if it has one.
func (st *statement) inheritChecks(t *catalog.Table) error {
	parent := st.parentOf(t)
	for i := 0; parent != nil && i < len(parent.Checks); i++ {
		if _, err := st.inheritCheck(t, checkLike(parent, parent.Checks[i])); err != nil {
			return err
		}
	}
	return nil
}

func mixedPersistence(verb string, parent *catalog.Table) error {
	kinds := map[bool]string{true: "temporary", false: "permanent"}
	return pgerr.New(pgerr.WrongObjectType, `cannot %s a %s relation as partition of %s relation "%s"`,
		verb, kinds[!parent.Temporary], kinds[parent.Temporary], parent.Name)
}

// amendColumn adds what PARTITION OF says of a column to what the parent does.
func (st *statement) amendColumn(t *catalog.Table, def sql.ColumnDef) error {
	i := t.ColumnNumber(def.Name.Text)
	switch {
	case i < 0:
		return pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, def.Name.Text)
	case def.Identity != nil:
		return pgerr.New(pgerr.FeatureNotSupported, "identity columns are not supported on partitions")
	}
	c := &t.Columns[i]
	c.NotNullName = cmp.Or(def.NotNullName, c.NotNullName)
	switch {
	case def.Default == nil:
		return nil
	case c.Identity != "":
		return defaultUnderIdentity()
	}
	return st.setDefault(c, def.Default)
}

func (st *statement) setBound(t, parent *catalog.Table, bound sql.Bound) (err error) {
	t.PartitionOf, err = partition.New(st.Schema(t.Temporary), parent, t.Name, bound, func(e *sql.StoredExpr, c slot.Column) (slot.Datum, error) {
		return query.BoundValue(e.Expr, c, st.Env())
	})
	return err
}

func definePartitionKey(t *catalog.Table, by *sql.PartitionBy) error {
	switch {
	case t.Unlogged && !t.Temporary:
		return pgerr.New(pgerr.FeatureNotSupported, "partitioned tables cannot be unlogged")
	case len(by.Columns) > maxKeyColumns:
		return pgerr.New(pgerr.TooManyColumns, "cannot partition using more than %d columns", maxKeyColumns)
	case len(by.Columns) > 1 && by.Strategy == sql.ByList:
		return pgerr.New(pgerr.InvalidObjectDefinition, `cannot use "list" partition strategy with more than one column`)
	}
	t.PartitionKey = &catalog.PartitionKey{Strategy: by.Strategy}
	for _, name := range by.Columns {
		if slices.Contains(systemColumns, name.Text) {
			return exec.At(name.Pos, pgerr.New(pgerr.InvalidObjectDefinition, `cannot use system column "%s" in partition key`, name.Text))
		}
		i, err := indexColumn(t, name.Text)
		if err != nil {
			return err
		}
		if i < 0 {
			return exec.At(name.Pos, pgerr.New(pgerr.UndefinedColumn, `column "%s" named in partition key does not exist`, name.Text))
		}
		t.PartitionKey.Columns = append(t.PartitionKey.Columns, i)
	}
	return nil
}

// putPartitioned is install for a partitioned table, which has no storage.
func (st *statement) putPartitioned(t *catalog.Table) error {
	if t.Fillfactor != 0 {
		return pgerr.New(pgerr.WrongObjectType, "cannot specify storage parameters for a partitioned table").
			WithHint("Specify storage parameters for its leaf partitions instead.")
	}
	for _, ix := range t.Indexes {
		if err := checkCoversPartitionKey(t, ix); err != nil {
			return err
		}
	}
	st.put(t)
	return nil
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

// verifyDefault fails if the default partition has a row that now belongs to t.
func (st *statement) verifyDefault(t *catalog.Table) error {
	if t.PartitionOf == nil || t.PartitionOf.IsDefault() {
		return nil
	}
	fallback := st.Schema(t.Temporary).DefaultPartition(t.PartitionOf.Parent)
	if fallback == nil {
		return nil
	}
	return st.verifyBound(fallback, `updated partition constraint for default partition "%s" would be violated by some row`)
}

// verifyBound scans t and its partitions for a row that does not belong in t. The
// complaint has one place, for the name of the table that has it.
func (st *statement) verifyBound(t *catalog.Table, complaint string) error {
	t, err := st.LockPartition(t, xact.Exclusive)
	if err != nil {
		return err
	}
	family, err := st.Family(t, xact.Exclusive)
	if err != nil {
		return err
	}
	// The scans must see the rows of those whom the locks waited for.
	if err := st.Start(true); err != nil {
		return err
	}
	constraint := partition.NewConstraint(st.Schema(t.Temporary), t)
	for _, member := range family {
		_, found, err := st.FindStray(member, t, constraint)
		if err != nil {
			return err
		}
		if found {
			return pgerr.New(pgerr.CheckViolation, complaint, member.Name).WithTable(member.Name)
		}
	}
	return nil
}
