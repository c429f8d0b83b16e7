package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/sql"
)

// A partition has all the checks, NOT NULLs, identities and indexes of its parent.
// This file keeps it so: each action on a table is handed down to its partitions.

// handDown follows a change to the table, and has each partition make it too,
// unless the statement said ONLY. The change goes into the catalog first, so that
// the partitions see it, and see which names it has taken.
func (a *alteration) handDown(change func(partition *alteration) error) error {
	a.st.put(a.next.Clone())
	if a.only {
		return nil
	}
	for _, p := range a.partitions {
		if err := cmp.Or(a.st.Context.Err(), change(p)); err != nil {
			return err
		}
	}
	return nil
}

// skipsPartitions reports whether ONLY leaves any partition out.
func (a *alteration) skipsPartitions() bool { return a.only && len(a.partitions) > 0 }

func notOnly() error {
	return pgerr.New(pgerr.InvalidTableDefinition, "constraint must be added to child tables too")
}

func (a *alteration) inheritedError(constraint string) error {
	return pgerr.New(pgerr.InvalidTableDefinition, `cannot drop inherited constraint "%s" of relation "%s"`, constraint, a.next.Name)
}

func checkNamed(t *catalog.Table, name string) *catalog.Check {
	if i := slices.IndexFunc(t.Checks, func(c catalog.Check) bool { return c.Name == name }); i >= 0 {
		return &t.Checks[i]
	}
	return nil
}

// checkAdded follows the addition of a check to the table.
func (a *alteration) checkAdded(c catalog.Check) error {
	if a.skipsPartitions() {
		return notOnly()
	}
	if !c.NotValid {
		a.newChecks = append(a.newChecks, c)
	}
	c.Table = cmp.Or(c.Table, a.next.Name)
	return a.handDown(func(p *alteration) error {
		if merged, err := a.st.inheritCheck(p.next, c); merged || err != nil {
			return err
		}
		return p.checkAdded(c)
	})
}

// inheritCheck gives t a check of its parent, unless it has the same one already.
func (st *statement) inheritCheck(t *catalog.Table, c catalog.Check) (merged bool, err error) {
	own := checkNamed(t, c.Name)
	if own == nil || !sql.SameExpr(own.Expr, c.Expr) {
		return false, putCheck(t, c)
	}
	if own.NotValid && !c.NotValid {
		return false, pgerr.New(pgerr.InvalidObjectDefinition, `constraint "%s" conflicts with NOT VALID constraint on relation "%s"`, c.Name, t.Name)
	}
	st.Notice(pgerr.SuccessfulCompletion, `merging constraint "%s" with inherited definition`, c.Name)
	return true, nil
}

func (a *alteration) dropCheck(name string) error {
	a.next.Checks = slices.DeleteFunc(a.next.Checks, func(c catalog.Check) bool { return c.Name == name })
	return a.handDown(func(p *alteration) error { return p.dropCheck(name) })
}

// indexAdded follows the addition of an index, which is the table's last. Each
// partition attaches one to it: one that it has to spare, or else a new one.
func (a *alteration) indexAdded() error {
	ix := a.next.Indexes[len(a.next.Indexes)-1]
	if err := checkCoversPartitionKey(a.next, ix); err != nil {
		return err
	}
	return a.handDown(func(p *alteration) error {
		wanted := indexUnder(p.next, a.next, ix)
		return p.inheritIndex(wanted, func(spare catalog.Index) bool { return wanted.Constraint == "" || spare.Constraint != "" })
	})
}

// indexUnder returns, without a name, the index that t needs for one of its parent's.
func indexUnder(t, parent *catalog.Table, above catalog.Index) catalog.Index {
	ix := indexLike(t, parent, above)
	ix.Parent = above.Name
	return ix
}

func sameKey(a, b catalog.Index) bool {
	return a.Unique == b.Unique && slices.Equal(a.Columns, b.Columns)
}

// inheritIndex adds the wanted index, unless the table has a spare one that will do.
func (a *alteration) inheritIndex(wanted catalog.Index, willDo func(spare catalog.Index) bool) error {
	for i, ix := range a.next.Indexes {
		if ix.Parent == "" && sameKey(ix, wanted) && willDo(ix) {
			a.next.Indexes[i].Parent = wanted.Parent
			return nil
		}
	}
	if err := a.st.addIndex(a.next, wanted); err != nil {
		return err
	}
	return a.indexAdded()
}

// reachesAllRows reports whether every partition below the table has its part of
// an index. One that was made with ONLY does not, until all have been attached.
func (a *alteration) reachesAllRows(index string) bool {
	return !slices.ContainsFunc(a.partitions, func(p *alteration) bool {
		part := p.next.IndexUnder(index)
		return part == nil || !p.reachesAllRows(part.Name)
	})
}

// dropIndex drops an index with those that are attached to it, even under ONLY.
func (a *alteration) dropIndex(ix catalog.Index) error {
	if err := a.dropKeysTo(ix); err != nil {
		return err
	}
	a.next.Indexes = slices.DeleteFunc(a.next.Indexes, func(other catalog.Index) bool { return other.Name == ix.Name })
	a.st.put(a.next.Clone())
	for _, p := range a.partitions {
		part := p.next.IndexUnder(ix.Name)
		if part == nil {
			continue
		}
		if part.Constraint != "" && ix.Constraint == "" {
			a.st.casualties = append(a.st.casualties, casualty{constraintOn(p.next, part.Name), "index " + sql.QuoteIdent(ix.Name)})
		}
		if err := p.dropIndex(*part); err != nil {
			return err
		}
	}
	return nil
}

// identityChanged follows a column's gain or loss of an identity. The partitions
// share it, and its sequence.
func (a *alteration) identityChanged(above catalog.Column) error {
	return a.handDown(func(p *alteration) error { return p.inheritIdentity(above) })
}

func (a *alteration) inheritIdentity(above catalog.Column) error {
	c := &a.next.Columns[a.next.ColumnNumber(above.Name)]
	if c.Identity == "" && c.Default != "" {
		return defaultUnderIdentity()
	}
	c.Identity, c.Default, c.Sequences = above.Identity, above.Default, above.Sequences
	return a.identityChanged(above)
}

// PostgreSQL keeps such a default, unused, for the day that the partition is detached.
func defaultUnderIdentity() error {
	return pgerr.Unsupported("a partition's own default for an identity column")
}
