package index

import (
	"iter"
	"sync"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Def describes an index.
type Def struct {
	btree.Def

	// InStore marks a primary key that is kept in Pebble: that of a table of
	// format 1, or of an access method that is not [tam.Indexable]. File is then
	// the table's.
	InStore bool
}

// Manager holds a database's indexes. Sessions call it concurrently.
type Manager struct {
	env     btree.Env
	stores  func(tam.FileNumber) tam.Store
	storing sync.Mutex // held from the look for a key in a store until it is set
}

// NewManager returns a manager whose B-trees are in the pool, and whose sorts
// spill to temp.
func NewManager(env tam.Env, temp *disk.TempDir) *Manager {
	return &Manager{
		env:    btree.Env{Pool: env.Pool, Transactions: env.Transactions, CreateTemp: temp.Create, QuoteName: sql.QuoteIdent},
		stores: env.Store,
	}
}

// Empty makes an index anew, with no entry.
func (m *Manager) Empty(st *tam.Statement, def Def) error {
	if def.InStore {
		return m.DropInStore(def.File)
	}
	if err := m.env.Pool.Drop(def.File); err != nil {
		return err
	}
	return btree.Build(&m.env, st, def.Def, btree.NoRows, 0)
}

// Build makes an index of a table's rows, and sorts them within so many bytes of
// memory. Writers must have been locked out before the scan's snapshot was taken.
func (m *Manager) Build(st *tam.Statement, def Def, rows iter.Seq2[*slot.Slot, error], memory int) error {
	if def.InStore {
		return m.openStored(st, def, nil).build(rows)
	}
	return btree.Build(&m.env, st, def.Def, rows, memory)
}

// Check reports each fault of an index, and each way in which it disagrees with
// the rows that st sees in its table. It returns an error only if it could not look.
func (m *Manager) Check(st *tam.Statement, def Def, am tam.AM, table tam.Table, memory int, report func(string)) error {
	if def.InStore {
		return m.openStored(st, def, nil).check(table.Scan(), report)
	}
	tree, err := m.openTree(st, def, table)
	if err != nil {
		return err
	}
	// Only rows that are in the WAL are sure to survive whenever their entries do.
	_, logs := am.(tam.Redoer)
	return tree.Check(table.Scan(), memory, logs, report)
}

func (m *Manager) openTree(st *tam.Statement, def Def, table tam.Table) (*btree.Tree, error) {
	rows, ok := table.(tam.Fetcher)
	if !ok {
		return nil, pgerr.New(pgerr.FeatureNotSupported, `the access method of table "%s" cannot fetch rows for index "%s"`, def.Table, def.Name).
			WithHint("Each table of a tam.Indexable must be a tam.Fetcher.")
	}
	tree, err := btree.Open(&m.env, st, def.Def)
	if err != nil {
		return nil, err
	}
	tree.Rows = rows
	return tree, nil
}
