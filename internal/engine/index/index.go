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
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Def describes an index.
type Def struct {
	Name, Table string
	File        tam.FileNumber // the index's own
	Desc        *slot.Desc     // the table's
	Columns     []int          // positions in Desc, at most 32
	Unique      bool
	Fillfactor  int // 0 is the default
	Unlogged    bool

	// InStore marks a primary key that is kept in Pebble: that of a table of
	// format 1, or of an access method that is not [tam.Indexable]. File is then
	// the table's.
	InStore bool
}

func (d *Def) tree() btree.Def {
	return btree.Def{
		Name: d.Name, Table: d.Table, File: d.File, Desc: d.Desc, Columns: d.Columns,
		Unique: d.Unique, Fillfactor: d.Fillfactor, Unlogged: d.Unlogged,
	}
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

// Create makes an empty index.
func (m *Manager) Create(st *tam.Statement, def Def) error {
	return m.Build(st, def, func(func(*slot.Slot, error) bool) {}, 0)
}

// Build makes an index of a table's rows, and sorts them within so many bytes of
// memory. Writers must have been locked out before the scan's snapshot was taken.
func (m *Manager) Build(st *tam.Statement, def Def, rows iter.Seq2[*slot.Slot, error], memory int) error {
	if def.InStore {
		return m.openStored(st, def, nil).build(rows)
	}
	return btree.Build(&m.env, st, def.tree(), rows, memory)
}

// Drop removes a B-tree, if it is there.
func (m *Manager) Drop(file tam.FileNumber) error { return m.env.Pool.Drop(file) }

// Size returns the bytes that an index takes on disk.
func (m *Manager) Size(def Def) (int64, error) {
	if def.InStore {
		return m.store(def.File).Size()
	}
	return m.env.Pool.Size(def.File)
}

// Path returns a B-tree's file, within the data directory.
func (*Manager) Path(def Def) string { return bufmgr.Path(def.File) }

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
	tree, err := btree.Open(&m.env, st, def.tree())
	if err != nil {
		return nil, err
	}
	tree.Rows = rows
	return tree, nil
}
