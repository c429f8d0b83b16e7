package smgr

import (
	"container/list"
	"io/fs"
	"sync"

	"github.com/tamsim/tamsim/tam/vfs"
)

// maxOpen is how many segments stay open while idle. Under the usual limit of
// 1024 descriptors it leaves room for Pebble's 256, the WAL and the clients.
const maxOpen = 256

// descriptors lets any number of segments seem open, by closing those that have
// been idle longest. PostgreSQL's counterpart is fd.c's virtual file descriptors.
type descriptors struct {
	fs vfs.FS

	mu   sync.Mutex
	idle list.List // of *descriptor, open and unused, the oldest first
}

// descriptor is a file that may be open. All but path is guarded by descriptors.mu.
type descriptor struct {
	path  string
	file  vfs.File      // or nil
	users int           // calls under way
	place *list.Element // among the idle, or nil
	// lost is the error of a close that nobody asked for. It may stand for a
	// failed write, so every later use reports it.
	lost error
}

// use calls do with the file, which it opens, or creates, if need be.
func (ds *descriptors) use(d *descriptor, do func(vfs.File) error) error {
	file, err := ds.acquire(d)
	if err != nil {
		return err
	}
	defer ds.release(d)
	return do(file)
}

func (ds *descriptors) acquire(d *descriptor) (vfs.File, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if d.lost != nil {
		return nil, d.lost
	}
	if d.file == nil {
		file, err := ds.fs.OpenReadWrite(d.path)
		if err != nil {
			return nil, err
		}
		d.file = file
	}
	ds.unlist(d)
	d.users++
	return d.file, nil
}

func (ds *descriptors) release(d *descriptor) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d.users--
	if d.users > 0 || d.file == nil {
		return
	}
	d.place = ds.idle.PushBack(d)
	if ds.idle.Len() > maxOpen {
		// It need not be synced first: a sync covers the file, not the descriptor.
		oldest := ds.idle.Front().Value.(*descriptor)
		oldest.lost = ds.shut(oldest)
	}
}

// close closes the file for good, so that no late use can create it again.
func (ds *descriptors) close(d *descriptor) error {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d.lost = fs.ErrClosed
	return ds.shut(d)
}

func (ds *descriptors) shut(d *descriptor) error {
	ds.unlist(d)
	file := d.file
	if file == nil {
		return nil
	}
	d.file = nil
	return file.Close()
}

func (ds *descriptors) unlist(d *descriptor) {
	if d.place != nil {
		ds.idle.Remove(d.place)
		d.place = nil
	}
}
