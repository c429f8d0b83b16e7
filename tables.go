package tamsim

import (
	"context"
	"io"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// TableInfo describes a committed table or materialized view.
type TableInfo struct {
	Name     string
	AM       string
	Desc     *slot.Desc
	Path     string // its file, relative to the data directory; "" if it has none
	Unlogged bool
	MatView  bool
	// Partitioned says that its rows are in its partitions, and it has no storage.
	Partitioned bool
}

// Table describes the table with exactly this name.
func (db *DB) Table(name string) (TableInfo, error) {
	t := db.engine.Catalog.Public.Table(name)
	if t == nil || t.Sequence != nil {
		return TableInfo{}, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name)
	}
	return db.describe(t), nil
}

// Tables describes every table, in order of name.
func (db *DB) Tables() []TableInfo {
	var infos []TableInfo
	for _, t := range db.engine.Catalog.Public.Tables() {
		if t.Sequence == nil {
			infos = append(infos, db.describe(t))
		}
	}
	return infos
}

func (db *DB) describe(t *catalog.Table) TableInfo {
	info := TableInfo{Name: t.Name, AM: t.Storage.AM, Desc: t.Desc(), Unlogged: t.Unlogged, MatView: t.View != nil}
	info.Partitioned = t.PartitionKey != nil
	if l, ok := db.engine.AMs[info.AM].(tam.Locator); ok && !info.Partitioned {
		info.Path = l.Path(t.Relation())
	}
	return info
}

// Export writes a table's visible rows as a frozen heap file that PostgreSQL 18
// can use in place of an empty table's.
func (db *DB) Export(ctx context.Context, table string, w io.Writer) error {
	return db.sessions.New(&db.engine).Export(ctx, table, w)
}
