package tamsim

import (
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

const (
	lockFile    = "tamsim.lock"
	walDir      = "pg_wal"
	xactDir     = "pg_xact"
	reserveFile = "tamsim.reserve"
	tempDir     = "pgsql_tmp"
	pebbleDir   = "pebble"

	// creatingFile marks a directory whose creation has not finished. Without
	// it, that would look like a database that has lost its control file.
	creatingFile = "tamsim.creating"
)

// claimDirectory locks the data directory, first creating it if need be, and
// returns its control file.
func (db *DB) claimDirectory(cfg *config) (last control.File, err error) {
	e := &db.engine
	// Look before locking, so as to leave nothing in a directory that is not ours.
	if _, err := db.needsCreating(); err != nil {
		return last, err
	}
	if err := makeDurableDir(e.FS, db.dir); err != nil {
		return last, err
	}
	lock, err := e.FS.Lock(db.path(lockFile))
	if errors.Is(err, vfs.ErrLocked) {
		return last, pgerr.New(pgerr.ObjectInUse, "data directory %q is in use", db.dir).
			WithHint("It may be open only once at a time. To share it, use tamsim serve.")
	} else if err != nil {
		return last, err
	}
	db.onClose(lock.Close)

	create, err := db.needsCreating()
	if err == nil && create {
		err = db.create(cfg)
	}
	if err == nil {
		err = db.finishCreating()
	}
	if err != nil {
		return last, err
	}
	last, err = control.Read(e.FS, db.dir)
	if err != nil {
		return last, err
	}
	return last, db.adoptFixedSettings(cfg, last)
}

func (db *DB) needsCreating() (bool, error) {
	names, err := db.engine.FS.List(db.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == lockFile || name == "lost+found" || strings.HasPrefix(name, ".s.PGSQL.")
	})
	switch {
	case err != nil:
		return false, err
	case slices.Contains(names, control.Name):
		return false, nil
	case len(names) == 0 || slices.Contains(names, creatingFile):
		return true, nil
	}
	return false, pgerr.New(pgerr.ObjectNotInPrerequisiteState,
		"directory %q is not empty, and is not a tamsim data directory", db.dir).
		WithDetail("It has no file %q.", control.Name).
		WithHint("For a new database, name a directory that is empty or does not exist.")
}

// makeDurableDir makes dir and its missing parents so that a crash keeps them.
func makeDurableDir(fsys vfs.FS, dir string) error {
	parent := parentOf(dir)
	if _, err := fsys.Size(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeDurableDir(fsys, parent); err != nil {
		return err
	}
	if err := fsys.MkdirAll(dir); err != nil {
		return err
	}
	return fsys.SyncDir(parent)
}

// create is initdb: an empty log with one checkpoint, and a control file that
// points at it.
func (db *DB) create(cfg *config) error {
	fsys, set := db.engine.FS, db.engine.Settings
	if cfg.fs == vfs.OS {
		if err := os.Chmod(db.dir, 0o700); err != nil {
			return err
		}
	}
	marker, err := fsys.OpenReadWrite(db.path(creatingFile))
	if err != nil {
		return err
	}
	if err := errors.Join(marker.Close(), fsys.SyncDir(db.dir)); err != nil {
		return err
	}
	if err := errors.Join(disk.MakeEmpty(fsys, db.path(walDir)), disk.MakeEmpty(fsys, db.path(xactDir))); err != nil {
		return err
	}
	if err := fsys.SyncDir(db.dir); err != nil {
		return err
	}

	first := control.File{
		SystemID: rand.Uint64(), WALSegmentSize: set.WALSegmentSize, DataChecksums: set.DataChecksums,
		Shutdown: true, Transactions: xact.Initial, Catalog: catalog.Initial,
	}
	log, err := wal.Create(db.walConfig(first))
	if err != nil {
		return err
	}
	first.Redo = log.BeginCheckpoint()
	return errors.Join(finishCheckpoint(fsys, db.dir, log, &first, set, new(Counters)), log.Close())
}

// finishCreating removes the mark of a new directory, once its name and its
// control file's are durable: whoever made them may have died before syncing.
// If a crash brings the mark back, this runs again.
func (db *DB) finishCreating() error {
	fsys := db.engine.FS
	if disk.Missing(fsys, db.path(creatingFile)) {
		return nil
	}
	// A parent that we may not read is not one in which we made the directory.
	if err := fsys.SyncDir(parentOf(db.dir)); err != nil && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	if err := fsys.SyncDir(db.dir); err != nil {
		return err
	}
	return fsys.Remove(db.path(creatingFile))
}

func parentOf(dir string) string { return filepath.Dir(strings.TrimRight(dir, `/`)) }

func (db *DB) walConfig(last control.File) wal.Config {
	return wal.Config{
		FS: db.engine.FS, Dir: db.path(walDir), SystemID: last.SystemID, Codec: db.codec,
		SegmentSize: last.WALSegmentSize, NoFullPageWrites: !db.engine.Settings.FullPageWrites,
	}
}

// adoptFixedSettings takes over the settings that shaped the directory's files,
// and refuses a wish for others.
func (db *DB) adoptFixedSettings(cfg *config, last control.File) error {
	set, err := cfg.resolve(
		settings.Assignment{Name: "data_checksums", Value: strconv.FormatBool(last.DataChecksums)},
		settings.Assignment{Name: "wal_segment_size", Value: strconv.Itoa(last.WALSegmentSize)},
	)
	if err != nil {
		return err
	}
	if set.DataChecksums != last.DataChecksums || set.WALSegmentSize != last.WALSegmentSize {
		return pgerr.New(pgerr.CantChangeRuntimeParam, "data_checksums and wal_segment_size cannot be changed in an existing data directory").
			WithDetail("%q was created with data_checksums=%t and wal_segment_size=%dMB.", db.dir, last.DataChecksums, last.WALSegmentSize>>20)
	}
	db.engine.Settings = set
	return nil
}
