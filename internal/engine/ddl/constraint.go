package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
)

// Constraints by their names, and the two kinds that a row meets by itself: checks
// and, as a constraint since PostgreSQL 18, NOT NULL.

func (a *alteration) addConstraint(c sql.Constraint) error {
	switch c.Kind {
	case sql.Check:
		return a.defineCheck(c)
	case sql.ForeignKey:
		return a.addForeignKey(c)
	}
	return a.addKey(c)
}

func constraintExists(t *catalog.Table, name string) error {
	return pgerr.New(pgerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, t.Name)
}

const noConstraint = `constraint "%s" of relation "%s" does not exist`

func (a *alteration) dropConstraint(n *sql.DropConstraint) error {
	t, parent, name := a.next, a.parentOf(a.next), n.Name
	notNull, key := t.NotNullNamed(name), t.Index(name)
	isKey := key != nil && key.Constraint != ""
	inherited := parent != nil && (parent.Check(name) != nil ||
		notNull != nil && parent.Column(notNull.Name).NotNull ||
		isKey && key.Parent != "" && parent.Index(key.Parent).Constraint != "")
	switch {
	case inherited:
		return pgerr.New(pgerr.InvalidTableDefinition, `cannot drop inherited constraint "%s" of relation "%s"`, name, t.Name)
	case notNull != nil:
		return a.makeNullable(notNull.Name)
	case t.Check(name) != nil:
		return a.dropCheck(name)
	case isKey && key.Parent != "":
		return requiredBy(exec.Relation{Table: t, Index: key}, "index "+sql.QuoteIdent(key.Parent))
	case isKey:
		a.named = []string{constraintOn(t, name)}
		return a.reportCasualties(n.Cascade, a.dropIndex(*key))
	case t.HasConstraint(name):
		t.Triggers = slices.DeleteFunc(t.Triggers, func(tg catalog.Trigger) bool { return tg.Key != nil && tg.Key.Name == name })
	case n.IfExists:
		a.Notice(pgerr.SuccessfulCompletion, noConstraint+", skipping", name, t.Name)
	default:
		return pgerr.New(pgerr.UndefinedObject, noConstraint, name, t.Name)
	}
	return nil
}

func (a *alteration) defineCheck(written sql.Constraint) error {
	t, c := a.next, catalog.Check{NotValid: written.NotValid}
	env := a.DefiningEnv(&c.Sequences)
	// The clone keeps t from remembering a description that may yet change.
	condition, err := query.Check(written.Check.Expr, t.Name, t.Clone().Desc(), env)
	if err != nil {
		return err
	}
	c.Name = cmp.Or(written.Name, a.chooseConstraintName(condition.OnlyColumn, "check"))
	c.Expr = sql.ReplaceStrings(written.Check.Text, written.Check.Pos, env.Fixed)
	return a.addCheck(c)
}

func (a *alteration) addCheck(c catalog.Check) error {
	t := a.next
	if err := a.checkAddable(c.Name); err != nil {
		return err
	}
	t.Checks = append(t.Checks, c)
	slices.SortFunc(t.Checks, func(a, b catalog.Check) int { return cmp.Compare(a.Name, b.Name) })
	if !c.NotValid {
		a.newChecks = append(a.newChecks, c)
	}
	c.Table = cmp.Or(c.Table, t.Name)
	return a.handDown(func(p *alteration) error { return p.inheritCheck(c) })
}

func (a *alteration) validateCheck(name string) error {
	c := a.next.Check(name)
	if !c.NotValid {
		return nil
	}
	if a.only && len(a.partitions) > 0 {
		return pgerr.New(pgerr.InvalidTableDefinition, "constraint must be validated on child tables too")
	}
	c.NotValid = false
	a.newChecks = append(a.newChecks, *c)
	return a.handDown(func(p *alteration) error { return p.validateCheck(name) })
}

// checkAddable refuses a constraint whose name is taken, or that ONLY keeps from a partition.
func (a *alteration) checkAddable(name string) error {
	switch {
	case a.next.HasConstraint(name):
		return constraintExists(a.next, name)
	case a.only && len(a.partitions) > 0:
		return pgerr.New(pgerr.InvalidTableDefinition, "constraint must be added to child tables too")
	}
	return nil
}

// inheritCheck gives the table a check of its parent, unless it has the same one already.
func (a *alteration) inheritCheck(c catalog.Check) error {
	switch own := a.next.Check(c.Name); {
	case own == nil || !sql.SameExpr(own.Expr, c.Expr):
		return a.addCheck(c)
	case own.NotValid && !c.NotValid:
		return pgerr.New(pgerr.InvalidObjectDefinition, `constraint "%s" conflicts with NOT VALID constraint on relation "%s"`, c.Name, a.next.Name)
	}
	a.Notice(pgerr.SuccessfulCompletion, `merging constraint "%s" with inherited definition`, c.Name)
	return nil
}

