package ddl

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/tam"
)

// The statements that fill new storage from a query.

// planFill plans to give t new storage with the rows of q, or with none if q is
// nil. Nobody else can see that storage, so there is no free space to look for.
func (st *statement) planFill(verb string, t *catalog.Table, q *query.Plan, frozen bool, tag func() string) exec.Plan {
	path := modify.NewPath(st.Settings, st.Settings.Query, tam.InsertOptions{Bulk: true, SkipFSM: true, Frozen: frozen})
	path.NewStorage = true
	if q != nil {
		path.Evaluates(q.Uses)
	}
	return exec.Plan{
		Writes: true,
		Run: func() (string, error) {
			err := st.installTable(t)
			if err == nil && q != nil {
				err = st.InsertQuery(t, path, q)
			}
			if err == nil {
				err = cmp.Or(st.catchUp(), st.buildIndexes(t, st.rowsOf(t)))
			}
			return tag(), err
		},
		Explain: func() []string {
			if q == nil {
				return []string{verb + " " + t.Name + " with no data"}
			}
			return st.ExplainQuery(verb, t, path, q)
		},
	}
}

func (st *statement) planCreateTableAs(n *sql.CreateTableAs) (exec.Plan, error) {
	emptyTag := "CREATE TABLE AS"
	if n.MatView {
		emptyTag = "CREATE MATERIALIZED VIEW"
	}
	env := st.Env()
	env.Fixed = map[sql.Pos]string{}
	q, err := query.Select(n.Query, env)
	if err != nil {
		return exec.Plan{}, err
	}
	t, err := st.newTable(n.TableHead)
	if t == nil {
		return exec.Done(emptyTag), unplaced(err)
	}
	if len(n.Columns) > q.Desc.Len() {
		return exec.Plan{}, pgerr.New(pgerr.SyntaxError, "too many column names were specified")
	}
	for i, c := range q.Desc.Columns() {
		if i < len(n.Columns) {
			c.Name = n.Columns[i].Text
		}
		t.Columns = append(t.Columns, catalog.Column{Name: c.Name, Type: c.Type})
	}
	if err := checkColumns(t); err != nil {
		return exec.Plan{}, err
	}
	if n.MatView {
		t.View = &catalog.View{Query: sql.ReplaceStrings(n.QueryText, n.QueryPos, env.Fixed), Populated: !n.NoData}
		for _, read := range st.Reads {
			if read.Temporary {
				return exec.Plan{}, pgerr.New(pgerr.FeatureNotSupported, "materialized views must not use temporary tables or views")
			}
			t.View.Reads = append(t.View.Reads, read.Name)
		}
		slices.Sort(t.View.Reads)
	}
	if n.NoData {
		return st.planFill("Create", t, nil, false, func() string { return emptyTag }), nil
	}
	return st.planFill("Create", t, q, n.MatView, func() string { return exec.CountTag("SELECT", st.Counters.Rows) }), nil
}

func (st *statement) planRefresh(n *sql.Refresh) (exec.Plan, error) {
	st.Verb = "REFRESH MATERIALIZED VIEW"
	old, err := st.Table(n.Name.Unplaced(), xact.Exclusive)
	switch {
	case err != nil:
		return exec.Plan{}, err
	case old.View == nil:
		return exec.Plan{}, pgerr.New(pgerr.FeatureNotSupported, `"%s" is not a materialized view`, old.Name)
	}
	var q *query.Plan
	if !n.NoData {
		source, err := sql.ParseSelect(old.View.Query)
		if err != nil {
			return exec.Plan{}, err
		}
		st.RunsStoredQuery = true
		q, err = st.PlanQuery(source)
		if err != nil {
			return exec.Plan{}, err
		}
	}
	t := old.Clone()
	t.View = &catalog.View{Query: old.View.Query, Reads: old.View.Reads, Populated: !n.NoData}
	return st.planFill("Refresh", t, q, true, func() string { return st.Verb }), nil
}

// rewrite gives the table new storage with the rows of the old.
func (a *alteration) rewrite() (err error) {
	old, t := a.old, a.next
	var q *query.Plan
	if old.View == nil || old.View.Populated {
		// The plan binds to the old storage, which lasts until the commit.
		q, err = a.PlanQuery(exec.SelectAll(old.QualifiedName()))
		if err != nil {
			return err
		}
	}
	// The rows are not tested again, since a check may be NOT VALID, and are
	// not new to any trigger.
	checks, triggers := t.Checks, t.Triggers
	t.Checks, t.Triggers = nil, nil
	_, err = a.planFill("Rewrite", t, q, false, func() string { return "" }).Run()
	t.Checks, t.Triggers = checks, triggers
	a.put(t)
	return err
}
