package ddl

import (
	"iter"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// How DDL gives a definition its files. It never changes or removes old ones.

// put makes t the definition of its name, for this transaction.
func (st *statement) put(t *catalog.Table) { st.Schema(t.Temporary).Put(t) }

// install gives t new, empty storage and indexes, and puts it in the catalog.
func (st *statement) install(t *catalog.Table) error {
	if t.PartitionKey != nil {
		return st.putPartitioned(t)
	}
	if err := st.installTable(t); err != nil {
		return err
	}
	return st.buildIndexesOver(t, func() iter.Seq2[*slot.Slot, error] { return noRows })
}

func noRows(func(*slot.Slot, error) bool) {}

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
func (st *statement) buildIndexes(t *catalog.Table) error {
	if slices.ContainsFunc(t.Indexes, func(ix catalog.Index) bool { return !ix.Built() }) {
		// The scans must see what this very statement has put in the table.
		st.Backend.Tx.NextCommand()
		if err := st.Start(true); err != nil {
			return err
		}
	}
	return st.buildIndexesOver(t, func() iter.Seq2[*slot.Slot, error] { return st.OpenToScan(t).Scan() })
}

func (st *statement) buildIndexesOver(t *catalog.Table, rows func() iter.Seq2[*slot.Slot, error]) error {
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
		err = st.Engine.Indexes.Build(&st.Statement, exec.IndexOf(t, t.Indexes[i]), rows(), st.Settings.MaintenanceWorkMem)
		if err != nil {
			return err
		}
	}
	st.put(t)
	return nil
}
