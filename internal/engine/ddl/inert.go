package ddl

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// planInert only looks for what the statement names.
func (st *statement) planInert(n *sql.Inert) (exec.Plan, error) {
	for _, name := range n.Relations {
		switch r, err := st.Relation(name.Unplaced(), xact.Share); {
		case err != nil:
			return exec.Plan{}, err
		case n.Kind != "" && n.Kind != r.Kind():
			return exec.Plan{}, exec.WrongKind(r, n.Kind)
		case n.Column != "" && r.Table.ColumnNumber(n.Column) < 0:
			return exec.Plan{}, exec.ColumnError(pgerr.UndefinedColumn, r.Table, n.Column, "does not exist")
		case n.Constraint != "" && !hasConstraint(r.Table, n.Constraint):
			return exec.Plan{}, pgerr.New(pgerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, n.Constraint, r.Name())
		}
	}
	if n.Tag == "CREATE EXTENSION" {
		st.Notice(pgerr.DuplicateObject, `extension "plpgsql" already exists, skipping`)
	}
	return exec.Done(n.Tag), nil
}
