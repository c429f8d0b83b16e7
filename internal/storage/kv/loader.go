//go:build !wasm

package kv

import (
	"context"
	"fmt"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	pebblefs "github.com/cockroachdb/pebble/v2/vfs"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam"
)

const (
	// loadPrefix starts the name of an sstable that is not ingested yet.
	loadPrefix = "load-"
	// A load is read mostly by scans, so its blocks can be large.
	loadBlockSize = 16 << 10
)

// loader builds an sstable in Pebble's directory, then has Pebble link it into
// the tree. The file is synced first, so the load needs no log.
type loader struct {
	store
	path  string
	table *sstable.Writer // nil once ended
	key   []byte
}

func (s store) Load() (tam.Loader, error) {
	db := s.db
	l := &loader{store: s, path: db.fs.PathJoin(db.dir, fmt.Sprintf("%s%d.sst", loadPrefix, db.loads.Add(1)))}
	err := db.change(func(p *pebble.DB) error {
		file, err := db.fs.Create(l.path, pebblefs.WriteCategoryUnspecified)
		if err != nil {
			return err
		}
		opts := db.options.MakeWriterOptions(0, p.TableFormat())
		opts.BlockSize, opts.FilterPolicy = loadBlockSize, nil
		l.table = sstable.NewWriter(objstorageprovider.NewFileWritable(file), opts)
		return nil
	})
	if err != nil {
		l.Abort()
		return nil, err
	}
	return l, nil
}

func (l *loader) Add(key, value []byte) error {
	l.key = l.appendKey(l.key[:0], key)
	return classify(l.table.Set(l.key, value))
}

func (l *loader) Finish() error {
	err := classify(l.table.Close())
	l.table = nil
	if err == nil {
		err = l.db.change(func(p *pebble.DB) error { return p.Ingest(context.Background(), []string{l.path}) })
	}
	if err != nil || l.key == nil { // else Pebble has taken the file
		l.remove()
	}
	return err
}

func (l *loader) Abort() {
	if l.table != nil {
		_ = l.table.Close() // only to stop its goroutine and close the file
		l.table = nil
		l.remove()
	}
}

// remove deletes the file even past a blown fuse. No manifest lists this name,
// and a full disk wants the space.
func (l *loader) remove() { _ = disk.Discard(l.db.fs.FS, l.path) }
