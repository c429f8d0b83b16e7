package kv

import (
	"syscall"

	pebblefs "github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// FillDiskFor leaves no room for the files of one of Pebble's activities.
func (db *DB) FillDiskFor(category string) {
	db.fs.FS = fullFor{db.fs.FS, pebblefs.DiskWriteCategory(category)}
}

type fullFor struct {
	pebblefs.FS
	category pebblefs.DiskWriteCategory
}

func (f fullFor) Create(name string, category pebblefs.DiskWriteCategory) (pebblefs.File, error) {
	file, err := f.FS.Create(name, category)
	if category == f.category && err == nil {
		file = errorfs.WrapFile(file, errorfs.InjectorFunc(func(errorfs.Op) error { return syscall.ENOSPC }))
	}
	return file, err
}
