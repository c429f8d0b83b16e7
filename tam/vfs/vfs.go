// Package vfs is the file system under a database. All storage I/O goes through
// it, so that a test can crash it or make it fail, and a browser can do without a disk.
//
// # What is durable
//
// Nothing is until it is synced, and a file's contents and its name are synced
// apart. A crash keeps any part of the rest:
//
//	contents   written by [File.WriteAt]           durable after [File.Sync]
//	names      made, renamed or removed by [FS]    durable after [FS.SyncDir]
//
// [OS] is the real file system. [Mem] keeps just those promises, in memory.
//
// PostgreSQL's counterpart is fd.c.
package vfs

import (
	"errors"
	"io"
)

// FS is a tree of directories and files, named as by package filepath. It is safe
// for concurrent use. The error for a missing name is [io/fs.ErrNotExist].
type FS interface {
	// Open opens a file for reading.
	Open(name string) (File, error)
	// OpenReadWrite opens a file, and makes it if it is missing.
	OpenReadWrite(name string) (File, error)
	// Create makes an empty file, in place of any that has the name.
	Create(name string) (File, error)
	// Size returns a file's length. For a directory it only tells that it exists.
	Size(name string) (int64, error)
	// Rename moves a file, in place of any that has the new name.
	Rename(from, to string) error
	// Remove deletes a file.
	Remove(name string) error

	// MkdirAll makes a directory and its missing parents, for the owner alone.
	MkdirAll(dir string) error
	// List returns the names in a directory, in any order.
	List(dir string) ([]string, error)
	// SyncDir makes the names in a directory durable.
	SyncDir(dir string) error
	// RemoveAll deletes a file, or a directory with all that it holds, if it exists.
	RemoveAll(name string) error

	// Lock makes a file if need be, and holds it until Close or the death of the
	// process. Meanwhile a Lock by any path, in any process, fails with [ErrLocked].
	Lock(name string) (io.Closer, error)
	// Free returns the unused bytes of a directory's disk, or [errors.ErrUnsupported].
	Free(dir string) (int64, error)
}

// File is an open file. Only one write or sync may be under way at a time.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer

	// WriteVectorAt is WriteAt for bytes that lie apart in memory. PostgreSQL: FileWriteV.
	WriteVectorAt(parts [][]byte, offset int64) (int, error)
	// Allocate sets disk space aside, where the file system can, so that a later
	// write there cannot find the disk full. The file's length stays as it is.
	Allocate(offset, length int64) error
	// Sync makes the file's contents and its length durable.
	Sync() error
}

// ErrLocked is the cause of the error for a file that someone else has locked.
var ErrLocked = errors.New("its lock is held")
