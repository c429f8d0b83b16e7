package exec

import (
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
		defaults[i] = query.ColumnRule{Default: c.Default, Identity: c.Identity != "", Always: c.Identity == sql.Always}
	}
	q, err := query.Insert(n, t.Desc(), defaults, st.Env())
	if err != nil {
		return Plan{}, err
	}
	path := modify.NewPath(st.Settings, st.Settings.Query, tam.InsertOptions{})
	p := Plan{Writes: true, Explain: func() []string { return st.ExplainQuery("Insert into", t, path, q) }}
	insert := func() error { return st.InsertQuery(t, path, q) }
	if len(n.Returning) > 0 {
		p.Desc, insert, err = st.withReturning(n, t, path, insert)
	}
	path.HazardIf(q.VolatileDefault, modify.WhyVolatile)
	path.Evaluates(q.Uses)
	// The server that the models are measured against does not batch a trigger's one row either.
	path.SingleIf(q.OneRow && (st.Settings.Query.Method == settings.Auto || st.caller != nil), modify.WhyOneRow)
	p.Run = func() (string, error) {
		err := insert()
		return CountTag("INSERT 0", st.Counters.Rows), err
	}
	return p, err
}

// withReturning makes an insert send its RETURNING list. As in PostgreSQL's portal, the
// rows are kept until the statement has succeeded, AFTER triggers and all.
func (st *State) withReturning(n *sql.Insert, t *catalog.Table, path *modify.Path, insert func() error) (*slot.Desc, func() error, error) {
	env := st.Env()
	desc, list, err := query.Returning(n, t.Desc(), env)
	var kept *tuplestore.Store
	path.Return(env.Uses, func(inserted *slot.Slot) error {
		row, err := list(inserted)
		if err != nil {
			return err
		}
		return kept.Put(row)
	})
	rows := func(yield func(*slot.Slot, error) bool) {
		for row := slot.New(desc, st.Counters); ; kept.Release() {
			more, err := kept.Next(row)
			if !more && err == nil || !yield(row, err) || err != nil {
				return
			}
		}
	}
	return desc, func() error {
		kept = &tuplestore.Store{Counters: st.Counters, WorkMem: st.Settings.WorkMem, CreateTemp: st.createTemp}
		err := errors.Join(insert(), st.EndCommand())
		if err == nil {
			_, err = st.Send(desc, rows)
		}
		return errors.Join(err, kept.Close())
	}, err
}

// genericPlan is the plan of a prepared INSERT, for any values of its parameters. It
// refers to its [State], which is therefore used again with it. The catalog changes
// no table in place, so the plan holds while each name in it means the same table.
// PostgreSQL's counterpart is plancache.c.
type genericPlan struct {
	Plan
	found         []lookup
	planning      bool
	callsFunction bool // whose own plans nobody checks
}

type lookup struct {
	name sql.Name
	was  Relation
}

// PlanGeneric is [State.PlanInsert] for a statement that is run many times, under the
// same settings, and not again after it has failed.
func (st *State) PlanGeneric(n *sql.Insert) (_ Plan, err error) {
	*st.Counters = tam.Counters{}
	for _, s := range st.sequences {
		s.XID = 0
	}
	g := &st.generic
	holds := g.Run != nil && !g.callsFunction
	for i := 0; holds && i < len(g.found); i++ {
		var r Relation
		r, err = st.Find(g.found[i].name, xact.Share)
		holds = r == g.found[i].was
	}
	if !holds && err == nil {
		st.Reads, st.sequences, *g = nil, nil, genericPlan{planning: true}
		g.Plan, err = st.PlanInsert(n)
		g.planning = false
	}
	return g.Plan, err
}
