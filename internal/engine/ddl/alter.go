package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// alteration is one table under ALTER TABLE. The actions change its definition
// alone; then finish does what they add up to, once.
type alteration struct {
	st         *statement
	old, next  *catalog.Table
	newChecks  []catalog.Check       // that the rows already there must pass
	newKeys    []*catalog.ForeignKey // likewise
	partitions []*alteration
	only       bool // the partitions are to be left as they are
}

// alter locks all the partitions below t, lets act change the definitions, and
// then brings the storage into line.
func (st *statement) alter(t *catalog.Table, only bool, act func(*alteration) error) error {
	a, err := st.beginAlteration(t)
	if err != nil {
		return err
	}
	a.only = only
	if err := act(a); err != nil {
		return err
	}
	if err := checkSequencesLast(a.next); err != nil {
		return err
	}
	if err := a.finish(); err != nil {
		return err
	}
	return a.verifyKeys()
}

func (st *statement) beginAlteration(t *catalog.Table) (*alteration, error) {
	a := &alteration{st: st, old: t, next: t.Clone()}
	st.nameNotNulls(a.next) // of a table from before format 3
	partitions, err := st.Partitions(t, xact.Exclusive)
	a.partitions = make([]*alteration, len(partitions))
	for i := 0; i < len(partitions) && err == nil; i++ {
		a.partitions[i], err = st.beginAlteration(partitions[i])
	}
	return a, err
}

func (st *statement) planAlter(n *sql.Alter) (exec.Plan, error) {
	tag := "ALTER " + strings.ToUpper(string(n.Kind))
	r, err := st.toAlter(n.Name, n.IfExists)
	if !r.Exists() {
		return exec.Done(tag), err
	}
	if n.Kind != sql.Table && n.Kind != r.Kind() {
		return exec.Plan{}, exec.WrongKind(r, n.Kind)
	}
	actions := slices.DeleteFunc(slices.Clone(n.Actions), func(action sql.Action) bool { return changesNothing(st, r, action) })
	if len(actions) == 0 {
		return exec.Done(tag), nil
	}
	slices.SortStableFunc(actions, func(a, b sql.Action) int { return cmp.Compare(pass(a), pass(b)) })
	return change(tag, func() error {
		return st.alter(r.Table, n.Name.Only, func(a *alteration) error {
			for _, action := range actions {
				if err := checkAction(r, action); err != nil {
					return err
				}
				if err := a.apply(action); err != nil {
					return err
				}
			}
			return nil
		})
	}), nil
}

// toAlter locks the relation that ALTER names. If there is none, that is an error
// unless allowed for.
func (st *statement) toAlter(name sql.Name, ifExists bool) (exec.Relation, error) {
	r, err := st.Find(name, xact.Exclusive)
	switch {
	case r.Exists() || err != nil:
		return r, err
	case ifExists:
		st.Notice(pgerr.SuccessfulCompletion, `relation "%s" does not exist, skipping`, name.Text)
		return r, nil
	}
	return r, exec.NoRelation(name.Unplaced())
}

func changesNothing(st *statement, r exec.Relation, action sql.Action) bool {
	switch action := action.(type) {
	case *sql.OwnerTo: // a dump has one for each relation, and here there are no roles
		return true
	case *sql.ClusterOn: // there is no CLUSTER to heed it
		return action.Index == "" || r.Table.Index(action.Index) != nil
	case *sql.SetAccessMethod:
		return r.Index == nil && r.Table.Storage.AM == cmp.Or(action.Method, st.Settings.DefaultAM)
	}
	return false
}

// The actions of one statement are taken in these passes, as in PostgreSQL.
const (
	dropping = iota
	settingNotNull
	addingKeys
	settingDefaults
	addingConstraints
	changingStorage
)

func pass(action sql.Action) int {
	switch action := action.(type) {
	case *sql.DropConstraint:
		return dropping
	case *sql.SetNotNull:
		if !action.NotNull {
			return dropping
		}
		return settingNotNull
	case *sql.SetDefault:
		if action.Default == nil {
			return dropping
		}
		return settingDefaults
	case *sql.AddIdentity:
		return settingDefaults
	case *sql.AddConstraint:
		if action.Kind == sql.PrimaryKey || action.Kind == sql.Unique {
			return addingKeys
		}
		return addingConstraints
	}
	return changingStorage
}

