package exec

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// PlanInsert plans an INSERT.
func (st *State) PlanInsert(n *sql.Insert) (Plan, error) {
	t, err := st.Table(n.Table, xact.Share)
	if err != nil {
		return Plan{}, err
	}
	if t.Kind() != sql.Table {
		return Plan{}, pgerr.New(pgerr.WrongObjectType, `cannot change %s "%s"`, t.Kind(), t.Name)
	}
	defaults := make([]query.ColumnRule, len(t.Columns))
	for i, c := range t.Columns {
		defaults[i] = query.ColumnRule{Default: c.Default, Identity: c.Identity != "", Always: c.Identity == catalog.Always}
	}
	q, err := query.Insert(n, t.Desc(), defaults, st.Env())
	if err != nil {
		return Plan{}, err
	}
	var returning *query.Projection
	if len(n.Returning) > 0 {
		returning, err = query.Returning(n, t.Desc(), st.Env())
		if err != nil {
			return Plan{}, err
		}
	}

	path := modify.NewPath(st.Settings, st.Settings.Query, tam.InsertOptions{})
	path.SingleIf(returning != nil, modify.WhyReturning)
	path.SingleIf(q.VolatileDefault(), modify.WhyVolatile)
	path.SingleIf(q.ReadsSize(), modify.WhyReadsSize)
	path.SingleIf(q.OneRow() && st.Settings.Query.Method == settings.Auto, modify.WhyOneRow)
	return Plan{
		Writes: true,
		Run: func() (string, error) {
			after, err := st.beginReturning(returning)
			if err == nil {
				err = st.InsertQuery(t, path, q, after)
			}
			return CountTag("INSERT 0", st.Counters.Rows), err
		},
		Explain: func() []string { return st.ExplainQuery("Insert into", t, path, q) },
	}, nil
}

// beginReturning returns what to do with each stored row, or nil for nothing.
func (st *State) beginReturning(list *query.Projection) (func(*slot.Slot) error, error) {
	if list == nil {
		return nil, nil
	}
	out, err := st.beginResult(list.Desc())
	return func(stored *slot.Slot) error {
		row, err := list.Row(stored)
		if err != nil {
			return err
		}
		return out.send(row)
	}, err
}
