package rig

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
	"github.com/tamsim/tamsim/internal/tools/wire"
	"github.com/tamsim/tamsim/tam/vfs"
)

// Open makes a database in dir, in this process, with a fixture. Unless socketDir is
// "", it also listens there, as `tamsim serve` does, for a [Work]'s Client.
func Open(ctx context.Context, dir, socketDir string, fixture Script, options ...tamsim.Option) (*Engine, error) {
	db, err := tamsim.Open(dir, options...)
	if err != nil {
		return nil, err
	}
	var server errgroup.Group
	serving, stop := context.WithCancel(ctx)
	e := &Engine{socketDir: socketDir, catalog: ourCatalog}
	e.connect = func(context.Context) (Session, error) { return db.Session(), nil }
	e.Close = func() error {
		stop()
		return errors.Join(server.Wait(), db.Close())
	}
	if socketDir == "" {
		return e.with(ctx, fixture, nil)
	}
	listener, err := wire.Listen(socketDir, 5432)
	if err == nil {
		server.Go(func() error { return wire.Serve(serving, listener, db) })
	}
	return e.with(ctx, fixture, err)
}

// Serve is [Open] for any build of tamsim: it starts `executable serve`, with the
// settings that are fixed at start.
func Serve(ctx context.Context, executable, dir, socketDir string, fixture Script, fixed []settings.Assignment) (*Engine, error) {
	cmd := exec.Command(executable, append([]string{"serve", "-D", dir, "--socket-dir", socketDir}, setFlags(fixed)...)...)
	daemon, err := pgserver.Launch(ctx, cmd, socketDir)
	if daemon == nil {
		return nil, err
	}
	e := &Engine{socketDir: socketDir, catalog: ourCatalog, pid: daemon.Pid}
	e.connect = func(ctx context.Context) (Session, error) {
		conn, err := pgserver.Dial(ctx, socketDir, nil)
		return remote{conn, hangUp}, err
	}
	e.Close = func() error {
		_ = daemon.Stop((*os.Process).Kill) // which reports the kill; its data is of no further use
		return nil
	}
	return e.with(ctx, fixture, err)
}

// OpenWarm is [Open] on a file system that reuses the files of dropped tables.
//
// The first write to each page of a new file makes the kernel find and clear
// memory, and perhaps disk blocks. That costs every design the same, and so
// much that it hides how they differ. Here a new relation gets the file that
// the same relation had in the last round, filled with zeros in the meantime.
func OpenWarm(ctx context.Context, dir string, fixture Script, options ...tamsim.Option) (*Engine, error) {
	w := &warmFS{FS: vfs.OS, base: filepath.Join(dir, smgr.Base), spares: dir + "-spare-", inUse: map[string]*reusable{}}
	e, err := Open(ctx, dir, "", fixture, append([]tamsim.Option{tamsim.WithFS(w)}, options...)...)
	if err != nil {
		return nil, err
	}
	e.tidy = func(ctx context.Context) error {
		// The checkpoint removes any file whose removal was put off.
		return errors.Join(e.Exec(ctx, "CHECKPOINT"), w.scrub())
	}
	return e, w.scrub()
}

// warmFS keeps each relation file that is removed, under a spare name. The
// files that a round makes get the spares in order.
type warmFS struct {
	vfs.FS
	base   string // the directory of the relation files
	spares string // how their spare names begin

	mu    sync.Mutex
	made  int                  // files, in this round
	inUse map[string]*reusable // by name
	stale []*reusable          // removed, but not yet filled with zeros
}

// reusable is a file that serves one relation after another.
type reusable struct {
	spare string
	size  atomic.Int64 // the end of what this relation has written
}

func (w *warmFS) OpenReadWrite(name string) (vfs.File, error) {
	if filepath.Dir(name) != w.base {
		return w.FS.OpenReadWrite(name)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.inUse[name] == nil {
		w.made++
		w.inUse[name] = &reusable{spare: w.spares + strconv.Itoa(w.made)}
		if err := w.Rename(w.inUse[name].spare, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	file, err := w.FS.OpenReadWrite(name)
	return warmFile{file, &w.inUse[name].size}, err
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
	return w.Rename(name, f.spare)
}

// scrub ends a round, and fills the files that it removed with zeros.
func (w *warmFS) scrub() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.stale {
		err = errors.Join(err, writeZeros(f.spare, f.size.Load(), false))
	}
	w.made, w.stale = 0, nil
	return err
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
