//go:build !wasm

package kv

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	pebblefs "github.com/cockroachdb/pebble/v2/vfs"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
)

// fuse is the file system that Pebble sees. The first write or sync to fail
// blows it, and from then on the disk is left alone.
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
	pebblefs.FS
	disk   vfs.FS          // what FS adapts
	memory *pebblefs.MemFS // files made since it blew, by base name
	synced synced

	once    sync.Once
	failure atomic.Pointer[error]
	fail    func(error)
}

// flushCategory is how Pebble labels the files that a flush creates.
const flushCategory pebblefs.DiskWriteCategory = "pebble-memtable-flush"

func newFuse(fs vfs.FS, dir string, fail func(error)) *fuse {
	f := &fuse{FS: adapter{fs}, disk: fs, memory: pebblefs.NewMem(), fail: fail}
	f.synced.note = disk.Note{FS: fs, Name: f.PathJoin(dir, syncedFile)}
	return f
}

// err returns what blew the fuse, or nil.
func (f *fuse) err() error {
	if p := f.failure.Load(); p != nil {
		return *p
	}
	return nil
}

func (f *fuse) blow(cause error) {
	f.once.Do(func() {
		err := classify(cause)
		f.failure.Store(&err)
		f.fail(err)
	})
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

func (f *fuse) Create(name string, category pebblefs.DiskWriteCategory) (pebblefs.File, error) {
	f.try(func() error { return f.synced.forget(name) })
	return f.create(name, category, func() (pebblefs.File, error) { return f.FS.Create(name, category) })
}

func (f *fuse) ReuseForWrite(old, name string, category pebblefs.DiskWriteCategory) (pebblefs.File, error) {
	f.try(func() error { return f.synced.forget(old) })
	return f.create(name, category, func() (pebblefs.File, error) { return f.FS.ReuseForWrite(old, name, category) })
}

func (f *fuse) create(name string, category pebblefs.DiskWriteCategory, onDisk func() (pebblefs.File, error)) (pebblefs.File, error) {
	var file pebblefs.File
	switch {
	case f.try(func() (err error) { file, err = onDisk(); return err }):
		// Neither our note nor Pebble's marker may name a file that a crash can take away.
		if isLog(name) {
			f.try(func() error { return f.disk.SyncDir(f.PathDir(name)) })
		}
		return &fusedFile{File: file, fuse: f, name: name}, nil
	case isTable(name) && category != flushCategory:
		return nil, f.err()
	}
	return f.memory.Create(f.PathBase(name), category)
}

func (f *fuse) Open(name string, opts ...pebblefs.OpenOption) (pebblefs.File, error) {
	if f.err() != nil {
		if file, err := f.memory.Open(f.PathBase(name)); err == nil {
			return file, nil
		}
	}
	return f.FS.Open(name, opts...)
}

func (f *fuse) Stat(name string) (pebblefs.FileInfo, error) {
	if f.err() != nil {
		if info, err := f.memory.Stat(f.PathBase(name)); err == nil {
			return info, nil
		}
	}
	return f.FS.Stat(name)
}

func (f *fuse) OpenDir(name string) (pebblefs.File, error) {
	dir, err := f.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return &fusedFile{File: dir, fuse: f}, nil
}

// Link comes as an sstable is ingested, when Pebble takes an error calmly.
func (f *fuse) Link(old, name string) error {
	f.try(func() error { return f.FS.Link(old, name) })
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
func (f *fuse) MkdirAll(dir string, _ os.FileMode) error {
	f.try(func() error { return f.FS.MkdirAll(dir, 0o700) })
	return f.err()
}

// fusedFile is a file or directory on the disk, open for writing.
type fusedFile struct {
	pebblefs.File
	fuse    *fuse
	name    string
	written extent // of a log
}

// do does op through the fuse, and returns what Pebble may know of the outcome.
func (f *fusedFile) do(op func() error) error {
	if f.fuse.try(op) || !isTable(f.name) {
		return nil
	}
	return f.fuse.err()
}

func (f *fusedFile) Write(p []byte) (int, error) {
	if err := f.do(func() error { _, err := f.File.Write(p); return err }); err != nil {
		return 0, err
	}
	if isLog(f.name) {
		f.written.add(p)
	}
	return len(p), nil
}

func (f *fusedFile) Sync() error {
	return f.do(func() error {
		if err := f.File.Sync(); err != nil || !isLog(f.name) {
			return err
		}
		return f.fuse.synced.record(f.name, f.written)
	})
}

func (f *fusedFile) SyncData() error { return f.Sync() }

func (f *fusedFile) Close() error {
	err := f.File.Close()
	return f.do(func() error { return err })
}

// Stat is asked of a recycled log, for a size that only feeds a metric.
func (f *fusedFile) Stat() (pebblefs.FileInfo, error) {
	info, err := f.File.Stat()
	if err != nil {
		f.fuse.blow(err)
		return f.fuse.memory.Stat("/")
	}
	return info, nil
}
