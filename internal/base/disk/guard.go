// Package disk stands between the engine and its file system.
//
// When fsync fails, the kernel may have thrown the dirty pages away and marked
// them clean, so that a second fsync succeeds and means nothing. The only safe
// course is to write nothing more, and let recovery rebuild from the WAL. A
// [Guard] sees every sync of every part of the engine, and enforces that in one
// place. It is also where fsync=off takes effect.
//
// PostgreSQL's counterpart is fd.c, which panics at that point.
package disk

import (
	"errors"
	"io/fs"
	"sync/atomic"
	"syscall"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Guard is a file system that stops writing after its first failed sync.
type Guard struct {
	vfs.FS
	fsync   bool
	failure atomic.Pointer[error]
}

// NewGuard wraps fs. Without fsync, syncs succeed and do nothing.
func NewGuard(fs vfs.FS, fsync bool) *Guard { return &Guard{FS: fs, fsync: fsync} }

// Fail stops all writes, as a failed sync does. The first cause is kept.
func (g *Guard) Fail(cause error) { g.failure.CompareAndSwap(nil, &cause) }

// Err returns nil while writes are allowed.
func (g *Guard) Err() error {
	cause := g.failure.Load()
	if cause == nil {
		return nil
	}
	if pgerr.IsPanic(*cause) {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "the database takes no more writes after a %w", errors.Unwrap(pgerr.From(*cause))).
			WithHint("Open the database again: recovery restores every commit.")
	}
	code := pgerr.IOError
	if errors.Is(*cause, syscall.ENOSPC) {
		code = pgerr.DiskFull
	}
	return pgerr.New(code, "the database takes no more writes after a storage failure: %w", *cause).
		WithHint("Remove the cause, then open the database again: recovery restores every commit.")
}

func (g *Guard) wrap(f vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return &file{f, g}, nil
}

// Create implements vfs.FS.
func (g *Guard) Create(name string) (vfs.File, error) {
	if err := g.Err(); err != nil {
		return nil, err
	}
	return g.wrap(g.FS.Create(name))
}

// OpenReadWrite implements vfs.FS. It stays allowed, since reading goes on.
func (g *Guard) OpenReadWrite(name string) (vfs.File, error) {
	return g.wrap(g.FS.OpenReadWrite(name))
}

// SyncDir implements vfs.FS.
func (g *Guard) SyncDir(dir string) error {
	return g.sync(func() error { return g.FS.SyncDir(dir) })
}

// Rename implements vfs.FS.
func (g *Guard) Rename(from, to string) error {
	if err := g.Err(); err != nil {
		return err
	}
	return g.FS.Rename(from, to)
}

// Remove implements vfs.FS.
func (g *Guard) Remove(name string) error {
	if err := g.Err(); err != nil {
		return err
	}
	return g.FS.Remove(name)
}

type file struct {
	vfs.File
	guard *Guard
}

func (f *file) WriteAt(p []byte, off int64) (int, error) {
	if err := f.guard.Err(); err != nil {
		return 0, err
	}
	return f.File.WriteAt(p, off)
}

func (f *file) WriteVectorAt(parts [][]byte, off int64) (int, error) {
	if err := f.guard.Err(); err != nil {
		return 0, err
	}
	return f.File.WriteVectorAt(parts, off)
}

func (f *file) Sync() error { return f.guard.sync(f.File.Sync) }

func (g *Guard) sync(do func() error) error {
	if err := g.Err(); err != nil || !g.fsync {
		return err
	}
	err := do()
	// A directory that cannot be opened has not been tried, and has lost nothing.
	if onPath, ok := errors.AsType[*fs.PathError](err); err != nil && (!ok || onPath.Op != "open") {
		g.Fail(err)
	}
	return err
}
