package vfs

import (
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// maxParts is the most that one pwritev takes: IOV_MAX.
const maxParts = 1024

// call makes a system call on the file, and again whenever a signal interrupts it.
func (f osFile) call(name string, syscall func(fd int) error) error {
	for {
		switch err := syscall(int(f.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &os.PathError{Op: name, Path: f.Name(), Err: err}
		}
	}
}

func (f osFile) Sync() error { return f.call("fdatasync", unix.Fdatasync) }

func (f osFile) Allocate(offset, length int64) error {
	err := f.call("fallocate", func(fd int) error { return unix.Fallocate(fd, unix.FALLOC_FL_KEEP_SIZE, offset, length) })
	if errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}

func (f osFile) WriteVectorAt(parts [][]byte, offset int64) (written int, err error) {
	err = f.call("pwritev", func(fd int) (err error) {
		written, err = unix.Pwritev(fd, parts[:min(len(parts), maxParts)], offset)
		return err
	})
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if err != nil || written == size {
		return max(written, 0), err
	}
	rest, err := f.WriteAt(slices.Concat(parts...)[written:], offset+int64(written)) // it has stopped short
	return written + rest, err
}

func (osFS) Free(dir string) (int64, error) {
	var disk unix.Statfs_t
	err := unix.Statfs(dir, &disk)
	return int64(disk.Bavail * uint64(disk.Bsize)), err
}

// setLock uses fcntl, since on Linux flock would not see the lock of an earlier release.
func setLock(file *os.File, held bool) error {
	lock := unix.Flock_t{Type: unix.F_UNLCK, Whence: io.SeekStart}
	if held {
		lock.Type = unix.F_WRLCK
	}
	err := unix.FcntlFlock(file.Fd(), unix.F_OFD_SETLK, &lock)
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EACCES) {
		return ErrLocked
	}
	return err
}
