package exec

import (
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/tam"
)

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
