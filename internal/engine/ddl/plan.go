package ddl

import (
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/sql"
)

// statement is a statement that changes the catalog.
type statement struct {
	*exec.State
	named      []string   // what it was told to drop
	casualties []casualty // what else that takes along
}

// Plan plans a statement if it is DDL, and reports whether it is.
func Plan(state *exec.State, node sql.Statement) (p exec.Plan, isDDL bool, err error) {
	st := &statement{State: state}
	upper := func(kind sql.RelationKind) string { return strings.ToUpper(string(kind)) }
	switch n := node.(type) {
	case *sql.CreateTableAs:
		p, err = st.planCreateTableAs(n)
	case *sql.Refresh:
		p, err = st.planRefresh(n)
	case *sql.Inert:
		p, err = exec.Done(n.Tag), st.checkInert(n)
	case *sql.CreateTable:
		p = command(st, "CREATE TABLE", st.createTable, n)
	case *sql.CreateIndex:
		p = command(st, "CREATE INDEX", st.createIndex, n)
	case *sql.CreateSequence:
		p = command(st, "CREATE SEQUENCE", st.createSequence, n)
	case *sql.CreateFunction:
		p = command(st, "CREATE FUNCTION", st.createFunction, n)
	case *sql.CreateTrigger:
		p = command(st, "CREATE TRIGGER", st.createTrigger, n)
	case *sql.Alter:
		p = command(st, "ALTER "+upper(n.Kind), st.alterRelation, n)
	case *sql.AlterPartition:
		p = command(st, "ALTER "+upper(n.Kind), st.alterPartition, n)
	case *sql.AlterSequence:
		p = command(st, "ALTER SEQUENCE", st.alterSequence, n)
	case *sql.Truncate:
		p = command(st, "TRUNCATE TABLE", st.truncate, n)
	case *sql.Drop:
		p = command(st, "DROP "+upper(n.Kind), st.drop, n)
	case *sql.DropFunction:
		p = command(st, "DROP FUNCTION", st.dropFunctions, n)
	case *sql.DropTrigger:
		p = command(st, "DROP TRIGGER", st.dropTrigger, n)
	default:
		return p, false, nil
	}
	return p, true, err
}

// command is the plan of a statement that takes its locks, and finds its faults,
// while it runs. What it has done by then is undone by the abort.
func command[N sql.Statement](st *statement, tag string, run func(N) error, n N) exec.Plan {
	st.Verb = tag
	return exec.Plan{Writes: true, Run: func() (string, error) { return tag, run(n) }}
}

// catchUp comes before a scan. It lets that see the rows of those whom the locks
// waited for, and those that this very statement has stored.
func (st *statement) catchUp() error {
	st.Backend.Tx.NextCommand()
	return st.Start(true)
}

// each does the same with all the items, up to the first for which it fails.
func each[T any](items []T, do func(T) error) error {
	for _, item := range items {
		if err := do(item); err != nil {
			return err
		}
	}
	return nil
}

// inTurn takes the steps, up to the first that fails.
func inTurn(steps ...func() error) error {
	return each(steps, func(step func() error) error { return step() })
}

// checkInert is all that COMMENT, GRANT and their like do: it looks for what they name.
func (st *statement) checkInert(n *sql.Inert) error {
	if n.Tag == "CREATE EXTENSION" {
		st.Notice(pgerr.DuplicateObject, `extension "plpgsql" already exists, skipping`)
	}
	return each(n.Relations, func(name sql.Name) error {
		switch r, err := st.Relation(name.Unplaced(), xact.Share); {
		case err != nil:
			return err
		case n.Kind != "" && n.Kind != r.Kind():
			return exec.WrongKind(r, n.Kind)
		case n.Column != "" && r.Table.Column(n.Column) == nil:
			return noColumn(r.Table, n.Column)
		case n.Constraint != "" && !r.Table.HasConstraint(n.Constraint):
			return pgerr.New(pgerr.UndefinedObject, `constraint "%s" for table "%s" does not exist`, n.Constraint, r.Name())
		}
		return nil
	})
}
