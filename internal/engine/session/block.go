package session

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/ddl"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/tam"
)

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
