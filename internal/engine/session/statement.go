package session

import (
	"context"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/ddl"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/tam"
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

// Transaction blocks: what BEGIN, COMMIT, ROLLBACK and an error do to a session.

func endsTransaction(node sql.Statement) bool {
	switch node.(type) {
	case *sql.Commit, *sql.Rollback:
		return true
	}
	return false
}

// admit lets a block that has failed do nothing but end.
func (s *Session) admit(node sql.Statement) error {
	if s.status == Failed && !endsTransaction(node) {
		return pgerr.New(pgerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	}
	return nil
}

// fail is what an error does to the transaction.
func (s *Session) fail() {
	s.abort(new(tam.Counters))
	if s.status == InTransaction {
		s.status = Failed
	}
}

// control runs BEGIN, COMMIT or ROLLBACK.
func (st *statement) control(node sql.Statement) (tag string, err error) {
	s := st.session
	was := s.status
	if begin, ok := node.(*sql.Begin); ok {
		if was == InTransaction {
			st.Warn(pgerr.ActiveSQLTransaction, "there is already a transaction in progress")
		}
		s.status = InTransaction
		return begin.Tag, nil
	}
	if was == Idle {
		st.Warn(pgerr.NoActiveSQLTransaction, "there is no transaction in progress")
	}
	s.status = Idle
	if _, ok := node.(*sql.Commit); ok && was != Failed {
		return "COMMIT", st.commit()
	}
	s.abort(st.Counters)
	return "ROLLBACK", nil
}

// commit ends the session's transaction, if it has one. After an error the
// caller must abort.
func (st *statement) commit() error {
	st.session.closePortals()
	if st.Backend.Tx == nil {
		return nil
	}
	if err := st.FireDeferred(); err != nil {
		return err
	}
	if err := ddl.OnCommit(st.State); err != nil {
		return err
	}
	return st.Commit()
}

func (s *Session) abort(counters *tam.Counters) {
	s.closePortals()
	s.backend.Abort(counters)
}
