package ddl

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
)

// Since PostgreSQL 18, NOT NULL is a constraint with a name, as a check is.

// nameNotNulls chooses a name for each NOT NULL of t that has none.
func (st *statement) nameNotNulls(t *catalog.Table) {
	for i, c := range t.Columns {
		if c.NotNull && c.NotNullName == "" {
			t.Columns[i].NotNullName = st.chooseConstraintName(t, c.Name, "not_null")
		}
	}
}

// notNullNamed returns the column whose NOT NULL has this name, or nil.
func notNullNamed(t *catalog.Table, name string) *catalog.Column {
	if i := slices.IndexFunc(t.Columns, func(c catalog.Column) bool { return c.NotNullName == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// setNotNull makes a column NOT NULL. In a partition that gets this from its
// parent, inherited is the name of the parent's constraint.
func (a *alteration) setNotNull(column, inherited string) error {
	c, err := a.column(column)
	switch {
	case err != nil:
		return err
	case c.NotNull:
		c.OwnNotNull = true
		return nil
	case a.skipsPartitions():
		return notOnly()
	case inherited != "" && hasConstraint(a.next, inherited):
		return constraintExists(a.next, inherited)
	}
	c.NotNull, c.NotNullName, c.OwnNotNull = true, inherited, false
	a.st.nameNotNulls(a.next)
	return a.handDown(func(p *alteration) error { return p.setNotNull(column, c.NotNullName) })
}

// requireNotNull makes the column of a new primary key NOT NULL.
func (a *alteration) requireNotNull(column string) error {
	c, err := a.column(column)
	if err != nil || c.NotNull {
		return err
	}
	// Under ONLY it is enough that each partition is so already.
	only := a.only
	for _, p := range a.partitions {
		if only && !p.next.Columns[p.next.ColumnNumber(column)].NotNull {
			return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" of table "%s" is not marked NOT NULL`, column, p.next.Name)
		}
	}
	a.only = false
	defer func() { a.only = only }()
	return a.setNotNull(column, "")
}

// dropNotNull is ALTER COLUMN … DROP NOT NULL.
func (a *alteration) dropNotNull(column string) error {
	c, err := a.column(column)
	switch {
	case err != nil || !c.NotNull:
		return err
	case c.Identity != "":
		return exec.ColumnError(pgerr.SyntaxError, a.next, column, "is an identity column")
	case a.inheritsNotNull(column):
		return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" is marked NOT NULL in parent table`, column)
	}
	return a.makeNullable(c)
}

func (a *alteration) inheritsNotNull(column string) bool {
	parent := a.st.parentOf(a.next)
	return parent != nil && parent.Columns[parent.ColumnNumber(column)].NotNull
}

// makeNullable drops a column's NOT NULL, and that of each partition which has it
// only from this table.
func (a *alteration) makeNullable(c *catalog.Column) error {
	if key := a.next.PrimaryKey(); key != nil && slices.Contains(key.Columns, a.next.ColumnNumber(c.Name)) {
		return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" is in a primary key`, c.Name)
	}
	if c.Identity != "" {
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, a.next, c.Name, "is an identity column")
	}
	c.NotNull, c.NotNullName = false, ""
	return a.handDown(func(p *alteration) error {
		if below := &p.next.Columns[p.next.ColumnNumber(c.Name)]; !below.OwnNotNull {
			return p.makeNullable(below)
		}
		return nil
	})
}
