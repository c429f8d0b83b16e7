package rig

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// OpenWarm is [Open] on a file system that reuses the files of dropped tables.
//
// The first write to each page of a new file makes the kernel find and clear
// memory, and perhaps disk blocks. That costs every design the same, and so
// much that it hides how they differ. Here a new relation gets the file that
// the same relation had in the last round, filled with zeros in the meantime.
func OpenWarm(ctx context.Context, dir string, setup Script, options ...tamsim.Option) (*Engine, error) {
	w := &warmFS{FS: vfs.OS, base: filepath.Join(dir, smgr.Base), spares: dir + "-spare-", inUse: map[string]*reusable{}}
	e, err := Open(ctx, dir, "", setup, append([]tamsim.Option{tamsim.WithFS(w)}, options...)...)
	if err != nil {
		return nil, err
	}
	e.tidy = func(ctx context.Context) error {
		// The checkpoint removes any file whose removal was put off.
		return errors.Join(e.Exec(ctx, "CHECKPOINT"), w.scrub())
	}
	return e, nil
}

// warmFS keeps each relation file that is removed, under a spare name.
type warmFS struct {
	vfs.FS
	base   string // the directory of the relation files
	spares string // how their spare names begin

	mu    sync.Mutex
	made  int
	inUse map[string]*reusable // by name
	stale []*reusable          // removed, but not yet filled with zeros
	free  []*reusable          // by number
}

// reusable is a file that serves one relation after another.
type reusable struct {
	number int
	size   atomic.Int64 // the end of what this relation has written
}

func (w *warmFS) spare(f *reusable) string { return w.spares + strconv.Itoa(f.number) }

// take gives a name to the first file that is free, so that relations which are
// created in the same order get the same files.
func (w *warmFS) take(name string) error {
	if len(w.free) == 0 {
		w.made++
		w.inUse[name] = &reusable{number: w.made}
		return nil
	}
	w.inUse[name], w.free = w.free[0], w.free[1:]
	return w.Rename(w.spare(w.inUse[name]), name)
}

func (w *warmFS) OpenReadWrite(name string) (vfs.File, error) {
	if filepath.Dir(name) != w.base {
		return w.FS.OpenReadWrite(name)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.inUse[name] == nil {
		if err := w.take(name); err != nil {
			return nil, err
		}
	}
	file, err := w.FS.OpenReadWrite(name)
	if err != nil {
		return nil, err
	}
	return warmFile{file, &w.inUse[name].size}, nil
}

func (w *warmFS) Size(name string) (int64, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if f := w.inUse[name]; f != nil {
		return f.size.Load(), nil
	}
	return w.FS.Size(name)
}

func (w *warmFS) Remove(name string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	f := w.inUse[name]
	if f == nil {
		return w.FS.Remove(name)
	}
	delete(w.inUse, name)
	w.stale = append(w.stale, f)
	return w.Rename(name, w.spare(f))
}

// scrub fills the files that were removed with zeros, which frees them for reuse.
func (w *warmFS) scrub() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.stale {
		if err := writeZeros(w.spare(f), f.size.Swap(0), false); err != nil {
			return err
		}
	}
	w.free, w.stale = append(w.free, w.stale...), nil
	slices.SortFunc(w.free, func(a, b *reusable) int { return cmp.Compare(a.number, b.number) })
	return nil
}

// warmFile keeps track of the size that the file would have if it were new.
// Beyond that it reads as zeros, as a relation's unwritten blocks do anyway.
type warmFile struct {
	vfs.File
	size *atomic.Int64
}

func (f warmFile) WriteAt(p []byte, offset int64) (int, error) {
	return f.WriteVectorAt([][]byte{p}, offset)
}

func (f warmFile) WriteVectorAt(parts [][]byte, offset int64) (int, error) {
	n, err := f.File.WriteVectorAt(parts, offset)
	f.size.Store(max(f.size.Load(), offset+int64(n))) // a vfs.File takes one write at a time
	return n, err
}
