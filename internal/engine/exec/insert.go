package exec

import (
	"cmp"
	"errors"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/modify"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tuplestore"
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
	path := modify.NewPath(st.Settings, st.Settings.Query, tam.InsertOptions{})
	insert := func() error { return st.InsertQuery(t, path, q) }
	if len(n.Returning) > 0 {
		insert, err = st.withReturning(n, t, path, insert)
		if err != nil {
			return Plan{}, err
		}
	}
	path.HazardIf(q.VolatileDefault(), modify.WhyVolatile)
	path.Evaluates(q.Uses())
	path.SingleIf(q.OneRow() && st.Settings.Query.Method == settings.Auto, modify.WhyOneRow)
	return Plan{
		Writes: true,
		Run: func() (string, error) {
			err := insert()
			return CountTag("INSERT 0", st.Counters.Rows), err
		},
		Explain: func() []string { return st.ExplainQuery("Insert into", t, path, q) },
	}, nil
}

// withReturning makes an insert send its RETURNING list. As in PostgreSQL's portal, the
// rows are kept until the statement has succeeded, AFTER triggers and all.
func (st *State) withReturning(n *sql.Insert, t *catalog.Table, path *modify.Path, insert func() error) (func() error, error) {
	env := st.Env()
	list, err := query.Returning(n, t.Desc(), env)
	if err != nil {
		return nil, err
	}
	kept := &tuplestore.Store{Counters: st.Counters, WorkMem: st.Settings.WorkMem, CreateTemp: st.createTemp}
	path.Return(env.Uses, func(inserted *slot.Slot) error {
		row, err := list.Row(inserted)
		if err != nil {
			return err
		}
		return kept.Put(row)
	})
	return func() error {
		err := insert()
		if err == nil {
			err = st.sendKept(list.Desc(), kept)
		}
		return errors.Join(err, kept.Close())
	}, nil
}

func (st *State) sendKept(desc *slot.Desc, kept *tuplestore.Store) error {
	out, err := st.beginResult(desc)
	for row := slot.New(desc, st.Counters); err == nil; kept.Release() {
		if more, err := kept.Next(row); !more {
			return err
		}
		err = cmp.Or(out.send(row), st.Context.Err())
	}
	return err
}
