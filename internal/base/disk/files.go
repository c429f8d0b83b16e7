package disk

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Missing reports whether a file or a directory is known not to exist.
func Missing(fs vfs.FS, name string) bool {
	_, err := fs.Size(name)
	return errors.Is(err, os.ErrNotExist)
}

// ReadFile returns a file's contents.
func ReadFile(fs vfs.FS, name string) ([]byte, error) {
	f, err := fs.Open(name)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.NewSectionReader(f, 0, math.MaxInt64))
	return data, errors.Join(err, f.Close())
}

// ReplaceFile gives a file new contents, such that a crash leaves either the
// old or the new.
func ReplaceFile(fs vfs.FS, name string, data []byte) error {
	next := name + ".new"
	f, err := fs.Create(next)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, 0)
	if err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := fs.Rename(next, name); err != nil {
		return err
	}
	return fs.SyncDir(filepath.Dir(name))
}

// MakeEmpty creates a directory, or deletes all that it holds.
func MakeEmpty(fs vfs.FS, dir string) error {
	if err := fs.MkdirAll(dir); err != nil {
		return Failure("create directory", dir, err)
	}
	names, err := fs.List(dir)
	for _, name := range names {
		err = errors.Join(err, fs.RemoveAll(filepath.Join(dir, name)))
	}
	return err
}

// Failure describes a failed operation on a file, and gives it a SQLSTATE. It passes nil through.
func Failure(verb, path string, err error) error {
	if err == nil {
		return nil
	}
	cause := pgerr.From(err)
	if onPath, ok := errors.AsType[*os.PathError](err); ok {
		err = onPath.Err // our message has the path already
	}
	e := pgerr.New(cause.Code, "could not %s %q: %w", verb, path, err)
	e.Hint = cause.Hint
	if e.Code == pgerr.InternalError {
		e.Code = pgerr.IOError
	}
	return e
}

// TempDir makes spill files.
type TempDir struct {
	fs   vfs.FS
	dir  string
	next atomic.Int64
}

// OpenTempDir creates dir, or empties it of what a crash left there.
func OpenTempDir(fs vfs.FS, dir string) (*TempDir, error) {
	return &TempDir{fs: fs, dir: dir}, MakeEmpty(fs, dir)
}

// Create returns a new file, which closing removes.
func (t *TempDir) Create() (vfs.File, error) {
	name := filepath.Join(t.dir, "pgsql_tmp"+strconv.FormatInt(t.next.Add(1), 10))
	f, err := t.fs.Create(name)
	if err != nil {
		return nil, err
	}
	return tempFile{f, t.fs, name}, nil
}

type tempFile struct {
	vfs.File
	fs   vfs.FS
	name string
}

func (f tempFile) Close() error { return errors.Join(f.File.Close(), Discard(f.fs, f.name)) }

// reserveSize covers a segment of WAL, or the memtables that Pebble flushes as
// it opens, and the small files of a checkpoint.
const reserveSize = 20 << 20

// KeepReserve sets space aside in the named file while the disk has plenty, and
// gives it back when the disk is nearly full. Recovery and DROP TABLE must write
// before they can free anything, so a database that had filled its disk to the
// last block could otherwise never be opened again.
//
// It does its best and reports nothing: without a reserve, all else still works.
func KeepReserve(fs vfs.FS, name string) {
	free, err := fs.Free(filepath.Dir(name))
	switch {
	case err != nil:
	case free < reserveSize:
		_ = fs.Remove(name)
	case free >= 2*reserveSize:
		setAside(fs, name, reserveSize)
	}
}

func setAside(fs vfs.FS, name string, bytes int64) {
	if f, err := fs.OpenReadWrite(name); err == nil {
		_ = f.Allocate(0, bytes)
		_ = f.Close()
	}
}

// WithReserve makes a small write that a checkpoint needs. If the disk is full, it
// gives up the reserve for a second try, and then takes back what is left of it.
func WithReserve(fs vfs.FS, name string, write func() error) error {
	if err := write(); !errors.Is(err, syscall.ENOSPC) || fs.Remove(name) != nil {
		return err
	}
	err := write()
	free, _ := fs.Free(filepath.Dir(name))
	setAside(fs, name, min(free, reserveSize))
	return err
}

// Discard removes a scratch file, even if fs is a [Guard] that has stopped
// writes. Recovery has no use for such a file, and a full disk wants its space.
func Discard(fs vfs.FS, name string) error {
	if g, ok := fs.(*Guard); ok {
		fs = g.FS
	}
	return fs.Remove(name)
}
