package smgr

import (
	"io/fs"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim/tam/vfs"
)

// maxOpen is how many segments stay open while idle. Under the usual limit of
// 1024 descriptors it leaves room for Pebble's 256, the WAL and the clients.
const maxOpen = 256

// descriptors lets any number of segments seem open, by closing idle ones.
// PostgreSQL's counterpart is fd.c's virtual file descriptors.
type descriptors struct {
	fs vfs.FS

	mu   sync.Mutex
	open []*descriptor // the oldest first
}

// descriptor is a file that may be open. It is guarded by descriptors.mu.
type descriptor struct {
	path  string
	file  vfs.File     // or nil
	users atomic.Int32 // calls under way
	// lost is the error of a close that nobody asked for. It may stand for a
	// failed write, so every later use reports it.
	lost error
}

// use calls do with the file, which it opens, or creates, if need be.
func (ds *descriptors) use(d *descriptor, do func(vfs.File) error) error {
	d.users.Add(1)
	defer d.users.Add(-1)
	file, err := ds.fileOf(d)
	if err != nil {
		return err
	}
	return do(file)
}

func (ds *descriptors) fileOf(d *descriptor) (vfs.File, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if d.file != nil || d.lost != nil {
		return d.file, d.lost
	}
	if i := slices.IndexFunc(ds.open, func(d *descriptor) bool { return d.users.Load() == 0 }); i >= 0 && len(ds.open) >= maxOpen {
		// It need not be synced first: a sync covers the file, not the descriptor.
		oldest := ds.open[i]
		oldest.lost = ds.shut(oldest)
	}
	file, err := ds.fs.OpenReadWrite(d.path)
	if err == nil {
		d.file, ds.open = file, append(ds.open, d)
	}
	return file, err
}

// close closes the file for good, so that no late use can create it again.
func (ds *descriptors) close(d *descriptor) error {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d.lost = fs.ErrClosed
	return ds.shut(d)
}

func (ds *descriptors) shut(d *descriptor) error {
	i := slices.Index(ds.open, d)
	if i < 0 {
		return nil
	}
	file := d.file
	d.file, ds.open = nil, slices.Delete(ds.open, i, i+1)
	return file.Close()
}
