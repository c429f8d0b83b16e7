package ddl

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

const maxColumns = 1600

// creation is a table under CREATE TABLE.
type creation struct {
	alteration
	n      *sql.CreateTable
	models []model // that LIKE names
}

type model struct {
	*sql.Like
	table *catalog.Table
}

// createTable takes its steps in PostgreSQL's order, which decides the names that
// constraints, indexes and sequences get.
func (st *statement) createTable(n *sql.CreateTable) error {
	st.Verb = "" // a new partition is no harm to a portal that reads the others
	t, err := st.newTable(n.TableHead)
	if t == nil {
		return err
	}
	if n.PartitionBy != nil && n.Using == "" {
		t.Storage.AM = ""
	}
	c := &creation{alteration: alteration{statement: st, next: t}, n: n}
	if n.PartitionOf != nil {
		return inTurn(c.inherit, c.addConstraints, c.inheritChecks, c.checkSequencesLast, c.definePartitionKey, c.store, c.verifyDefault)
	}
	return inTurn(c.addColumns, c.addDefaults, c.addConstraints, c.checkSequencesLast, c.definePartitionKey, c.store)
}

// newTable is newRelation for a table or a view.
func (st *statement) newTable(head sql.TableHead) (*catalog.Table, error) {
	t, err := st.newRelation(head.NewRelation)
	if t == nil {
		return nil, err
	}
	if head.OnCommit != "" && !t.Temporary {
		return nil, pgerr.New(pgerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	}
	t.OnCommit = head.OnCommit
	t.Fillfactor, err = fillfactorIn(head.Parameters, 0)
	if err := cmp.Or(err, st.setAM(t, head.Using)); err != nil {
		return nil, err
	}
	return t, nil
}

// setAM gives t the access method that USING names, or else the default.
func (st *statement) setAM(t *catalog.Table, using string) error {
	t.Storage.AM = cmp.Or(using, st.Settings.DefaultAM)
	_, err := st.Engine.AM(t.Storage.AM)
	if err != nil && slices.Contains(indexMethods, t.Storage.AM) {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, `access method "%s" is not of type TABLE`, t.Storage.AM)
	}
	return err
}

// PostgreSQL's storage parameters, besides fillfactor and those that govern VACUUM.
var otherParameters = []string{"deduplicate_items", "oids", "parallel_workers", "toast_tuple_target", "user_catalog_table"}

// fillfactorIn returns the fillfactor that storage parameters set, or else the one given.
// Those that govern VACUUM are accepted, since there is none to govern.
func fillfactorIn(parameters []sql.Option, fillfactor int) (int, error) {
	const least, most = 10, 100
	for i, p := range parameters {
		name := strings.TrimPrefix(p.Name, "toast.")
		switch {
		case strings.HasPrefix(name, "autovacuum_"), strings.HasPrefix(name, "vacuum_"), name == "log_autovacuum_min_duration":
			continue
		case slices.Contains(otherParameters, name):
			return 0, sql.At(p.Pos, pgerr.Unsupported("storage parameter "+p.Name))
		case p.Name != "fillfactor":
			return 0, pgerr.New(pgerr.InvalidParameterValue, `unrecognized parameter "%s"`, name)
		case slices.ContainsFunc(parameters[:i], func(o sql.Option) bool { return o.Name == p.Name }):
			return 0, pgerr.New(pgerr.InvalidParameterValue, `parameter "%s" specified more than once`, p.Name)
		case p.Kind == sql.OptionNone:
			p.Value = "true"
		}
		n, err := strconv.ParseFloat(strings.TrimSpace(p.Value), 64)
		if err != nil || !(math.Abs(n) <= math.MaxInt32) {
			return 0, pgerr.New(pgerr.InvalidParameterValue, `invalid value for integer option "%s": %s`, p.Name, p.Value)
		}
		fillfactor = int(math.RoundToEven(n))
		if fillfactor < least || fillfactor > most {
			return 0, pgerr.New(pgerr.InvalidParameterValue, `value %s out of bounds for option "%s"`, p.Value, p.Name).
				WithDetail(`Valid values are between "%d" and "%d".`, least, most)
		}
	}
	return fillfactor, nil
}

// addColumns also makes their sequences.
func (c *creation) addColumns() error {
	return cmp.Or(each(c.n.Columns, c.addColumn), checkColumns(c.next))
}

func (st *statement) lookUpType(name sql.TypeName) (slot.Type, error) {
	typ, err := slot.LookupType(name.Name, name.Mods...)
	if err != nil && st.Peek(sql.Name{Text: name.Name}) != nil {
		err = pgerr.Unsupported("the type of a table's rows")
	}
	return typ, err
}

