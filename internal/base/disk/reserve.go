package disk

import (
	"path/filepath"

	"github.com/tamsim/tamsim/tam/vfs"
)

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
		if f, err := fs.OpenReadWrite(name); err == nil {
			_ = f.Allocate(0, reserveSize)
			_ = f.Close()
		}
	}
}

// Discard removes a scratch file, even if fs is a [Guard] that has stopped
// writes. Recovery has no use for such a file, and a full disk wants its space.
func Discard(fs vfs.FS, name string) error {
	if g, ok := fs.(*Guard); ok {
		fs = g.FS
	}
	return fs.Remove(name)
}