// checkAction refuses an action that is not for this kind of relation.
func checkAction(r exec.Relation, action sql.Action) error {
	name, forViews := "", false
	switch action := action.(type) {
	case *sql.ClusterOn:
		return pgerr.New(pgerr.UndefinedObject, `index "%s" for table "%s" does not exist`, action.Index, r.Name())
	case *sql.SetAccessMethod:
		name, forViews = "SET ACCESS METHOD", true
	case *sql.SetParameters:
		name, forViews = "SET", true
	case *sql.EnableTrigger:
		name = "ENABLE or DISABLE TRIGGER"
	case *sql.AddConstraint:
		name = "ADD CONSTRAINT"
	case *sql.DropConstraint:
		name = "DROP CONSTRAINT"
	case *sql.ValidateConstraint:
		name = "VALIDATE CONSTRAINT"
	case *sql.SetDefault:
		name = "ALTER COLUMN ... SET DEFAULT"
	case *sql.AddIdentity:
		name = "ALTER COLUMN ... ADD IDENTITY"
	case *sql.SetNotNull:
		name = "ALTER COLUMN ... DROP NOT NULL"
		if action.NotNull {
			name = "ALTER COLUMN ... SET NOT NULL"
		}
	}
	if r.Kind() == sql.Table || r.Kind() == sql.MatView && forViews {
		return nil
	}
	return exec.NotFor(r, "ALTER action "+name+` cannot be performed on relation "%s"`)
}

func (a *alteration) apply(action sql.Action) (err error) {
	switch action := action.(type) {
	case *sql.SetAccessMethod:
		a.next.Storage.AM, err = a.st.tableAM(action.Method)
	case *sql.SetParameters:
		err = a.setParameters(action)
	case *sql.EnableTrigger:
		err = a.enableTriggers(action)
	case *sql.AddConstraint:
		err = a.addConstraint(action.Constraint)
	case *sql.DropConstraint:
		err = a.dropConstraint(action)
	case *sql.ValidateConstraint:
		err = a.validateConstraint(action.Name)
	case *sql.SetDefault:
		err = a.setDefault(action)
	case *sql.SetNotNull:
		if !action.NotNull {
			return a.dropNotNull(action.Column)
		}
		err = a.setNotNull(action.Column, "")
	case *sql.AddIdentity:
		err = a.addIdentity(action)
	}
	return err
}

func (a *alteration) setParameters(action *sql.SetParameters) (err error) {
	switch {
	case !action.Reset:
		a.next.Fillfactor, err = fillfactorIn(action.Parameters, a.next.Fillfactor)
	case slices.ContainsFunc(action.Parameters, func(p sql.Option) bool { return p.Name == "fillfactor" }):
		a.next.Fillfactor = 0
	}
	return err
}

func (a *alteration) addConstraint(c sql.Constraint) error {
	if c.Kind == sql.ForeignKey {
		return a.addForeignKey(c)
	}
	if c.Kind == sql.Check {
		check, err := a.st.addCheck(a.next, c.Name, c.Check, c.NotValid)
		if err != nil {
			return unplaced(err)
		}
		return a.checkAdded(check)
	}
	for i := 0; c.Kind == sql.PrimaryKey && i < len(c.Columns); i++ {
		if err := a.requireNotNull(c.Columns[i].Text); err != nil {
			return err
		}
	}
	if err := a.st.addConstraint(a.next, c); err != nil {
		return unplaced(err)
	}
	return a.indexAdded()
}

func (a *alteration) dropConstraint(action *sql.DropConstraint) error {
	const missing = `constraint "%s" of relation "%s" does not exist`
	t, parent, name := a.next, a.st.parentOf(a.next), action.Name
	if c := notNullNamed(t, name); c != nil {
		if a.inheritsNotNull(c.Name) {
			return a.inheritedError(name)
		}
		return a.makeNullable(c)
	}
	if checkNamed(t, name) != nil {
		if parent != nil && checkNamed(parent, name) != nil {
			return a.inheritedError(name)
		}
		return a.dropCheck(name)
	}
	if key := t.Index(name); key != nil && key.Constraint != "" {
		if err := a.dropKey(key); err != nil {
			return err
		}
		return a.st.reportCasualties([]string{constraintOn(t, name)}, action.Cascade)
	}
	if t.DropForeignKey(name) {
		return nil
	}
	if !action.IfExists {
		return pgerr.New(pgerr.UndefinedObject, missing, name, t.Name)
	}
	a.st.Notice(pgerr.SuccessfulCompletion, missing+", skipping", name, t.Name)
	return nil
}

