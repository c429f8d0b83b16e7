package session

import (
	"context"
	"maps"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Prepared is a statement that has been parsed, and whose types are settled.
type Prepared struct {
	ParamOIDs   []uint32
	ReturnsRows bool
	Columns     []slot.Column

	node   sql.Statement // nil for an empty query
	params *query.Params // nil for a kind of statement that takes none

	executions int
	kept       *statement // with a generic plan, or nil
}

// Prepare parses one statement and keeps it under a name. The name "" is free
// to be used again. ParamOIDs gives the types that the client insists on.
func (s *Session) Prepare(ctx context.Context, name, text string, paramOIDs []uint32, client *exec.Client) error {
	return s.do(ctx, func(ctx context.Context) error {
		if name == "" {
			delete(s.prepared, "")
		}
		nodes, err := s.parse(text, client)
		if err != nil {
			return err
		}
		if len(nodes) > 1 {
			return pgerr.New(pgerr.SyntaxError, "cannot insert multiple commands into a prepared statement")
		}
		p := &Prepared{ParamOIDs: paramOIDs}
		if len(nodes) == 1 {
			p.node = nodes[0]
			if err := s.newStatement(ctx, client).prepare(p); err != nil {
				return err
			}
		}
		if s.prepared[name] != nil {
			return pgerr.New(pgerr.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
		}
		s.prepared[name] = p
		return nil
	})
}

// prepare learns the types of p's parameters and columns.
func (st *statement) prepare(p *Prepared) (err error) {
	if err := st.session.admit(p.node); err != nil {
		return err
	}
	defer st.limitTime()()
	if takesParams(p.node) {
		st.Backend.Begin() // for the locks
		p.params, err = query.DeclareParams(p.ParamOIDs, st.Backend.Now())
		if err != nil {
			return err
		}
	}
	st.Params = p.params
	desc, err := st.describe(p.node)
	if err == nil && desc != nil {
		p.ReturnsRows, p.Columns = true, desc.Columns()
	}
	if err == nil && p.params != nil {
		p.ParamOIDs, err = p.params.OIDs()
	}
	return err
}

func takesParams(node sql.Statement) bool {
	switch n := node.(type) {
	case *sql.Select, *sql.Insert, *sql.CreateTableAs:
		return true
	case *sql.Explain:
		return takesParams(n.Statement)
	}
	return false
}

// describe binds the queries in a statement, and describes its rows if it returns any.
func (st *statement) describe(node sql.Statement) (*slot.Desc, error) {
	switch n := node.(type) {
	case *sql.Select, *sql.Insert, *sql.Show:
		p, err := st.plan(n)
		return p.Desc, err
	case *sql.Explain:
		_, err := st.describe(n.Statement)
		return explainDesc(n), err
	case *sql.CreateTableAs:
		if n.MatView {
			st.Params = nil // REFRESH would have no values for them
		}
		_, err := st.PlanQuery(n.Query)
		if n.MatView && err != nil && pgerr.From(err).Code == pgerr.UndefinedParameter {
			err = pgerr.New(pgerr.FeatureNotSupported, "materialized views may not be defined using bound parameters")
		}
		return nil, err
	}
	return nil, nil
}

// Prepared returns a prepared statement. Only the session's own client touches those.
func (s *Session) Prepared(name string) (*Prepared, error) {
	switch p := s.prepared[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, pgerr.New(pgerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, pgerr.New(pgerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// ClosePrepared forgets a prepared statement, if there is one of that name.
func (s *Session) ClosePrepared(name string) { delete(s.prepared, name) }

// deallocate runs DEALLOCATE, with which some drivers empty their caches.
func (s *Session) deallocate(n *sql.Deallocate) (tag string, err error) {
	if n.Name == "" {
		maps.DeleteFunc(s.prepared, func(name string, _ *Prepared) bool { return name != "" })
		return "DEALLOCATE ALL", nil
	}
	_, err = s.Prepared(n.Name)
	delete(s.prepared, n.Name)
	return "DEALLOCATE", err
}
