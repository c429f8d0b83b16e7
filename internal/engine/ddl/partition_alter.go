package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// A partition has all the checks, NOT NULLs, identities and indexes of its parent.
// This file keeps it so while either is altered.

// finishPartitioned is finish for a partitioned table: whatever has changed in its
// definition changes in those of its partitions.
func (a *alteration) finishPartitioned() error {
	if err := a.st.putPartitioned(a.next); err != nil {
		return err
	}
	partitions, err := a.st.Partitions(a.next, xact.Exclusive)
	if err != nil {
		return err
	}
	for _, t := range partitions {
		below := &alteration{st: a.st, old: t, next: t.Clone()}
		if err := cmp.Or(a.st.Context.Err(), a.passColumns(below.next), a.passChecks(below), a.passIndexes(below.next)); err != nil {
			return err
		}
		if err := below.finish(); err != nil {
			return err
		}
	}
	return nil
}

func notOnly() error {
	return pgerr.New(pgerr.InvalidTableDefinition, "constraint must be added to child tables too")
}

func (a *alteration) passColumns(t *catalog.Table) error {
	for i, now := range a.next.Columns {
		was, c := a.old.Columns[i], &t.Columns[t.ColumnNumber(now.Name)]
		switch newIdentity := now.Identity != "" && now.Identity != c.Identity; {
		case a.only && newIdentity:
			return pgerr.New(pgerr.InvalidTableDefinition, "cannot add identity to a column of only the partitioned table")
		case a.only && now.NotNull && !c.NotNull:
			return notOnly()
		case a.only:
			continue
		case newIdentity || now.Default != was.Default:
			c.Default, c.Sequences, c.Identity = now.Default, now.Sequences, now.Identity
		}
		if now.NotNull != was.NotNull {
			key := t.PrimaryKey()
			c.NotNull = now.NotNull || key != nil && key.Parent == "" && slices.Contains(key.Columns, t.ColumnNumber(c.Name))
		}
	}
	return nil
}

func checkNamed(t *catalog.Table, name string) *catalog.Check {
	if i := slices.IndexFunc(t.Checks, func(c catalog.Check) bool { return c.Name == name }); i >= 0 {
		return &t.Checks[i]
	}
	return nil
}

func (a *alteration) passChecks(below *alteration) error {
	t := below.next
	for _, c := range a.old.Checks {
		if !a.only && !slices.Contains(a.next.Checks, c) {
			t.Checks = slices.DeleteFunc(t.Checks, func(own catalog.Check) bool { return own.Name == c.Name })
		}
	}
	for _, c := range a.next.Checks {
		if slices.Contains(a.old.Checks, c) {
			continue
		}
		if a.only {
			return notOnly()
		}
		if own := checkNamed(t, c.Name); own != nil && sql.SameExpr(own.Expr, c.Expr) {
			a.st.Notice(pgerr.SuccessfulCompletion, `merging constraint "%s" with inherited definition`, c.Name)
			continue
		}
		verified := slices.Contains(a.newChecks, c)
		c.Table = cmp.Or(c.Table, a.next.Name)
		if err := putCheck(t, c); err != nil {
			return err
		}
		if verified {
			below.newChecks = append(below.newChecks, c)
		}
	}
	return nil
}

func (a *alteration) passIndexes(t *catalog.Table) error {
	unchanged := func(name string) bool {
		was, now := a.old.Index(name), a.next.Index(name)
		return was != nil && now != nil && alike(*was, *now)
	}
	t.Indexes = slices.DeleteFunc(t.Indexes, func(ix catalog.Index) bool { return ix.Parent != "" && !unchanged(ix.Parent) })
	if a.only {
		return nil
	}
	added := slices.DeleteFunc(slices.Clone(a.next.Indexes), func(ix catalog.Index) bool { return unchanged(ix.Name) })
	return a.st.inheritIndexes(t, a.next, added)
}

// alike reports whether an index can stand for one that is wanted.
func alike(ix, wanted catalog.Index) bool {
	return ix.Unique == wanted.Unique && slices.Equal(ix.Columns, wanted.Columns) && (wanted.Constraint == "" || ix.Constraint == wanted.Constraint)
}

// inheritIndexes attaches an index of t to each of these of its parent: one that t
// has to spare, or else a new one.
func (st *statement) inheritIndexes(t, parent *catalog.Table, indexes []catalog.Index) error {
	for _, above := range indexes {
		wanted := indexLike(t, parent, above)
		wanted.Parent = above.Name
		if i := slices.IndexFunc(t.Indexes, func(ix catalog.Index) bool { return ix.Parent == "" && alike(ix, wanted) }); i >= 0 {
			t.Indexes[i].Parent = above.Name
		} else if err := st.addIndex(t, wanted); err != nil {
			return err
		}
	}
	return nil
}

// checkInherited keeps a partition from losing what it has from its parent.
func (a *alteration) checkInherited() error {
	t, parent := a.next, a.st.parentOf(a.next)
	if parent == nil {
		return nil
	}
	inherited := func(name string) error {
		return pgerr.New(pgerr.InvalidTableDefinition, `cannot drop inherited constraint "%s" of relation "%s"`, name, t.Name)
	}
	for _, above := range parent.Columns {
		if t.Columns[t.ColumnNumber(above.Name)].Identity != above.Identity {
			return pgerr.New(pgerr.InvalidTableDefinition, "cannot add identity to a column of a partition")
		}
	}
	for _, above := range parent.Checks {
		if c := checkNamed(t, above.Name); c == nil || c.Expr != above.Expr && !sql.SameExpr(c.Expr, above.Expr) {
			return inherited(above.Name)
		}
	}
	for _, ix := range a.old.Indexes {
		if parent.Index(ix.Parent) != nil && t.IndexUnder(ix.Parent) == nil {
			return inherited(ix.Name)
		}
	}
	return nil
}

func (a *alteration) inheritsNotNull(column string) bool {
	parent := a.st.parentOf(a.next)
	return parent != nil && parent.Columns[parent.ColumnNumber(column)].NotNull
}
