package session

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// visit is look, with one table locked and a snapshot.
func (s *Session) visit(ctx context.Context, name string, mode xact.Mode, work func(*statement, *catalog.Table) error) error {
	return s.look(ctx, func(st *statement) error {
		t, err := st.Table(sql.Name{Schema: sql.Public, Text: name}, mode)
		if err := cmp.Or(err, st.Start(false)); err != nil {
			return err
		}
		return errors.Join(work(st, t), st.EndCommand())
	})
}

// planVacuum accepts what a load script ends with. Rows are never deleted, and no
// planner wants statistics.
func (st *statement) planVacuum(n *sql.Vacuum) (exec.Plan, error) {
	if n.Verb == "VACUUM" && (st.session.status != Idle || !st.alone) {
		return exec.Plan{}, pgerr.New(pgerr.ActiveSQLTransaction, "VACUUM cannot run inside a transaction block")
	}
	for _, name := range n.Tables {
		if _, err := st.Relation(name.Unplaced(), xact.Share); err != nil {
			return exec.Plan{}, err
		}
	}
	st.Notice(pgerr.SuccessfulCompletion, "%s does nothing in tamsim", n.Verb)
	return exec.Done(n.Verb), nil
}

// Export writes a table as a heap file for PostgreSQL.
func (s *Session) Export(ctx context.Context, name string, w io.Writer) error {
	return s.visit(ctx, name, xact.Share, func(st *statement, t *catalog.Table) error { return st.Export(t, w) })
}

// Check reports what is wrong with a table. It keeps writers out meanwhile, since
// work half done looks like damage.
func (s *Session) Check(ctx context.Context, name string, report func(finding string)) error {
	return s.visit(ctx, name, xact.Exclusive, func(st *statement, t *catalog.Table) error { return st.Check(t, report) })
}
