package tamsim

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/index"
	"github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/internal/rmgr"
	"github.com/tamsim/tamsim/internal/storage/kv"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// DB is an open database. It is safe for concurrent use.
type DB struct {
	dir          string
	throwAway    bool
	engine       exec.Engine
	sessions     session.Manager
	checkpointer checkpointer
	managers     rmgr.Table
	codec        wal.Codec // or nil
	recovery     Recovery  // zero if none was needed

	closers   []func() error // in the order of opening
	closeOnce sync.Once
}

// Open opens the database in dir, recovering it if it was not closed, or makes
// one if dir is missing or empty. If dir is "", the database is in a temporary
// directory that Close removes.
func Open(dir string, opts ...Option) (*DB, error) {
	db := &DB{dir: dir}
	if err := pgerr.Catch(func() error { return db.open(newConfig(opts)) }); err != nil {
		_ = db.release() // the first error is the one that explains
		return nil, pgerr.From(err)
	}
	return db, nil
}

func (db *DB) open(cfg *config) (err error) {
	e := &db.engine
	e.Observer = cfg.observer
	e.Settings, err = cfg.resolve()
	if err != nil {
		return err
	}
	if db.dir == "" {
		db.dir, err = os.MkdirTemp("", "tamsim-")
		if err != nil {
			return err
		}
		db.throwAway = true
		db.onClose(func() error { return errors.Join(cfg.fs.RemoveAll(db.dir), os.RemoveAll(db.dir)) })
	}
	e.FS = disk.NewGuard(cfg.fs, e.Settings.Fsync)
	last, err := db.claimDirectory(cfg)
	if err != nil {
		return err
	}
	if !db.throwAway {
		disk.KeepReserve(e.FS, db.path(reserveFile))
	}
	if err := db.wire(cfg, last); err != nil {
		return err
	}
	return db.recover(last)
}

// wire opens each layer as of the last checkpoint, from the bottom up.
func (db *DB) wire(cfg *config, last control.File) (err error) {
	e := &db.engine
	e.Temp, err = disk.OpenTempDir(e.FS, db.path(tempDir))
	if err != nil {
		return err
	}
	if cfg.codec != nil {
		db.codec, err = cfg.codec(e.Settings)
		if err != nil {
			return err
		}
	}
	e.WAL, err = wal.Open(db.walConfig(last))
	if err != nil {
		return err
	}
	db.onClose(e.WAL.Close)
	e.WAL.Observe(e.Observer)
	e.Transactions, err = xact.Open(e.FS, db.path(xactDir), e.WAL, last.Transactions)
	if err != nil {
		return err
	}
	e.Catalog = catalog.New(e.WAL, last.Catalog)

	if last.HasPebble && disk.Missing(e.FS, db.path(pebbleDir)) {
		// Its tables would pass for empty ones, and its keys for free.
		return pgerr.New(pgerr.DataCorrupted, "directory %q is missing", db.path(pebbleDir))
	}
	stores := kv.New(e.FS, db.path(pebbleDir), e.FS.Fail)
	db.onClose(stores.Close)
	e.SyncStores = stores.Sync

	e.Files, err = bufmgr.New(bufmgr.Config{
		FS: e.FS, Dir: db.dir, WAL: e.WAL, Bytes: e.Settings.SharedBuffers, Checksums: last.DataChecksums, Inventory: last.Inventory,
		Logical:  e.Settings.WALLevel == settings.Logical,
		Observer: e.Observer, NameRecord: func(rec *wal.Record) string { return db.managers.Label(rec) },
	})
	if err != nil {
		return err
	}
	e.Pool = e.Files.Pool
	db.onClose(e.Files.Close)
	db.listManagers()

	env := tam.Env{
		FS: e.FS, Dir: db.dir, WAL: e.WAL, Transactions: e.Transactions, Store: stores.Store,
		Pool: e.Pool, Pages: tam.Pages{Pool: e.Pool}, OpenChunkIndex: btree.ChunkIndexes(e.Pool),
		SharedBuffers: e.Settings.SharedBuffers, DataChecksums: last.DataChecksums,
	}
	e.Dir, e.Indexes = db.dir, index.NewManager(env, e.Temp)
	e.AMs, e.Buffers, e.Scanners = map[string]tam.AM{}, cfg.buffers, cfg.scanners
	e.TriggerFunctions = cfg.triggers
	for _, name := range slices.Sorted(maps.Keys(cfg.ams)) {
		e.AMs[name], err = cfg.ams[name](env)
		if err != nil {
			return err
		}
		if closer, ok := e.AMs[name].(io.Closer); ok {
			db.onClose(closer.Close)
		}
		if err := db.managers.AddAM(name, e.AMs[name]); err != nil {
			return err
		}
	}

	db.checkpointer = checkpointer{engine: e, dir: db.dir}
	db.checkpointer.remember(last)
	e.Checkpointer = &db.checkpointer
	return nil
}

func (db *DB) path(name string) string { return filepath.Join(db.dir, name) }

func (db *DB) onClose(f func() error) { db.closers = append(db.closers, f) }

func (db *DB) release() (err error) {
	for _, f := range slices.Backward(db.closers) {
		err = errors.Join(err, pgerr.Catch(f))
	}
	return err
}

// Close cancels running statements, rolls back open transactions, and writes a
// checkpoint so that the next Open has nothing to recover. Even if it fails,
// no commit is lost.
func (db *DB) Close() (err error) {
	db.closeOnce.Do(func() {
		db.sessions.Close()
		if !db.throwAway {
			err = db.engine.CatchPanic(db.checkpointer.shutdown)
		}
		err = errors.Join(err, db.release())
		if err != nil {
			err = pgerr.From(err)
		}
	})
	return err
}
