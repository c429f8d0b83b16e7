//go:build !wasm

package kv

import (
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"time"

	pebblefs "github.com/cockroachdb/pebble/v2/vfs"

	"github.com/tamsim/tamsim/tam/vfs"
)

// adapter gives our file system the interface that Pebble asks for.
type adapter struct{ vfs.FS }

func (a adapter) adapt(name string, open func(string) (vfs.File, error)) (pebblefs.File, error) {
	file, err := open(name)
	if err != nil {
		return nil, err
	}
	return &adaptedFile{
		File: file, Reader: io.NewSectionReader(file, 0, math.MaxInt64), Writer: io.NewOffsetWriter(file, 0), fs: a, name: name,
	}, nil
}

func (a adapter) Create(name string, _ pebblefs.DiskWriteCategory) (pebblefs.File, error) {
	return a.adapt(name, a.FS.Create)
}

func (a adapter) Open(name string, _ ...pebblefs.OpenOption) (pebblefs.File, error) {
	return a.adapt(name, a.FS.Open)
}

func (a adapter) OpenReadWrite(name string, _ pebblefs.DiskWriteCategory, _ ...pebblefs.OpenOption) (pebblefs.File, error) {
	return a.adapt(name, a.FS.OpenReadWrite)
}

func (a adapter) ReuseForWrite(old, name string, _ pebblefs.DiskWriteCategory) (pebblefs.File, error) {
	if err := a.Rename(old, name); err != nil {
		return nil, err
	}
	return a.adapt(name, a.FS.OpenReadWrite)
}

func (a adapter) OpenDir(name string) (pebblefs.File, error) {
	if _, err := a.Size(name); err != nil {
		return nil, err
	}
	return &adaptedFile{File: directory{fs: a.FS, name: name}, fs: a, name: name}, nil
}

// Link moves the file. Pebble links only an sstable that it ingests, and then
// removes the old name anyway.
func (a adapter) Link(old, name string) error { return a.Rename(old, name) }

func (a adapter) Stat(name string) (pebblefs.FileInfo, error) {
	size, err := a.Size(name)
	return fileInfo{name, size}, err
}

func (adapter) GetDiskUsage(string) (pebblefs.DiskUsage, error) {
	return pebblefs.DiskUsage{}, pebblefs.ErrUnsupported
}

func (a adapter) MkdirAll(dir string, _ fs.FileMode) error { return a.FS.MkdirAll(dir) }
func (adapter) PathBase(path string) string                { return filepath.Base(path) }
func (adapter) PathDir(path string) string                 { return filepath.Dir(path) }
func (adapter) PathJoin(parts ...string) string            { return filepath.Join(parts...) }
func (adapter) Unwrap() pebblefs.FS                        { return nil }

type adaptedFile struct {
	vfs.File
	io.Reader
	io.Writer
	fs   adapter
	name string
}

func (f *adaptedFile) Stat() (pebblefs.FileInfo, error) { return f.fs.Stat(f.name) }
func (f *adaptedFile) SyncData() error                  { return f.Sync() }

// The rest are hints, and would be ways around the fuse.

func (*adaptedFile) Fd() uintptr                    { return pebblefs.InvalidFd }
func (*adaptedFile) Preallocate(int64, int64) error { return nil }
func (*adaptedFile) Prefetch(int64, int64) error    { return nil }
func (*adaptedFile) SyncTo(int64) (bool, error)     { return false, nil }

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
	name string
	size int64
}

func (i fileInfo) Name() string              { return filepath.Base(i.name) }
func (i fileInfo) Size() int64               { return i.size }
func (fileInfo) Mode() fs.FileMode           { return 0 }
func (fileInfo) ModTime() time.Time          { return time.Time{} }
func (fileInfo) IsDir() bool                 { return false }
func (fileInfo) Sys() any                    { return nil }
func (fileInfo) DeviceID() pebblefs.DeviceID { return pebblefs.DeviceID{} }
