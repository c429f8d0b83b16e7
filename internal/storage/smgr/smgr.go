// Package smgr is the storage manager: it makes each fork of a relation look
// like one array of pages, though it is a row of files.
//
//	base/16384  base/16384.1 …   the main fork, in segments of 1 GB
//	base/16384_fsm               its free space map
//	base/16384_vm                its visibility map
//
// # Invariant
//
// A block that was handed out has its disk space. A full disk must fail the
// statement that wants more, which can be rolled back, and not a checkpoint or
// a recovery, which cannot.
//
// A fork never shrinks, so a file that is shorter than at the last checkpoint is
// damaged (inventory.go). Only so many files are really open (segment.go).
//
// # In PostgreSQL
//
// smgr.c and md.c. PostgreSQL secures the space by making the file longer.
// Here it is reserved without being written, in long strides, and a file's
// length catches up with its pages at the next sync. Until then, a block beyond
// the end reads as the zeros that it would hold.
package smgr

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// The forks of a relation.
const (
	Main wal.Fork = iota
	FreeSpaceMap
	VisibilityMap
	Forks // their number
)

// Base is the directory of relation files, within the data directory.
const Base = "base"

// ID names one fork of one relation.
type ID struct {
	Number wal.FileNumber
	Fork   wal.Fork
}

// place returns the path of a segment within the data directory.
func (id ID) place(segment int) string {
	name := Base + "/" + strconv.FormatUint(uint64(id.Number), 10) + [...]string{"", "_fsm", "_vm"}[id.Fork]
	if segment > 0 {
		name += "." + strconv.Itoa(segment)
	}
	return name
}

// String returns the path of the first segment within the data directory.
func (id ID) String() string { return id.place(0) }

// Dir is a database's directory of relation files.
type Dir struct {
	descriptors
	path           string // of base
	segmentBlocks  uint32
	durable        atomic.Bool   // path exists, and will after a crash
	created, named atomic.Uint64 // counts of relations, and of those whose names are durable

	mu     sync.Mutex
	synced Inventory // as of each fork's last sync
}

// NewDir returns the relation files of the data directory at path. Known is what
// [Dir.Inventory] returned before that was last closed.
func NewDir(fs vfs.FS, path string, known Inventory) *Dir {
	return &Dir{descriptors: descriptors{fs: fs, root: path}, path: filepath.Join(path, Base), segmentBlocks: 1 << 30 / blockSize, synced: known.clone()}
}

func (d *Dir) pathOf(id ID, segment int) string { return filepath.Join(d.root, id.place(segment)) }

// Open returns a fork that exists, or an error that is [fs.ErrNotExist].
func (d *Dir) Open(id ID) (*File, error) {
	f := &File{dir: d, ID: id}
	for i := 0; ; i++ {
		size, err := d.fs.Size(d.pathOf(id, i))
		if errors.Is(err, fs.ErrNotExist) {
			if err := d.verify(f); err != nil {
				return nil, err
			}
			if i > 0 {
				break
			}
		}
		if err != nil {
			return nil, disk.Failure("open file", id.place(i), err)
		}
		s := &segment{place: id.place(i), unsynced: true} // a process that was killed may have left writes behind
		s.size.Store(size)
		f.segments.Store(new(append(f.list(), s)))
		// A crash may leave half a page at the end. It counts: redo mends it.
		f.written.Store(uint32(i)*d.segmentBlocks + uint32((size+blockSize-1)/blockSize))
	}
	f.blocks.Store(f.written.Load())
	f.reserved.Store(f.written.Load())
	return f, nil
}

// Has reports whether a relation's first file may be there, sound or not.
func (d *Dir) Has(number wal.FileNumber) bool {
	return !disk.Missing(d.fs, d.pathOf(ID{Number: number}, 0))
}

// Create returns a new, empty fork. Its name is durable after [Dir.SyncNames].
func (d *Dir) Create(id ID) (*File, error) {
	// That the directory is there does not prove that its maker got to sync it.
	if !d.durable.Load() {
		if err := errors.Join(d.fs.MkdirAll(d.path), d.fs.SyncDir(d.root)); err != nil {
			return nil, disk.Failure("create file", id.String(), err)
		}
		d.durable.Store(true)
	}
	f := &File{dir: d, ID: id}
	if err := f.addSegment(); err != nil {
		return nil, err
	}
	if id.Fork == Main { // redo makes the others again
		d.created.Add(1)
	}
	return f, nil
}

// SyncNames makes the names of new relations durable. It must precede a commit,
// since recovery takes a missing file for a dropped one. It is free if there are none.
func (d *Dir) SyncNames() error {
	created := d.created.Load()
	if d.named.Load() == created {
		return nil
	}
	if err := d.Sync(); err != nil {
		return err
	}
	d.named.Store(created) // if that overtakes a later count, the cost is a needless sync
	return nil
}

// RemoveFrom deletes the files of every relation from a number on. None may be open.
func (d *Dir) RemoveFrom(first wal.FileNumber) error {
	names, err := d.fs.List(d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for i := 0; i < len(names) && err == nil; i++ {
		digits, _, _ := strings.Cut(strings.ReplaceAll(names[i], "_", "."), ".")
		if number, parseErr := strconv.ParseUint(digits, 10, 32); parseErr == nil && wal.FileNumber(number) >= first {
			err = d.fs.Remove(filepath.Join(d.path, names[i]))
		}
	}
	return err
}

// Remove deletes whatever files a relation has. They must be closed.
func (d *Dir) Remove(number wal.FileNumber) error {
	for fork := range Forks {
		id := ID{number, fork}
		if err := d.remove(id); err != nil {
			return disk.Failure("remove file", id.String(), err)
		}
	}
	d.remember(&File{ID: ID{Number: number}})
	return nil
}

// remove asks for a fork's files by name, since to list the directory for each
// of many drops would be quadratic. The first segment goes first, so that a fork
// half removed is gone. The rest go from the back, each durably, so that a crash
// leaves no gap at which the next attempt would stop.
func (d *Dir) remove(id ID) error {
	segments := 0
	for ; ; segments++ {
		_, err := d.fs.Size(d.pathOf(id, segments))
		if err == nil && segments == 0 {
			err = d.fs.Remove(d.pathOf(id, 0))
		}
		if missing := errors.Is(err, fs.ErrNotExist); missing && segments > 0 {
			break
		} else if err != nil && !missing {
			return err
		}
	}
	for segment := segments - 1; segment > 0; segment-- {
		if err := d.Sync(); err != nil {
			return err
		}
		if err := d.fs.Remove(d.pathOf(id, segment)); err != nil {
			return err
		}
	}
	return nil
}

// Sync makes earlier creations and removals durable.
func (d *Dir) Sync() error {
	if err := d.fs.SyncDir(d.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
