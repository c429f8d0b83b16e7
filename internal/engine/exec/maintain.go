package exec

import (
	"errors"
	"fmt"
	"io"

	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/partition"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/tam"
)

// Export writes a table as a heap file for PostgreSQL.
func (st *State) Export(t *catalog.Table, w io.Writer) error {
	if t.Sequence != nil {
		return WrongKind(Relation{Table: t}, sql.Table)
	}
	if t.View != nil && !t.View.Populated {
		return notPopulated(t)
	}
	if err := t.CheckStored(); err != nil {
		return err
	}
	exporter, ok := st.Engine.AMs[t.Storage.AM].(tam.Exporter)
	if !ok {
		return Relation{Table: t}.lacks("export").
			WithHint("ALTER TABLE %s SET ACCESS METHOD heap makes it one that can be exported.", sql.QuoteIdent(t.Name))
	}
	return exporter.Export(&st.Statement, t.Relation(), w)
}

// Check reports what is wrong with a table's storage, and with its indexes.
func (st *State) Check(t *catalog.Table, report func(finding string)) error {
	if t.Sequence != nil {
		_, err := st.OpenSequence(t).State()
		return err
	}
	if t.PartitionKey != nil {
		return nil
	}
	am, err := st.Engine.AM(t.Storage.AM)
	if err != nil {
		return err
	}
	if checker, ok := am.(tam.Checker); ok {
		if err := checker.Check(&st.Statement, t.Relation(), report); err != nil {
			return err
		}
	}
	table, err := st.openToRead(t)
	if err != nil {
		return err
	}
	for _, def := range indexesOf(t) {
		err = errors.Join(err, st.Engine.Indexes.Check(&st.Statement, def, am, table, st.Settings.MaintenanceWorkMem, report))
	}
	if err == nil {
		err = st.checkKeys(t, report)
	}
	if err != nil || t.PartitionOf == nil {
		return err
	}
	stray, found, err := st.FindStray(t, t, partition.NewConstraint(st.Schema(t.Temporary), t))
	if found {
		report(fmt.Sprintf("row %v violates the partition constraint", stray))
	}
	return err
}