func (a *alteration) dropKey(key *catalog.Index) error {
	switch {
	case key.Parent == "":
		return a.dropIndex(*key)
	case a.st.parentOf(a.next).Index(key.Parent).Constraint != "":
		return a.inheritedError(key.Name)
	}
	return requiredBy(exec.Relation{Table: a.next, Index: key}, "index "+sql.QuoteIdent(key.Parent))
}

func (a *alteration) column(name string) (*catalog.Column, error) {
	i := a.next.ColumnNumber(name)
	if i < 0 {
		return nil, exec.ColumnError(pgerr.UndefinedColumn, a.next, name, "does not exist")
	}
	return &a.next.Columns[i], nil
}

func (a *alteration) setDefault(action *sql.SetDefault) error {
	c, err := a.column(action.Column)
	switch {
	case err != nil:
		return err
	case c.Identity != "":
		return exec.ColumnError(pgerr.SyntaxError, a.next, c.Name, "is an identity column")
	case action.Default == nil:
		c.Default, c.Sequences = "", nil
	default:
		if err := a.st.setDefault(c, action.Default); err != nil {
			return unplaced(err)
		}
	}
	return a.handDown(func(p *alteration) error { return p.setDefault(action) })
}

func (a *alteration) addIdentity(action *sql.AddIdentity) error {
	c, err := a.column(action.Column)
	switch {
	case err != nil:
		return err
	case a.only && a.next.PartitionKey != nil:
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot add identity to a column of only the partitioned table")
	case a.next.PartitionOf != nil:
		return pgerr.New(pgerr.InvalidTableDefinition, "cannot add identity to a column of a partition")
	case !c.NotNull:
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, a.next, c.Name, "must be declared NOT NULL before identity can be added")
	case c.Identity != "":
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, a.next, c.Name, "is already an identity column")
	case c.Default != "":
		return exec.ColumnError(pgerr.ObjectNotInPrerequisiteState, a.next, c.Name, "already has a default value")
	}
	if err := a.st.addIdentity(a.next, c, action.Identity); err != nil {
		return err
	}
	return a.identityChanged(*c)
}

// finish holds the table's rows to its new definition, and puts that in place.
func (a *alteration) finish() error {
	if a.next.PartitionKey != nil {
		return a.finishPartitioned()
	}
	st, key := a.st, a.next.PrimaryKey()
	// A key that is no B-tree can only be filled along with the table.
	newKeyInStore := key != nil && !key.InStore && !st.indexable(a.next)
	if a.next.Storage.AM == a.old.Storage.AM && !newKeyInStore {
		if err := st.buildIndexes(a.next); err != nil {
			return err
		}
		return a.verifyRows()
	}
	if err := a.verifyRows(); err != nil {
		return err
	}
	return st.rewrite(a.old, a.next)
}

func (a *alteration) finishPartitioned() error {
	if err := a.st.putPartitioned(a.next); err != nil {
		return err
	}
	for _, p := range a.partitions {
		if err := cmp.Or(a.st.Context.Err(), p.finish()); err != nil {
			return err
		}
	}
	return nil
}

// verifyRows scans the table if there is a new NOT NULL or CHECK to break.
func (a *alteration) verifyRows() error {
	var notNull []int
	for i, c := range a.next.Columns {
		if c.NotNull && !a.old.Columns[i].NotNull {
			notNull = append(notNull, i)
		}
	}
	checks, err := a.st.BindChecks(a.next, a.newChecks)
	if err != nil {
		return err
	}
	if len(notNull)+len(checks) == 0 {
		return nil
	}
	for row, err := range a.st.OpenToScan(a.old).Scan() {
		if err := cmp.Or(err, a.st.Context.Err()); err != nil {
			return err
		}
		if err := a.verifyRow(row, notNull, checks); err != nil {
			return err
		}
	}
	return nil
}

func (a *alteration) verifyRow(row *slot.Slot, notNull []int, checks []*query.Condition) error {
	t := a.next
	for _, i := range notNull {
		if column := t.Columns[i].Name; row.IsNull(i) {
			return exec.ColumnError(pgerr.NotNullViolation, t, column, "contains null values").WithColumn(t.Name, column)
		}
	}
	for i, check := range checks {
		holds, err := check.Holds(row)
		if err != nil {
			return err
		}
		if name := a.newChecks[i].Name; !holds {
			return pgerr.New(pgerr.CheckViolation, `check constraint "%s" of relation "%s" is violated by some row`, name, t.Name).
				WithConstraint(t.Name, name)
		}
	}
	return nil
}