func (c *creation) addColumn(def sql.ColumnDef) error {
	if def.Like != nil {
		return c.addLike(def.Like)
	}
	typ, err := c.lookUpType(def.Type)
	if err != nil {
		return sql.At(def.Type.Pos, pgerr.From(err))
	}
	column := catalog.Column{Name: def.Name.Text, Type: typ, NotNull: def.NotNull, NotNullName: def.NotNullName}
	switch {
	case def.Serial:
		err = c.addSequence(&column, sql.SequenceOptions{})
	case def.Identity != nil:
		err = c.addIdentity(&column, *def.Identity)
	}
	c.next.Columns = append(c.next.Columns, column)
	return err
}

// addLike adds the columns of the table that LIKE names.
func (c *creation) addLike(like *sql.Like) error {
	table, err := c.Table(like.Table, xact.Share)
	switch {
	case err != nil:
		return err
	case table.Sequence != nil:
		return sql.At(like.Table.Pos, exec.NotFor(exec.Relation{Table: table}, `relation "%s" is invalid in LIKE clause`))
	}
	c.models = append(c.models, model{like, table})
	return each(table.Columns, func(from catalog.Column) (err error) {
		column := catalog.Column{Name: from.Name, Type: from.Type, NotNull: from.NotNull, NotNullName: from.NotNullName}
		switch {
		case from.Identity != "" && like.Identity:
			err = c.copyIdentity(&column, from)
		case from.Identity == "" && like.Defaults:
			column.Default, column.Sequences = from.Default, from.Sequences
		}
		c.next.Columns = append(c.next.Columns, column)
		return err
	})
}

func checkColumns(t *catalog.Table) error {
	switch {
	case len(t.Columns) > maxColumns:
		return pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
	case len(t.Columns) == 0:
		return pgerr.Unsupported("a table without columns")
	}
	for i, c := range t.Columns {
		switch {
		case c.NotNullName != "" && t.NotNullNamed(c.NotNullName) != &t.Columns[i]:
			return constraintExists(t, c.NotNullName)
		case t.ColumnNumber(c.Name) != i:
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, c.Name)
		case sql.IsSystemColumn(c.Name):
			return pgerr.New(pgerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, c.Name)
		}
	}
	return nil
}

func (c *creation) addDefaults() error { return each(c.n.Columns, c.addDefault) }

func (c *creation) addDefault(def sql.ColumnDef) error {
	if def.Default == nil {
		return nil
	}
	return c.setDefault(c.next.Column(def.Name.Text), def.Default)
}

// setDefault gives a column a default, once that is known to bind. Nil or NULL is none.
func (st *statement) setDefault(c *catalog.Column, e *sql.StoredExpr) error {
	c.Default, c.Sequences = "", nil
	if e == nil {
		return nil
	}
	if l, ok := e.Expr.(*sql.Literal); ok && l.Kind == sql.Null {
		return nil
	}
	env := st.DefiningEnv(&c.Sequences)
	if err := query.CheckDefault(e.Text, slot.Column{Name: c.Name, Type: c.Type}, env); err != nil {
		fault := pgerr.From(err)
		if fault.Position > 0 { // it counts from the start of the default
			fault.Position += int(e.Pos) - 1
		}
		return fault
	}
	c.Default = sql.ReplaceStrings(e.Text, 1, env.Fixed)
	return nil
}

// addConstraints adds all but foreign keys. Of keys with the same columns one is
// kept, with the first name given.
func (c *creation) addConstraints() error {
	kept := append(c.written(sql.Check), c.written(sql.PrimaryKey)...)
	for _, unique := range c.written(sql.Unique) {
		same := slices.IndexFunc(kept, func(k sql.Constraint) bool { return slices.Equal(sql.Texts(k.Columns), sql.Texts(unique.Columns)) })
		if same >= 0 {
			kept[same].Name = cmp.Or(kept[same].Name, unique.Name)
		} else {
			kept = append(kept, unique)
		}
	}
	if err := each(kept, c.addConstraint); err != nil {
		return err
	}
	c.nameNotNulls()
	return each(c.models, c.copyConstraints)
}

// written returns the statement's constraints of one kind. All are valid, since a
// new table has no rows to break them.
func (c *creation) written(kind sql.ConstraintKind) (constraints []sql.Constraint) {
	for _, constraint := range c.n.Constraints {
		if constraint.Kind == kind {
			constraint.NotValid = false
			constraints = append(constraints, constraint)
		}
	}
	return constraints
}

// copyConstraints adds what LIKE includes: checks under the same names, and indexes under new ones.
func (c *creation) copyConstraints(m model) (err error) {
	if m.Constraints {
		err = each(m.table.Checks, func(check catalog.Check) error { return c.addCheck(checkLike(m.table, check)) })
	}
	if m.Indexes && err == nil {
		err = each(m.table.Indexes, func(ix catalog.Index) error { return c.addIndex(indexLike(c.next, m.table, ix)) })
	}
	return err
}

// store makes the table's storage, after its foreign keys, which may refer to itself.
func (c *creation) store() error {
	c.put(c.next.Clone())
	if err := each(c.written(sql.ForeignKey), c.addForeignKey); err != nil {
		return err
	}
	return c.install(c.next)
}
