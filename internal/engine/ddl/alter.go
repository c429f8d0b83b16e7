package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// alteration is one table whose definition is being made or changed. The actions
// change the definition alone; then finish does what they add up to, once.
//
// A partition has all the checks, NOT NULLs, identities, indexes and triggers of its
// parent. To keep it so, each action ends by handing itself down.
type alteration struct {
	*statement
	old, next  *catalog.Table        // a new table has no old
	newChecks  []catalog.Check       // that the rows already there must pass
	newKeys    []*catalog.ForeignKey // likewise
	partitions []*alteration
	only       bool // the partitions are to be left as they are
}

// alter locks all the partitions below t, lets act change the definitions, and
// then brings the storage into line.
func (st *statement) alter(t *catalog.Table, act func(*alteration) error) error {
	a, err := st.beginAlteration(t)
	if err != nil {
		return err
	}
	return inTurn(st.catchUp, func() error { return act(a) }, a.checkSequencesLast, a.finish, a.verifyNewBound)
}

func (st *statement) beginAlteration(t *catalog.Table) (*alteration, error) {
	a := &alteration{statement: st, old: t, next: t.Clone()}
	a.nameNotNulls() // of a table from before format 3
	partitions, err := st.Partitions(t, xact.Exclusive)
	a.partitions = make([]*alteration, len(partitions))
	for i := 0; i < len(partitions) && err == nil; i++ {
		a.partitions[i], err = st.beginAlteration(partitions[i])
	}
	return a, err
}

// handDown follows a change to the table, and has each partition make it too,
// unless the statement said ONLY. The change goes into the catalog first, so that
// the partitions see it, and see which names it has taken.
func (a *alteration) handDown(change func(partition *alteration) error) error {
	a.put(a.next.Clone())
	if a.only {
		return nil
	}
	return each(a.partitions, func(p *alteration) error { return cmp.Or(a.Context.Err(), change(p)) })
}

// toAlter locks the relation that ALTER names. If there is none, that is an error
// unless allowed for.
func (st *statement) toAlter(name sql.Name, ifExists bool) (exec.Relation, error) {
	if !ifExists {
		return st.Relation(name.Unplaced(), xact.Exclusive)
	}
	r, err := st.Find(name, xact.Exclusive)
	if !r.Exists() && err == nil {
		st.Notice(pgerr.SuccessfulCompletion, `relation "%s" does not exist, skipping`, name.Text)
	}
	return r, err
}

func (st *statement) alterRelation(n *sql.Alter) error {
	r, err := st.toAlter(n.Name, n.IfExists)
	switch {
	case !r.Exists():
		return err
	case n.Kind != sql.Table && n.Kind != r.Kind():
		return exec.WrongKind(r, n.Kind)
	}
	var steps []step
	for _, action := range n.Actions {
		switch s := stepOf(action); {
		case s.take == nil:
		case r.Kind() == sql.Table, r.Kind() == sql.MatView && s.pass == changingStorage:
			steps = append(steps, s)
		default:
			return exec.NotFor(r, "ALTER action "+s.name+` cannot be performed on relation "%s"`)
		}
	}
	if steps == nil {
		return nil
	}
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(a.pass, b.pass) })
	return unplaced(st.alter(r.Table, func(a *alteration) error {
		a.only = n.Name.Only
		return each(steps, func(s step) error { return s.take(a) })
	}))
}

// step is one action of ALTER.
type step struct {
	pass int
	name string // as errors spell it
	take func(*alteration) error
}

// The steps of one statement are taken in these passes, as in PostgreSQL.
const (
	dropping = iota
	settingNotNull
	addingKeys
	settingDefaults
	addingConstraints
	switching
	changingStorage // the only one for a materialized view
)

