//go:build !wasm

package kv

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync/atomic"

	pebblefs "github.com/cockroachdb/pebble/v2/vfs"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
)

// fuse is our file system, with the interface that Pebble asks for. The first write
// or sync to fail blows it, and from then on the disk is left alone.
//
// Pebble cannot be told. It answers a failed write to its log or manifest with
// a panic, with locks held, and retries a failed flush for ever while writers
// wait. So a blown fuse pretends:
//
//	log, manifest, directory   writes succeed and go nowhere; an open Pebble
//	                           never reads them back
//	a flush's new sstable      is kept in memory; it is at most a memtable
//	any other sstable          fails, which Pebble takes calmly
//
// Pebble stays sound enough to read from and to close, and [DB.change] tells
// the caller the truth.
type fuse struct {
	vfs.FS
	memory vfs.FS // files made since it blew
	synced synced

	failure atomic.Pointer[error]
	fail    func(error)
}

// flushCategory is how Pebble labels the files that a flush creates.
const flushCategory pebblefs.DiskWriteCategory = "pebble-memtable-flush"

// err returns what blew the fuse, or nil.
func (f *fuse) err() error {
	if p := f.failure.Load(); p != nil {
		return *p
	}
	return nil
}

func (f *fuse) blow(cause error) {
	if err := classify(cause); f.failure.CompareAndSwap(nil, &err) {
		f.fail(err)
	}
}

// try does op unless the fuse has blown, and reports whether it succeeded.
func (f *fuse) try(op func() error) bool {
	if f.err() != nil {
		return false
	}
	err := op()
	if err != nil {
		f.blow(err)
	}
	return err == nil
}

func isTable(name string) bool { return strings.HasSuffix(name, ".sst") }

// holder returns the file system that has a file.
func (f *fuse) holder(name string) vfs.FS {
	if disk.Missing(f.memory, name) {
		return f.FS
	}
	return f.memory
}

func (f *fuse) Create(name string, category pebblefs.DiskWriteCategory) (pebblefs.File, error) {
	f.try(func() error { return f.synced.forget(name) })
	return f.openToWrite(name, category, f.FS.Create)
}

func (f *fuse) ReuseForWrite(old, name string, category pebblefs.DiskWriteCategory) (pebblefs.File, error) {
	f.try(func() error { return f.synced.forget(old) })
	f.try(func() error { return f.FS.Rename(old, name) })
	return f.OpenReadWrite(name, category)
}

func (f *fuse) OpenReadWrite(name string, category pebblefs.DiskWriteCategory, _ ...pebblefs.OpenOption) (pebblefs.File, error) {
	return f.openToWrite(name, category, f.FS.OpenReadWrite)
}

func (f *fuse) openToWrite(name string, category pebblefs.DiskWriteCategory, open func(string) (vfs.File, error)) (_ pebblefs.File, err error) {
	made := &file{name: name}
	switch {
	case f.try(func() error { made.File, err = open(name); return err }):
		made.fuse = f
		if isLog(name) { // neither our note nor Pebble's marker may name a file that a crash can take away
			f.try(func() error { return f.SyncDir(filepath.Dir(name)) })
		}
	case isTable(name) && category != flushCategory:
		return nil, f.err()
	default:
		made.File, err = f.memory.Create(name)
	}
	return made, err
}

func (f *fuse) Open(name string, _ ...pebblefs.OpenOption) (pebblefs.File, error) {
	size, err := f.holder(name).Size(name)
	if err != nil {
		return nil, err
	}
	opened, err := f.holder(name).Open(name)
	if err != nil {
		return nil, err
	}
	return &file{File: opened, Reader: io.NewSectionReader(opened, 0, size), name: name, size: size}, nil
}

func (f *fuse) OpenDir(name string) (pebblefs.File, error) {
	if _, err := f.Size(name); err != nil {
		return nil, err
	}
	return &file{File: directory{fs: f.FS, name: name}, fuse: f}, nil
}

