package session

import (
	"context"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/ddl"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/sql"
)

// statement is a statement as its session runs it.
type statement struct {
	*exec.State
	session *Session
	alone   bool // the only statement of its query
	generic bool // it is kept, with its plan, for later executions
}

func (s *Session) newStatement(ctx context.Context, client *exec.Client) *statement {
	return &statement{State: s.backend.NewState(ctx, client), session: s}
}

func (st *statement) execute(node sql.Statement) (tag string, err error) {
	event.Report(st.Observer, event.StatementBegan{Counters: st.Counters})
	if endsTransaction(node) {
		return st.control(node)
	}
	if err := st.session.admit(node); err != nil {
		return "", err
	}
	defer st.limitTime()()
	return st.run(node)
}

// limitTime applies statement_timeout until the function that it returns is called.
func (st *statement) limitTime() (end func()) {
	outer, cancel := st.Context, func() {}
	if limit := st.Settings.StatementTimeout; limit > 0 {
		st.Context, cancel = context.WithTimeout(outer, limit)
	}
	st.Client.SetContext(st.Context)
	return func() {
		st.Context = outer
		st.Client.SetContext(outer)
		cancel()
	}
}

func (st *statement) run(node sql.Statement) (tag string, err error) {
	if err := st.Context.Err(); err != nil {
		return "", err
	}
	st.Backend.Begin()
	st.Backend.Tx.HasRun = true
	p, err := st.plan(node)
	if err != nil {
		return "", err
	}
	return st.Run(p)
}

// plan hands a statement to the package that knows it.
func (st *statement) plan(node sql.Statement) (exec.Plan, error) {
	switch n := node.(type) {
	case *sql.Select:
		if a := asSetConfig(n); a != nil {
			return st.planSetConfig(*a), nil
		}
		return st.PlanSelect(n)
	case *sql.Insert:
		if st.generic {
			return st.PlanGeneric(n)
		}
		return st.PlanInsert(n)
	case *sql.Show:
		return st.planShow(n.Name)
	case *sql.Copy:
		return st.PlanCopy(n)
	case *sql.Vacuum:
		return st.planVacuum(n)
	case *sql.Explain:
		return st.planExplain(n)
	}
	if p, isDDL, err := ddl.Plan(st.State, node); isDDL {
		return p, err
	}
	return exec.Plan{Run: func() (string, error) { return st.utility(node) }}, nil
}
