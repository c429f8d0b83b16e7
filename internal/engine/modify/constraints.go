package modify

import (
	"cmp"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/partition"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/slot"
)

// constraints are what each row must meet before it is handed over.
type constraints struct {
	table   *catalog.Table
	notNull []int
	direct  bool                  // a shortcut of tamsim.handoff = batch: NOT NULL reads only the bitmap
	checks  []*query.Condition    // one for each of the table's
	bound   *partition.Constraint // of a partition that the statement names, or nil
	shownAs *catalog.Table        // the partitioned table that it names instead, or nil
}

func (p *Path) newConstraints(t *catalog.Table, checks []*query.Condition) constraints {
	c := constraints{table: t, checks: checks, direct: p.byBatch()}
	for i, column := range t.Columns {
		if column.NotNull {
			c.notNull = append(c.notNull, i)
		}
	}
	return c
}

// none reports whether any row will do.
func (c *constraints) none() bool { return len(c.notNull) == 0 && len(c.checks) == 0 && c.bound == nil }

// check is ExecConstraints.
func (c *constraints) check(row *slot.Slot) error {
	if n := len(c.notNull); n > 0 && !c.direct {
		// slot_attisnull deforms the row up to its column.
		if _, err := row.ValueUpTo(c.notNull[n-1], slot.External); err != nil {
			return err
		}
	}
	for _, i := range c.notNull {
		if row.IsNull(i) {
			name := c.table.Columns[i].Name
			e := pgerr.New(pgerr.NotNullViolation, `null value in column "%s" of relation "%s" violates not-null constraint`, name, c.table.Name)
			return c.withRow(e.WithColumn(c.table.Name, name), row)
		}
	}
	for i, check := range c.checks {
		holds, err := check.Holds(row)
		if err != nil {
			return err
		}
		if !holds {
			name := c.table.Checks[i].Name
			e := pgerr.New(pgerr.CheckViolation, `new row for relation "%s" violates check constraint "%s"`, c.table.Name, name)
			return c.withRow(e.WithConstraint(c.table.Name, name), row)
		}
	}
	if c.bound == nil {
		return nil
	}
	holds, err := c.bound.Holds(row)
	if holds || err != nil {
		return err
	}
	e := pgerr.New(pgerr.CheckViolation, `new row for relation "%s" violates partition constraint`, c.table.Name)
	return c.withRow(e.WithTable(c.table.Name), row)
}

// withRow shows the failing row in e's detail, with long values cut short.
func (c *constraints) withRow(e *pgerr.Error, row *slot.Slot) error {
	values, err := row.Values()
	if err != nil {
		return err
	}
	var texts []string
	for _, column := range cmp.Or(c.shownAs, c.table).Columns {
		texts = append(texts, partition.Show(column.Type, values[c.table.ColumnNumber(column.Name)]))
	}
	return e.WithDetail("Failing row contains (%s).", strings.Join(texts, ", "))
}