func (f *fuse) Stat(name string) (pebblefs.FileInfo, error) {
	size, err := f.holder(name).Size(name)
	return fileInfo{size: size}, err
}

// Link moves the file. Pebble links only an sstable that it ingests, when it takes an
// error calmly, and then removes the old name anyway.
func (f *fuse) Link(old, name string) error {
	f.try(func() error { return f.FS.Rename(old, name) })
	return f.err()
}

// Remove above all must not reach the disk after a failure: the manifest there
// may still list a file that Pebble believes it has replaced.
func (f *fuse) Remove(name string) error {
	f.try(func() error { return f.synced.forget(name) })
	f.try(func() error {
		if err := f.FS.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	return nil
}

func (f *fuse) Rename(old, name string) error {
	f.try(func() error { return f.FS.Rename(old, name) })
	return nil
}

// MkdirAll is called only as Pebble opens, when it can still take an error.
func (f *fuse) MkdirAll(dir string, _ fs.FileMode) error {
	f.try(func() error { return f.FS.MkdirAll(dir) })
	return f.err()
}

func (*fuse) GetDiskUsage(string) (pebblefs.DiskUsage, error) {
	return pebblefs.DiskUsage{}, pebblefs.ErrUnsupported
}

func (*fuse) PathBase(path string) string     { return filepath.Base(path) }
func (*fuse) PathDir(path string) string      { return filepath.Dir(path) }
func (*fuse) PathJoin(parts ...string) string { return filepath.Join(parts...) }
func (*fuse) Unwrap() pebblefs.FS             { return nil }

// file is one of ours, as Pebble wants it.
type file struct {
	vfs.File
	io.Reader
	name string
	fuse *fuse  // nil unless it is on the disk, and open for writing
	size int64  // when it was opened for reading; or what has been written
	crc  uint32 // of what has been written to a log
}

// do does op, and returns what Pebble may know of the outcome.
func (f *file) do(op func() error) error {
	switch {
	case f.fuse == nil:
		return op()
	case f.fuse.try(op) || !isTable(f.name):
		return nil
	}
	return f.fuse.err()
}

func (f *file) Write(p []byte) (int, error) {
	if err := f.do(func() error { _, err := f.WriteAt(p, f.size); return err }); err != nil {
		return 0, err
	}
	f.size += int64(len(p))
	if isLog(f.name) {
		f.crc = checksum.CRC32C(f.crc, p)
	}
	return len(p), nil
}

func (f *file) Sync() error {
	return f.do(func() error {
		if err := f.File.Sync(); err != nil || f.fuse == nil || !isLog(f.name) {
			return err
		}
		return f.fuse.synced.record(f.name, extent{int(f.size), f.crc})
	})
}

func (f *file) Close() error {
	err := f.File.Close()
	return f.do(func() error { return err })
}

func (f *file) SyncData() error                  { return f.Sync() }
func (f *file) Stat() (pebblefs.FileInfo, error) { return fileInfo{size: f.size}, nil }

// The rest are hints, and would be ways around the fuse.

func (*file) Fd() uintptr                    { return pebblefs.InvalidFd }
func (*file) Preallocate(int64, int64) error { return nil }
func (*file) Prefetch(int64, int64) error    { return nil }
func (*file) SyncTo(int64) (bool, error)     { return false, nil }

// directory is the file that Pebble opens only to sync it.
type directory struct {
	vfs.File // nil
	fs       vfs.FS
	name     string
}

func (d directory) Sync() error { return d.fs.SyncDir(d.name) }
func (directory) Close() error  { return nil }

// fileInfo is all that Pebble asks about a file, which is its size.
type fileInfo struct {
	fs.FileInfo // nil
	size        int64
}

func (i fileInfo) Size() int64               { return i.size }
func (fileInfo) DeviceID() pebblefs.DeviceID { return pebblefs.DeviceID{} }
