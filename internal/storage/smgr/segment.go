package smgr

import (
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
)

// segment is one of a fork's files. It may be open.
type segment struct {
	place    string       // within the data directory
	size     atomic.Int64 // in bytes
	users    atomic.Int32 // calls under way
	unsynced bool         // guarded by File.writing

	// These are guarded by descriptors.mu.
	file vfs.File // or nil
	// lost is the error of a close that nobody asked for. It may stand for a
	// failed write, so every later use reports it.
	lost error
}

// maxOpen is how many segments stay open while idle. Under the usual limit of
// 1024 descriptors it leaves room for Pebble's 256, the WAL and the clients.
const maxOpen = 256

// descriptors lets any number of segments seem open, by closing idle ones.
// PostgreSQL's counterpart is fd.c's virtual file descriptors.
type descriptors struct {
	fs   vfs.FS
	root string // the data directory

	mu   sync.Mutex
	open []*segment // the oldest first
}

// use calls do with the file, which it opens, or creates, if need be. The verb is for an error.
func (ds *descriptors) use(s *segment, verb string, do func(vfs.File) error) error {
	s.users.Add(1)
	defer s.users.Add(-1)
	file, err := ds.fileOf(s)
	if err == nil {
		err = do(file)
	}
	return disk.Failure(verb, s.place, err)
}

func (ds *descriptors) fileOf(s *segment) (vfs.File, error) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if s.file != nil || s.lost != nil {
		return s.file, s.lost
	}
	if i := slices.IndexFunc(ds.open, func(s *segment) bool { return s.users.Load() == 0 }); i >= 0 && len(ds.open) >= maxOpen {
		// It need not be synced first: a sync covers the file, not the descriptor.
		oldest := ds.open[i]
		oldest.lost = ds.shut(oldest)
	}
	file, err := ds.fs.OpenReadWrite(filepath.Join(ds.root, s.place))
	if err == nil {
		s.file, ds.open = file, append(ds.open, s)
	}
	return file, err
}

// close closes the file for good, so that no late use can create it again.
func (ds *descriptors) close(s *segment) error {
	ds.mu.Lock()
	defer ds.mu.Unlock()
	s.lost = fs.ErrClosed
	return disk.Failure("close file", s.place, ds.shut(s))
}

func (ds *descriptors) shut(s *segment) error {
	i := slices.Index(ds.open, s)
	if i < 0 {
		return nil
	}
	file := s.file
	s.file, ds.open = nil, slices.Delete(ds.open, i, i+1)
	return file.Close()
}