func stepOf(action sql.Action) step {
	switch n := action.(type) {
	case *sql.DropConstraint:
		return step{dropping, "DROP CONSTRAINT", func(a *alteration) error { return a.dropConstraint(n) }}
	case *sql.SetNotNull:
		if n.NotNull {
			return columnStep(settingNotNull, "SET NOT NULL", n.Column, func(a *alteration) error { return a.setNotNull(n.Column, "") })
		}
		return columnStep(dropping, "DROP NOT NULL", n.Column, func(a *alteration) error { return a.dropNotNull(n.Column) })
	case *sql.SetDefault:
		pass := settingDefaults
		if n.Default == nil {
			pass = dropping
		}
		return columnStep(pass, "SET DEFAULT", n.Column, func(a *alteration) error { return a.changeDefault(n) })
	case *sql.AddIdentity:
		return columnStep(settingDefaults, "ADD IDENTITY", n.Column, func(a *alteration) error { return a.makeIdentity(n) })
	case *sql.Constraint:
		pass := addingConstraints
		if n.Kind == sql.PrimaryKey || n.Kind == sql.Unique {
			pass = addingKeys
		}
		return step{pass, "ADD CONSTRAINT", func(a *alteration) error { return a.addConstraint(*n) }}
	case *sql.ValidateConstraint:
		return step{switching, "VALIDATE CONSTRAINT", func(a *alteration) error { return a.validateConstraint(n.Name) }}
	case *sql.EnableTrigger:
		return step{switching, "ENABLE or DISABLE TRIGGER", func(a *alteration) error { return a.enableTriggers(n) }}
	case *sql.SetStatistics:
		return columnStep(changingStorage, "SET STATISTICS", n.Column, func(*alteration) error { return nil })
	case *sql.MarkIndex:
		return step{changingStorage, "CLUSTER ON or REPLICA IDENTITY", func(a *alteration) error { return a.markIndex(n.Index) }}
	case *sql.SetParameters:
		return step{changingStorage, "SET", func(a *alteration) error { return a.setParameters(n) }}
	case *sql.SetAccessMethod:
		return step{changingStorage, "SET ACCESS METHOD", func(a *alteration) error { return a.setAM(a.next, n.Method) }}
	}
	return step{} // OWNER TO. A dump has one for each relation, and here there are no roles
}

// columnStep is a step for a column, which must exist.
func columnStep(pass int, name, column string, take func(*alteration) error) step {
	return step{pass, "ALTER COLUMN ... " + name, func(a *alteration) error {
		if a.next.Column(column) == nil {
			return noColumn(a.next, column)
		}
		return take(a)
	}}
}

func noColumn(t *catalog.Table, name string) error {
	return exec.ColumnError(pgerr.UndefinedColumn, t, name, "does not exist")
}

// markIndex only looks for the index, since there is no CLUSTER or UPDATE to heed a mark.
func (a *alteration) markIndex(index string) error {
	if index != "" && a.next.Index(index) == nil {
		return pgerr.New(pgerr.UndefinedObject, `index "%s" for table "%s" does not exist`, index, a.next.Name)
	}
	return nil
}

func (a *alteration) setParameters(n *sql.SetParameters) (err error) {
	switch {
	case !n.Reset:
		a.next.Fillfactor, err = fillfactorIn(n.Parameters, a.next.Fillfactor)
	case slices.ContainsFunc(n.Parameters, func(p sql.Option) bool { return p.Name == "fillfactor" }):
		a.next.Fillfactor = 0
	}
	return err
}

func (a *alteration) changeDefault(n *sql.SetDefault) error {
	c := a.next.Column(n.Column)
	if c.Identity != "" {
		return exec.ColumnError(pgerr.SyntaxError, a.next, c.Name, "is an identity column")
	}
	if err := a.setDefault(c, n.Default); err != nil {
		return err
	}
	return a.handDown(func(p *alteration) error { return p.changeDefault(n) })
}

// finish holds the table's rows to its new definition, and puts that in place.
func (a *alteration) finish() error {
	t, key := a.next, a.next.PrimaryKey()
	newKeyInStore := key != nil && !key.InStore && !a.indexable(t) // which can only be filled along with the table
	switch {
	case a.Context.Err() != nil:
		return a.Context.Err()
	case t.PartitionKey != nil:
		if err := a.install(t); err != nil {
			return err
		}
		return each(a.partitions, (*alteration).finish)
	case t.Storage.AM != a.old.Storage.AM || newKeyInStore:
		return inTurn(a.verifyRows, a.rewrite, a.verifyKeys)
	}
	return inTurn(func() error { return a.buildIndexes(t, a.rowsOf(t)) }, a.verifyRows, a.verifyKeys)
}
