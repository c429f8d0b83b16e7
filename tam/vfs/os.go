package vfs

import (
	"errors"
	"io"
	"os"
	"runtime"
)

// OS is the file system of the operating system.
var OS FS = osFS{}

type osFS struct{}

type osFile struct{ *os.File }

func openFile(name string, flags int) (File, error) {
	file, err := os.OpenFile(name, flags, 0o666)
	if err != nil {
		return nil, err
	}
	return osFile{file}, nil
}

func (osFS) Open(name string) (File, error)          { return openFile(name, os.O_RDONLY) }
func (osFS) OpenReadWrite(name string) (File, error) { return openFile(name, os.O_RDWR|os.O_CREATE) }
func (osFS) Create(name string) (File, error) {
	return openFile(name, os.O_RDWR|os.O_CREATE|os.O_TRUNC)
}
func (osFS) Rename(from, to string) error { return os.Rename(from, to) }
func (osFS) Remove(name string) error     { return os.Remove(name) }
func (osFS) RemoveAll(name string) error  { return os.RemoveAll(name) }
func (osFS) MkdirAll(dir string) error    { return os.MkdirAll(dir, 0o700) }

func (osFS) Size(name string) (int64, error) {
	info, err := os.Stat(name)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func (osFS) List(dir string) ([]string, error) {
	file, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	names, err := file.Readdirnames(0)
	return names, errors.Join(err, file.Close())
}

func (osFS) SyncDir(dir string) error {
	if runtime.GOOS == "windows" { // which cannot sync a directory, and logs names itself
		return nil
	}
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// Lock takes a lock that belongs to the open file. The usual kind belongs to the
// process, which could take it twice, and loses it when it closes either file.
func (osFS) Lock(name string) (io.Closer, error) {
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := setLock(file, true); err != nil {
		_ = file.Close() // nothing was written
		return nil, &os.PathError{Op: "lock", Path: name, Err: err}
	}
	// To close the file is not enough: a child process that is just starting shares it.
	return closerFunc(func() error { return errors.Join(setLock(file, false), file.Close()) }), nil
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }
