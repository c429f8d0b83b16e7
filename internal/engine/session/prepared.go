package session

import (
	"context"
	"maps"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Prepared is a statement that has been parsed, and whose types are settled. It
// keeps no plan: each execution makes its own, with the parameters as constants.
type Prepared struct {
	ParamOIDs   []uint32
	ReturnsRows bool
	Columns     []slot.Column

	node   sql.Statement // nil for an empty query
	params *query.Params // nil for a kind of statement that takes none
}

// Prepare parses one statement and keeps it under a name. The name "" is free
// to be used again. ParamOIDs gives the types that the client insists on.
func (s *Session) Prepare(ctx context.Context, name, text string, paramOIDs []uint32, client *exec.Client) error {
	return s.do(ctx, func(ctx context.Context) error {
		if name == "" {
			delete(s.prepared, "")
		}
		nodes, err := sql.ParseNotices(text, func(n *pgerr.Error) { s.backend.Notify(client, n) })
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
	if !takesParams(p.node) {
		return st.describe(p, p.node)
	}
	p.params, err = query.DeclareParams(p.ParamOIDs)
	if err != nil {
		return err
	}
	defer st.limitTime()()
	st.Backend.Begin() // for the locks
	st.Params = p.params
	if err := st.describe(p, p.node); err != nil {
		return err
	}
	p.ParamOIDs, err = p.params.OIDs()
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

// describe binds the queries in a statement, and notes in p what rows it returns.
func (st *statement) describe(p *Prepared, node sql.Statement) error {
	switch n := node.(type) {
	case *sql.Select:
		return st.describeSelect(p, n)
	case *sql.Insert:
		return st.describeInsert(p, n)
	case *sql.CreateTableAs:
		return st.describeCreateTableAs(n)
	case *sql.Explain:
		p.returns(explainColumns(n.JSON))
		return st.describe(new(Prepared), n.Statement)
	case *sql.Show:
		// Showing changes nothing, so the way to learn the columns is to do it.
		st.Client = &exec.Client{
			Columns: func(columns []slot.Column) error { p.returns(columns); return nil },
			Row:     func([][]byte) error { return nil },
		}
		return st.show(n.Name)
	}
	return nil
}

func (p *Prepared) returns(columns []slot.Column) { p.ReturnsRows, p.Columns = true, columns }

func textColumns(title string) []slot.Column { return []slot.Column{{Name: title, Type: slot.Text}} }

func (st *statement) describeSelect(p *Prepared, n *sql.Select) error {
	if _, ok := asSetConfig(n); ok {
		p.returns(textColumns("set_config"))
		return nil
	}
	q, err := st.PlanQuery(n)
	if err == nil {
		p.returns(q.Desc().Columns())
	}
	return err
}

func (st *statement) describeInsert(p *Prepared, n *sql.Insert) error {
	t, err := st.Table(n.Table, xact.Share)
	if err != nil {
		return err
	}
	// Defaults have no parameters, and so no say in the types.
	if _, err := query.Insert(n, t.Desc(), nil, st.Env()); err != nil || n.Returning == nil {
		return err
	}
	list, err := query.Returning(n, t.Desc(), st.Env())
	if err == nil {
		p.returns(list.Desc().Columns())
	}
	return err
}

func (st *statement) describeCreateTableAs(n *sql.CreateTableAs) error {
	if n.MatView {
		st.Params = nil // REFRESH would have no values for them
	}
	_, err := st.PlanQuery(n.Query)
	if n.MatView && err != nil && pgerr.From(err).Code == pgerr.UndefinedParameter {
		return pgerr.New(pgerr.FeatureNotSupported, "materialized views may not be defined using bound parameters")
	}
	return err
}

// Prepared returns a prepared statement.
func (s *Session) Prepared(name string) (*Prepared, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.findPrepared(name)
}

func (s *Session) findPrepared(name string) (*Prepared, error) {
	switch p := s.prepared[name]; {
	case p != nil:
		return p, nil
	case name == "":
		return nil, pgerr.New(pgerr.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, pgerr.New(pgerr.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// ClosePrepared forgets a prepared statement, if there is one of that name.
func (s *Session) ClosePrepared(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.prepared, name)
}

// deallocate runs DEALLOCATE, with which some drivers empty their caches.
func (s *Session) deallocate(n *sql.Deallocate) (tag string, err error) {
	if n.Name == "" {
		maps.DeleteFunc(s.prepared, func(name string, _ *Prepared) bool { return name != "" })
		return "DEALLOCATE ALL", nil
	}
	_, err = s.findPrepared(n.Name)
	delete(s.prepared, n.Name)
	return "DEALLOCATE", err
}