// checkLike returns one of model's checks for a new table, in which it is valid.
func checkLike(model *catalog.Table, c catalog.Check) catalog.Check {
	c.Table, c.NotValid = cmp.Or(c.Table, model.Name), false
	return c
}

func (a *alteration) dropCheck(name string) error {
	a.next.Checks = slices.DeleteFunc(a.next.Checks, func(c catalog.Check) bool { return c.Name == name })
	return a.handDown(func(p *alteration) error { return p.dropCheck(name) })
}

// nameNotNulls chooses a name for each NOT NULL that has none.
func (a *alteration) nameNotNulls() {
	for i, c := range a.next.Columns {
		if c.NotNull && c.NotNullName == "" {
			a.next.Columns[i].NotNullName = a.chooseConstraintName(c.Name, "not_null")
		}
	}
}

// setNotNull makes a column NOT NULL. In a partition that gets this from its
// parent, inherited is the name of the parent's constraint.
func (a *alteration) setNotNull(column, inherited string) error {
	c := a.next.Column(column)
	if c.NotNull {
		c.OwnNotNull = true
		return nil
	}
	if err := a.checkAddable(inherited); err != nil {
		return err
	}
	c.NotNull, c.NotNullName, c.OwnNotNull = true, inherited, false
	a.nameNotNulls()
	return a.handDown(func(p *alteration) error { return p.setNotNull(column, c.NotNullName) })
}

// requireNotNull makes the column of a new primary key NOT NULL.
func (a *alteration) requireNotNull(name sql.Name) error {
	column := name.Text
	switch c := a.next.Column(column); {
	case c == nil:
		return noColumn(a.next, column)
	case c.NotNull:
		return nil
	}
	// Under ONLY it is enough that each partition is so already.
	for _, p := range a.partitions {
		if a.only && !p.next.Column(column).NotNull {
			return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" of table "%s" is not marked NOT NULL`, column, p.next.Name)
		}
	}
	withPartitions := *a
	withPartitions.only = false
	return withPartitions.setNotNull(column, "")
}

// dropNotNull is ALTER COLUMN … DROP NOT NULL.
func (a *alteration) dropNotNull(column string) error {
	switch c, parent := a.next.Column(column), a.parentOf(a.next); {
	case !c.NotNull:
		return nil
	case c.Identity != "":
		return exec.ColumnError(pgerr.SyntaxError, a.next, column, "is an identity column")
	case parent != nil && parent.Column(column).NotNull:
		return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" is marked NOT NULL in parent table`, column)
	}
	return a.makeNullable(column)
}

// makeNullable drops a column's NOT NULL, and that of each partition which has it
// only from this table.
func (a *alteration) makeNullable(column string) error {
	c, key := a.next.Column(column), a.next.PrimaryKey()
	switch {
	case key != nil && slices.Contains(key.Columns, a.next.ColumnNumber(column)):
		return pgerr.New(pgerr.InvalidTableDefinition, `column "%s" is in a primary key`, column)
	case c.Identity != "":
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, a.next, column, "is an identity column")
	}
	c.NotNull, c.NotNullName = false, ""
	return a.handDown(func(p *alteration) error {
		if p.next.Column(column).OwnNotNull {
			return nil
		}
		return p.makeNullable(column)
	})
}

// verifyRows scans the table if there is a new NOT NULL or CHECK to break.
func (a *alteration) verifyRows() error {
	t := a.next
	var notNull []int
	for i, c := range t.Columns {
		if c.NotNull && !a.old.Columns[i].NotNull {
			notNull = append(notNull, i)
		}
	}
	checks, err := a.BindChecks(t, a.newChecks)
	if err != nil || len(notNull)+len(checks) == 0 {
		return err
	}
	for row, err := range a.rowsOf(a.old) {
		if err := cmp.Or(err, a.Context.Err()); err != nil {
			return err
		}
		if i := slices.IndexFunc(notNull, row.IsNull); i >= 0 {
			column := t.Columns[notNull[i]].Name
			return exec.ColumnError(pgerr.NotNullViolation, t, column, "contains null values").WithColumn(t.Name, column)
		}
		for i, check := range checks {
			switch holds, err := check.Holds(row); {
			case err != nil:
				return err
			case !holds:
				name := a.newChecks[i].Name
				return pgerr.New(pgerr.CheckViolation, `check constraint "%s" of relation "%s" is violated by some row`, name, t.Name).
					WithConstraint(t.Name, name)
			}
		}
	}
	return nil
}
