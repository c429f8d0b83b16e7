package ddl

import (
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/sql"
)

// A temporary table is an unlogged one in a schema that only its session has.
// Unlike in PostgreSQL, its pages go through the shared pool.

// OnCommit carries out the ON COMMIT of each temporary table, as the last of the
// transaction's work. One that did not write to them leaves nothing to do.
func OnCommit(state *exec.State) error {
	st := &statement{State: state}
	tx := st.Backend.Tx
	if !tx.UsedTemp || tx.XID() == 0 {
		return nil
	}
	if err := st.Start(true); err != nil {
		return err
	}
	temp := st.Schema(true)
	return each(temp.Tables(), func(t *catalog.Table) error {
		switch t = temp.Table(t.Name); {
		case t == nil: // it went with one before it
		case t.OnCommit == sql.DeleteRows:
			return st.install(t.Clone())
		case t.OnCommit == sql.DropTable:
			return st.reportCasualties(true, st.dropTables(exec.Relation{Table: t}))
		}
		return nil
	})
}

// DropTemp drops all of the session's temporary tables and sequences.
func DropTemp(state *exec.State) error {
	temp := state.Schema(true)
	tables := temp.Tables()
	for _, t := range tables {
		temp.Drop(t.Name)
	}
	return state.Start(len(tables) > 0) // only a transaction with an id publishes its DDL
}
