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

var systemColumns = []string{"tableoid", "cmax", "xmax", "cmin", "xmin", "ctid"}

func (st *statement) planCreateTable(n *sql.CreateTable) (exec.Plan, error) {
	const tag = "CREATE TABLE"
	t, err := st.newTable(n.TableHead)
	if t == nil {
		return exec.Done(tag), err
	}
	return change(tag, func() error {
		if err := st.createTable(t, n); err != nil {
			return err
		}
		return st.addForeignKeys(t, n.Constraints)
	}), nil
}

func (st *statement) createTable(t *catalog.Table, n *sql.CreateTable) error {
	if n.PartitionBy != nil || n.PartitionOf != nil {
		return st.createPartitioned(t, n)
	}
	if err := st.defineTable(t, n); err != nil {
		return err
	}
	return st.install(t)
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
	if err != nil {
		return nil, err
	}
	t.Storage.AM, err = st.tableAM(head.Using)
	if err != nil {
		return nil, err
	}
	return t, nil
}

// indexMethods are PostgreSQL's. Only the first is ours too.
var indexMethods = []string{"btree", "hash", "gist", "gin", "spgist", "brin"}

// tableAM returns the access method that USING names, or else the default.
func (st *statement) tableAM(using string) (string, error) {
	name := cmp.Or(using, st.Settings.DefaultAM)
	_, err := st.Engine.AM(name)
	if err != nil && slices.Contains(indexMethods, name) {
		return "", pgerr.New(pgerr.ObjectNotInPrerequisiteState, `access method "%s" is not of type TABLE`, name)
	}
	return name, err
}

// PostgreSQL's storage parameters, besides fillfactor and those that govern VACUUM.
var otherParameters = []string{"deduplicate_items", "oids", "parallel_workers", "toast_tuple_target", "user_catalog_table"}

// fillfactorIn returns the fillfactor that storage parameters set, or else old.
// Those that govern VACUUM are accepted, since there is none to govern.
func fillfactorIn(parameters []sql.Option, old int) (int, error) {
	const least, most = 10, 100
	fillfactor := old
	for i, p := range parameters {
		name := strings.TrimPrefix(p.Name, "toast.")
		switch {
		case strings.HasPrefix(name, "autovacuum_"), strings.HasPrefix(name, "vacuum_"), name == "log_autovacuum_min_duration":
			continue
		case slices.Contains(otherParameters, name):
			return 0, exec.At(p.Pos, pgerr.Unsupported("storage parameter "+p.Name))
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

// defineTable gives t its columns and constraints, and makes its sequences. The
// order is PostgreSQL's, which decides the names that they get.
func (st *statement) defineTable(t *catalog.Table, n *sql.CreateTable) error {
	models := map[*sql.Like]*catalog.Table{}
	for _, def := range n.Columns {
		var err error
		if def.Like != nil {
			models[def.Like], err = st.addLike(t, def.Like)
		} else {
			err = st.addColumn(t, def)
		}
		if err != nil {
			return err
		}
	}
	if err := checkColumns(t); err != nil {
		return err
	}
	for _, def := range n.Columns {
		if def.Default == nil {
			continue
		}
		if err := st.setDefault(&t.Columns[t.ColumnNumber(def.Name.Text)], def.Default); err != nil {
			return err
		}
	}
	for _, c := range inCreationOrder(n.Constraints) {
		if err := st.addConstraint(t, c); err != nil {
			return err
		}
	}
	st.nameNotNulls(t)
	for _, def := range n.Columns {
		if def.Like == nil {
			continue
		}
		if err := st.copyConstraints(t, models[def.Like], def.Like.Constraints, def.Like.Indexes); err != nil {
			return err
		}
	}
	return checkSequencesLast(t)
}

func (st *statement) addColumn(t *catalog.Table, def sql.ColumnDef) error {
	typ, err := slot.LookupType(def.Type.Name, def.Type.Mods...)
	if err != nil && st.Peek(sql.Name{Text: def.Type.Name}) != nil {
		err = pgerr.Unsupported("the type of a table's rows")
	}
	if err != nil {
		return exec.At(def.Type.Pos, pgerr.From(err))
	}
	c := catalog.Column{Name: def.Name.Text, Type: typ, NotNull: def.NotNull, NotNullName: def.NotNullName}
	switch {
	case def.Serial:
		err = st.addSequence(t, &c, sql.SequenceOptions{})
	case def.Identity != nil:
		err = st.addIdentity(t, &c, *def.Identity)
	}
	t.Columns = append(t.Columns, c)
	return err
}

// setDefault gives a column a default, once that is known to bind.
func (st *statement) setDefault(c *catalog.Column, e *sql.StoredExpr) error {
	c.Default, c.Sequences = e.Text, nil
	if l, ok := e.Expr.(*sql.Literal); ok && l.Kind == sql.Null {
		c.Default = ""
		return nil
	}
	env := st.DefiningEnv(&c.Sequences)
	err := query.CheckDefault(c.Default, slot.Column{Name: c.Name, Type: c.Type}, env)
	if err == nil {
		c.Default = sql.ReplaceStrings(c.Default, 1, env.Fixed)
		return nil
	}
	fault := pgerr.From(err)
	if fault.Position > 0 { // it counts from the start of the default
		fault.Position += int(e.Pos) - 1
	}
	return fault
}

// addLike adds the columns of the table that LIKE names, and returns that table.
func (st *statement) addLike(t *catalog.Table, like *sql.Like) (*catalog.Table, error) {
	model, err := st.Table(like.Table, xact.Share)
	if err != nil {
		return nil, err
	}
	if model.Sequence != nil {
		return nil, exec.At(like.Table.Pos, exec.NotFor(exec.Relation{Table: model}, `relation "%s" is invalid in LIKE clause`))
	}
	for _, from := range model.Columns {
		c := catalog.Column{Name: from.Name, Type: from.Type, NotNull: from.NotNull, NotNullName: from.NotNullName}
		switch {
		case from.Identity != "" && like.Identity:
			if err := st.copyIdentity(t, &c, from); err != nil {
				return nil, err
			}
		case from.Identity == "" && like.Defaults:
			c.Default, c.Sequences = from.Default, from.Sequences
		}
		t.Columns = append(t.Columns, c)
	}
	return model, nil
}

func checkColumns(t *catalog.Table) error {
	switch {
	case len(t.Columns) > maxColumns:
		return pgerr.New(pgerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
	case len(t.Columns) == 0:
		return pgerr.Unsupported("a table without columns")
	}
	seen := map[string]bool{}
	for i, c := range t.Columns {
		if c.NotNullName != "" && notNullNamed(t, c.NotNullName) != &t.Columns[i] {
			return constraintExists(t, c.NotNullName)
		}
		if seen[c.Name] {
			return pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, c.Name)
		}
		if slices.Contains(systemColumns, c.Name) {
			return pgerr.New(pgerr.DuplicateColumn, `column name "%s" conflicts with a system column name`, c.Name)
		}
		seen[c.Name] = true
	}
	return nil
}
