package ddl

import (
	"iter"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// How DDL gives a definition its files. It never changes or removes old ones.

// put makes t the definition of its name, for this transaction.
func (st *statement) put(t *catalog.Table) { st.Schema(t.Temporary).Put(t) }

// install gives t new, empty storage and indexes, and puts it in the catalog. A
// partitioned table has none.
func (st *statement) install(t *catalog.Table) error {
	switch {
	case t.PartitionKey == nil:
		if err := st.installTable(t); err != nil {
			return err
		}
		return st.buildIndexes(t, noRows)
	case t.Fillfactor != 0:
		return pgerr.New(pgerr.WrongObjectType, "cannot specify storage parameters for a partitioned table").
			WithHint("Specify storage parameters for its leaf partitions instead.")
	}
	st.put(t)
	return nil
}

// rows may be read many times.
type rows = iter.Seq2[*slot.Slot, error]

func noRows(func(*slot.Slot, error) bool) {}

func (st *statement) rowsOf(t *catalog.Table) rows {
	return func(yield func(*slot.Slot, error) bool) { st.OpenToScan(t).Scan()(yield) }
}

// installTable is install without the B-trees, which are cheaper built once the
// rows are in.
func (st *statement) installTable(t *catalog.Table) error {
	am, err := st.Engine.AM(t.Storage.AM)
	if err != nil {
		return err
	}
	for i := range t.Indexes {
		t.Indexes[i].File, t.Indexes[i].InStore = 0, false
	}
	if key := t.PrimaryKey(); key != nil {
		key.InStore = !st.indexable(t)
	}
	t.Storage, err = st.Allocate(t.Storage.AM, t.Key() != nil)
	if err != nil {
		return err
	}
	st.WillWrite(t.Storage.AM)
	st.put(t)
	return am.Create(&st.Statement, t.Relation())
}

// indexable reports whether a B-tree can point into t.
func (st *statement) indexable(t *catalog.Table) bool {
	am, ok := st.Engine.AMs[t.Storage.AM].(tam.Indexable)
	return ok && am.Indexable()
}

// buildIndexes builds those of t's indexes that have no file yet, and puts t in
// the catalog. Its lock has kept out every other writer.
func (st *statement) buildIndexes(t *catalog.Table, over rows) error {
	for i, ix := range t.Indexes {
		if ix.Built() {
			continue
		}
		if !st.indexable(t) {
			return pgerr.Unsupported("an index other than the primary key on a table that uses access method " + t.Storage.AM).
				WithDetail("It cannot fetch a row by its TID.")
		}
		s, err := st.Allocate("", false)
		if err != nil {
			return err
		}
		t.Indexes[i].File = s.File
		delete(st.TargetBlocks, t.Storage.File) // as PostgreSQL does when a table's definition changes
		err = st.Engine.Indexes.Build(&st.Statement, exec.IndexOf(t, t.Indexes[i]), over, st.Settings.MaintenanceWorkMem)
		if err != nil {
			return err
		}
	}
	st.put(t)
	return nil
}
