package inspect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// Directory is what a tamsim data directory says of itself, learnt without
// opening it: that would recover it, and so repair what one came to look at.
type Directory struct {
	// Closed says that the files are complete. Otherwise the WAL may hold
	// changes that the pages lack.
	Closed bool

	path    string
	catalog *catalog.Catalog
	fates   map[tam.XID]tam.Status // those that the WAL gives
}

// ReadDirectory reads the control file, and the WAL since its checkpoint as far
// as that can be read.
func ReadDirectory(ctx context.Context, path string, records wal.Describer) (*Directory, error) {
	last, err := control.Read(vfs.OS, path)
	if err != nil {
		return nil, err
	}
	d := &Directory{catalog: catalog.New(nil, last.Catalog), Closed: last.Shutdown, path: path, fates: map[tam.XID]tam.Status{}}
	for r, err := range (Log{Dir: path, Start: last.Redo, Exact: true, Records: records}).All() {
		if cmp.Or(err, ctx.Err()) != nil || d.catalog.Redo(r) != nil {
			break
		}
		d.Closed = d.Closed && r.LSN < last.End
		switch walrec.KindOf(r) {
		case walrec.Commit:
			d.fates[r.XID] = tam.Committed
		case walrec.Abort:
			d.fates[r.XID] = tam.Aborted
		}
	}
	return d, ctx.Err()
}

// ReadBlock returns a page of a table or an index as it is on disk, and its columns.
// The name is exact, or else folded as SQL would fold it.
func (d *Directory) ReadBlock(name string, n uint32) (*Block, *slot.Desc, error) {
	name = sql.TruncateName(name)
	t := cmp.Or(d.catalog.Public.Table(name), d.catalog.Public.Table(strings.ToLower(name)))
	if t == nil {
		return d.readIndexBlock(name, n)
	}
	if err := t.CheckStored(); err != nil {
		return nil, nil, err
	}
	b, err := ReadBlock(filepath.Join(d.path, smgr.ID{Number: t.Storage.File}.String()), n)
	if err != nil && pgerr.From(err).Code == pgerr.UndefinedFile && t.Storage.AM != "heap" {
		err = pgerr.New(pgerr.WrongObjectType, "table %q has no pages: its access method is %s", name, t.Storage.AM)
	}
	if err != nil {
		return nil, nil, err
	}
	b.Fate = d.fate
	return b, t.Desc(), nil
}

func (d *Directory) readIndexBlock(name string, n uint32) (*Block, *slot.Desc, error) {
	t, ix := d.catalog.Public.Index(name)
	if ix == nil {
		t, ix = d.catalog.Public.Index(strings.ToLower(name))
	}
	switch {
	case ix == nil:
		return nil, nil, pgerr.New(pgerr.UndefinedTable, `relation "%s" does not exist`, name)
	case t.PartitionKey != nil:
		return nil, nil, t.CheckStored()
	case ix.InStore:
		return nil, nil, pgerr.New(pgerr.WrongObjectType, "index %q has no pages: it is kept in Pebble", name)
	}
	b, err := ReadBlock(filepath.Join(d.path, smgr.ID{Number: ix.File}.String()), n)
	return b, t.KeyDesc(ix), err
}

func (d *Directory) fate(xid tam.XID) tam.Status {
	if fate, ok := d.fates[xid]; ok {
		return fate
	}
	return readFate(filepath.Join(d.path, "pg_xact"), xid)
}

// fatesNear finds the pg_xact of a relation's file, which is in base/ for us and
// in base/DATABASE/ for PostgreSQL. Without one it returns nil.
func fatesNear(path string) func(tam.XID) tam.Status {
	dir, _ := filepath.Abs(path) // after a failure, no folder is called base
	for range 2 {
		dir = filepath.Dir(dir)
		xact := filepath.Join(dir, "..", "pg_xact")
		if _, err := os.Stat(xact); err == nil && filepath.Base(dir) == "base" {
			return func(xid tam.XID) tam.Status { return readFate(xact, xid) }
		}
	}
	return nil
}

// readFate reads a transaction's two bits. Where there are none, it is in progress.
func readFate(dir string, xid tam.XID) tam.Status {
	const perByte, perFile = 4, 1 << 20
	var bits [1]byte
	if file, err := os.Open(filepath.Join(dir, fmt.Sprintf("%04X", xid/perFile))); err == nil {
		_, _ = file.ReadAt(bits[:], int64(xid%perFile/perByte))
		_ = file.Close()
	}
	return tam.Status(bits[0] >> (xid % perByte * 2) & 3)
}
