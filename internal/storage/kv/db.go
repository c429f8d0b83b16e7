//go:build !wasm

package kv

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/cockroachdb/pebble/v2"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Available says that this build has Pebble.
const Available = true

// DB is a Pebble database that may not be open yet, or exist.
type DB struct {
	fs  *fuse
	dir string

	mu      sync.Mutex
	pebble  *pebble.DB
	options *pebble.Options
	closed  bool
	users   sync.WaitGroup // of pebble, which panics if closed under them

	syncing         sync.Mutex
	written, synced atomic.Uint64 // counts of writes
	loads           atomic.Uint64 // names the loaders' files
}

// New returns the database in dir, without touching the disk. It calls fail
// once, on any goroutine, when a write or a sync first fails. That function
// must not call the DB.
func New(fs vfs.FS, dir string, fail func(error)) *DB {
	f := &fuse{FS: fs, memory: vfs.NewMem(), fail: fail}
	f.synced.note = disk.Note{FS: fs, Name: filepath.Join(dir, syncedFile)}
	_ = f.memory.MkdirAll(dir) // nothing is in its way
	return &DB{fs: f, dir: dir}
}

// Store returns the store that goes with a file number.
func (db *DB) Store(file tam.FileNumber) tam.Store { return store{db, file} }

// Sync makes every finished write durable. Callers that queue up behind one
// sync are all served by the next.
func (db *DB) Sync() error {
	wanted := db.written.Load()
	if db.synced.Load() >= wanted {
		return db.fs.err()
	}
	db.syncing.Lock()
	defer db.syncing.Unlock()
	if db.synced.Load() >= wanted {
		return db.fs.err()
	}
	covered := db.written.Load()
	err := db.change(func(p *pebble.DB) error { return p.LogData(nil, pebble.Sync) })
	if err == nil {
		db.synced.Store(covered)
	}
	return err
}

// Close waits for the calls under way, and closes Pebble if it is open. It
// returns the failure that stopped writes, if one did.
func (db *DB) Close() error {
	db.mu.Lock()
	again := db.closed
	db.closed = true
	db.mu.Unlock()
	if again {
		return nil
	}
	db.users.Wait()
	var err error
	if db.pebble != nil {
		err = db.pebble.Close()
		db.fs.try(db.fs.synced.note.Sync)
	}
	db.fs.synced.note.Close()
	return cmp.Or(db.fs.err(), err)
}

// read calls f with Pebble, unless there is no database and so nothing to read.
func (db *DB) read(f func(*pebble.DB) error) error {
	p, err := db.acquire(false)
	if p == nil {
		return err
	}
	defer db.users.Done()
	return classify(f(p))
}

// change calls f with Pebble. The fuse hides failures from Pebble, so it is
// the fuse, and not only f, that says whether the change was made.
func (db *DB) change(f func(*pebble.DB) error) error {
	if err := db.fs.err(); err != nil {
		return err
	}
	p, err := db.acquire(true)
	if err == nil {
		defer db.users.Done()
		err = f(p)
	}
	return cmp.Or(db.fs.err(), classify(err))
}

// acquire returns Pebble and adds a user, or returns nil if the database is
// neither there nor to be created.
func (db *DB) acquire(create bool) (*pebble.DB, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return nil, pgerr.New(pgerr.AdminShutdown, "the database is closed")
	}
	if db.pebble == nil {
		if !create && disk.Missing(db.fs.FS, db.dir) {
			return nil, nil
		}
		if err := db.open(); err != nil {
			return nil, cmp.Or(db.fs.err(), classify(err))
		}
	}
	db.users.Add(1)
	return db.pebble, nil
}

func (db *DB) open() error {
	names, err := db.fs.List(db.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := db.fs.synced.verify(); err != nil {
		return err
	}
	if err := checkManifest(db.fs, db.dir, names); err != nil {
		return err
	}
	for _, name := range names {
		// A crash cut these loads short, and format 2 noted a clean close in the other.
		if strings.HasPrefix(name, loadPrefix) || name == "closed" {
			_ = db.fs.Remove(db.fs.PathJoin(db.dir, name)) // a failure blows the fuse
		}
	}
	db.options = db.newOptions()
	db.pebble, err = pebble.Open(db.dir, db.options)
	// Pebble does not count a file that is missing, cut short or at odds with its options as corruption.
	_, ofSystem := errors.AsType[syscall.Errno](err)
	if errors.Is(err, fs.ErrNotExist) || err != nil && !ofSystem && !pebble.IsCorruptionError(err) {
		return pgerr.New(pgerr.DataCorrupted, "invalid file in directory %q: %w", db.dir, err)
	}
	return err
}

// classify gives Pebble's errors a SQLSTATE.
func classify(err error) error {
	switch {
	case err == nil:
		return nil
	case pebble.IsCorruptionError(err):
		if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
			return pgerr.New(pgerr.DataCorrupted, "invalid data in file %q: %w", info.Path, info.Details)
		}
		return pgerr.New(pgerr.DataCorrupted, "invalid data in the key-value store: %w", err)
	}
	e := pgerr.From(err)
	if e.Code == pgerr.InternalError {
		e.Code = pgerr.IOError
	}
	return e
}
