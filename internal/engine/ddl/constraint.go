package ddl

import (
	"cmp"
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

// Keys, checks and indexes, as they are added to a table's definition. To build
// an index is a later step, in storage.go.

const maxIndexColumns = 32

// inCreationOrder returns a new table's checks, its primary key, and then its other
// keys. Of keys with the same columns one is kept, with the first name given.
func inCreationOrder(written []sql.Constraint) []sql.Constraint {
	var ordered []sql.Constraint
	for _, kind := range []sql.ConstraintKind{sql.Check, sql.PrimaryKey, sql.Unique} {
		for _, c := range written {
			if c.Kind != kind {
				continue
			}
			same := slices.IndexFunc(ordered, func(o sql.Constraint) bool { return slices.Equal(sql.Texts(o.Columns), sql.Texts(c.Columns)) })
			if kind == sql.Unique && same >= 0 {
				ordered[same].Name = cmp.Or(ordered[same].Name, c.Name)
			} else {
				ordered = append(ordered, c)
			}
		}
	}
	return ordered
}

func (st *statement) addConstraint(t *catalog.Table, c sql.Constraint) error {
	if c.Kind == sql.Check {
		_, err := st.addCheck(t, c.Name, c.Check, false) // a new table has no rows to break it
		return err
	}
	if c.Kind == sql.PrimaryKey && t.PrimaryKey() != nil {
		return exec.At(c.Pos, twoPrimaryKeys(t))
	}
	ix := catalog.Index{Name: c.Name, Unique: true, Constraint: c.Kind}
	for _, name := range c.Columns {
		i, err := indexColumn(t, name.Text)
		if err != nil {
			return err
		}
		if i < 0 {
			return exec.At(c.Pos, pgerr.New(pgerr.UndefinedColumn, `column "%s" named in key does not exist`, name.Text))
		}
		ix.Columns = append(ix.Columns, i)
	}
	var err error
	ix.Fillfactor, err = fillfactorIn(c.Parameters, 0)
	if err != nil {
		return err
	}
	return st.addIndex(t, ix)
}

func twoPrimaryKeys(t *catalog.Table) *pgerr.Error {
	return pgerr.New(pgerr.InvalidTableDefinition, `multiple primary keys for table "%s" are not allowed`, t.Name)
}

// indexColumn returns the place of a column that is to be indexed, or -1.
func indexColumn(t *catalog.Table, name string) (int, error) {
	i := t.ColumnNumber(name)
	switch {
	case slices.Contains(systemColumns, name):
		return i, pgerr.New(pgerr.FeatureNotSupported, "index creation on system columns is not supported")
	case i >= 0 && t.Columns[i].Type.Base() == slot.JSON:
		return i, pgerr.New(pgerr.UndefinedObject, `data type json has no default operator class for access method "btree"`)
	}
	return i, nil
}

// addIndex claims the index's name, or one that it chooses, and adds it to t.
func (st *statement) addIndex(t *catalog.Table, ix catalog.Index) (err error) {
	switch {
	case len(ix.Columns) > maxIndexColumns:
		return pgerr.New(pgerr.TooManyColumns, "cannot use more than %d columns in an index", maxIndexColumns)
	case ix.Constraint == sql.PrimaryKey && t.PrimaryKey() != nil:
		return twoPrimaryKeys(t)
	case ix.Name == "":
		ix.Name, err = st.chooseIndexName(t, ix)
	case ix.Name == t.Name || t.Index(ix.Name) != nil:
		return nameTaken(ix.Name)
	case ix.Constraint != "" && hasConstraint(t, ix.Name):
		return constraintExists(t, ix.Name)
	default:
		_, err = st.claim(ix.Name, t.Temporary, false)
	}
	if ix.Constraint == sql.PrimaryKey {
		for _, i := range ix.Columns {
			t.Columns[i].NotNull = true
		}
		st.nameNotNulls(t)
	}
	t.Indexes = append(t.Indexes, ix)
	return err
}

func (st *statement) chooseIndexName(t *catalog.Table, ix catalog.Index) (string, error) {
	var names []string
	for _, i := range ix.Columns {
		name := t.Columns[i].Name
		for n := 1; slices.Contains(names, name); n++ {
			name = t.Columns[i].Name + strconv.Itoa(n)
		}
		names = append(names, name)
	}
	switch ix.Constraint {
	case sql.PrimaryKey:
		return st.chooseName(t, "", "pkey")
	case sql.Unique:
		return st.chooseName(t, strings.Join(names, "_"), "key")
	}
	return st.chooseName(t, strings.Join(names, "_"), "idx")
}

func hasConstraint(t *catalog.Table, name string) bool {
	return slices.Contains(t.ConstraintNames(), name)
}

func constraintExists(t *catalog.Table, name string) error {
	return pgerr.New(pgerr.DuplicateObject, `constraint "%s" for relation "%s" already exists`, name, t.Name)
}

func (st *statement) addCheck(t *catalog.Table, name string, e *sql.StoredExpr, notValid bool) (catalog.Check, error) {
	c := catalog.Check{Name: name, NotValid: notValid}
	env := st.DefiningEnv(&c.Sequences)
	// The clone keeps t from remembering a description that may yet change.
	condition, err := query.Check(e.Expr, t.Name, t.Clone().Desc(), env)
	if err != nil {
		return c, err
	}
	if name == "" {
		c.Name = st.chooseConstraintName(t, condition.OnlyColumn(), "check")
	}
	c.Expr = sql.ReplaceStrings(e.Text, e.Pos, env.Fixed)
	return c, putCheck(t, c)
}

func putCheck(t *catalog.Table, c catalog.Check) error {
	if hasConstraint(t, c.Name) {
		return constraintExists(t, c.Name)
	}
	t.Checks = append(t.Checks, c)
	slices.SortFunc(t.Checks, func(a, b catalog.Check) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

// copyConstraints gives t the checks of model under the same names, its indexes
// under new ones, or both. Columns are matched by name.
func (st *statement) copyConstraints(t, model *catalog.Table, checks, indexes bool) error {
	for i := 0; checks && i < len(model.Checks); i++ {
		if err := putCheck(t, checkLike(model, model.Checks[i])); err != nil {
			return err
		}
	}
	for i := 0; indexes && i < len(model.Indexes); i++ {
		if err := st.addIndex(t, indexLike(t, model, model.Indexes[i])); err != nil {
			return err
		}
	}
	return nil
}

// checkLike returns one of model's checks for a new table, in which it is valid.
func checkLike(model *catalog.Table, c catalog.Check) catalog.Check {
	c.Table, c.NotValid = cmp.Or(c.Table, model.Name), false
	return c
}

// indexLike returns, without a name, the index of t that is like one of model's.
func indexLike(t, model *catalog.Table, ix catalog.Index) catalog.Index {
	like := catalog.Index{Unique: ix.Unique, Constraint: ix.Constraint, Fillfactor: ix.Fillfactor}
	for _, i := range ix.Columns {
		like.Columns = append(like.Columns, t.ColumnNumber(model.Columns[i].Name))
	}
	return like
}

func (st *statement) planCreateIndex(n *sql.CreateIndex) (exec.Plan, error) {
	const tag = "CREATE INDEX"
	old, err := st.Table(n.Table.Unplaced(), xact.Exclusive)
	if err != nil {
		return exec.Plan{}, err
	}
	if old.Sequence != nil {
		return exec.Plan{}, exec.NotFor(exec.Relation{Table: old}, `cannot create index on relation "%s"`)
	}
	ix, err := st.defineIndex(old, n)
	if err != nil {
		return exec.Plan{}, err
	}
	if n.Name != "" {
		if free, err := st.claim(n.Name, old.Temporary, n.IfNotExists); !free {
			return exec.Done(tag), err
		}
	}
	return change(tag, func() error {
		return st.alter(old, n.Table.Only, func(a *alteration) error {
			if err := st.addIndex(a.next, ix); err != nil {
				return err
			}
			return a.indexAdded()
		})
	}), nil
}

func (st *statement) defineIndex(t *catalog.Table, n *sql.CreateIndex) (catalog.Index, error) {
	ix := catalog.Index{Name: n.Name, Unique: n.Unique}
	switch method := cmp.Or(n.Using, indexMethods[0]); {
	case slices.Contains(indexMethods[1:], method):
		return ix, pgerr.Unsupported("an index that uses " + method)
	case method != indexMethods[0]:
		if _, err := st.Engine.AM(method); err != nil {
			return ix, err
		}
		return ix, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `access method "%s" is not of type INDEX`, method)
	}
	for _, name := range n.Columns {
		i, err := indexColumn(t, name.Text)
		if err != nil {
			return ix, err
		}
		if i < 0 {
			return ix, pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name.Text)
		}
		ix.Columns = append(ix.Columns, i)
	}
	for _, class := range n.Classes {
		typ, padded := t.Columns[ix.Columns[class.Place]].Type.Base(), class.Name == "bpchar_pattern_ops"
		switch unpadded := typ == slot.Text || typ == slot.Varchar; {
		case padded && unpadded:
			return ix, pgerr.Unsupported(class.Name + " for type " + typ.String())
		case !unpadded && (!padded || typ != slot.Char):
			return ix, pgerr.New(pgerr.DatatypeMismatch, `operator class "%s" does not accept data type %s`, class.Name, query.TypeName(typ))
		}
	}
	var err error
	ix.Fillfactor, err = fillfactorIn(n.Parameters, 0)
	return ix, err
}
