package ddl

import (
	"strings"

	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/sql"
)

// statement is a statement that changes the catalog.
type statement struct {
	*exec.State
	casualties []casualty // not yet reported
}

// Plan plans a statement if it is DDL, and reports whether it is.
func Plan(state *exec.State, node sql.Statement) (p exec.Plan, isDDL bool, err error) {
	st := &statement{State: state}
	st.Verb = verbOf(node)
	switch n := node.(type) {
	case *sql.CreateTable:
		p, err = st.planCreateTable(n)
	case *sql.CreateTableAs:
		p, err = st.planCreateTableAs(n)
	case *sql.Refresh:
		p, err = st.planRefresh(n)
	case *sql.CreateIndex:
		p, err = st.planCreateIndex(n)
	case *sql.CreateSequence:
		p, err = st.planCreateSequence(n)
	case *sql.AlterSequence:
		p, err = st.planAlterSequence(n)
	case *sql.Alter:
		p, err = st.planAlter(n)
	case *sql.AlterPartition:
		p, err = st.planAlterPartition(n)
	case *sql.Truncate:
		p, err = st.planTruncate(n)
	case *sql.Drop:
		p, err = st.planDrop(n)
	case *sql.Inert:
		p, err = st.planInert(n)
	case *sql.CreateFunction:
		p = change("CREATE FUNCTION", func() error { return st.createFunction(n) })
	case *sql.DropFunction:
		p = change("DROP FUNCTION", func() error { return st.dropFunctions(n) })
	case *sql.CreateTrigger:
		p = change("CREATE TRIGGER", func() error { return st.createTrigger(n) })
	case *sql.DropTrigger:
		p = change("DROP TRIGGER", func() error { return st.dropTrigger(n) })
	default:
		return p, false, nil
	}
	return p, true, err
}

func verbOf(node sql.Statement) string {
	switch n := node.(type) {
	case *sql.CreateTable:
		return ""
	case *sql.CreateIndex:
		return "CREATE INDEX"
	case *sql.Refresh:
		return "REFRESH MATERIALIZED VIEW"
	case *sql.Truncate:
		return "TRUNCATE"
	case *sql.Drop:
		return "DROP " + strings.ToUpper(string(n.Kind))
	}
	return "ALTER TABLE"
}

// change is the plan of a statement that does all its work, and finds most of its
// faults, while it runs. What it has done by then is undone by the abort.
func change(tag string, run func() error) exec.Plan {
	return exec.Plan{Writes: true, Run: func() (string, error) { return tag, run() }}
}
