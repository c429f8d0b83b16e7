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
	for len(parts) > 0 {
		var n int
		err := f.call("pwritev", func(fd int) (err error) {
			n, err = unix.Pwritev(fd, parts[:min(len(parts), maxParts)], offset+int64(written))
			return err
		})
		if err != nil {
			return written, err
		}
		written += n
		parts = skip(parts, n) // a write may stop short
	}
	return written, nil
}

// skip returns parts without their first n bytes.
func skip(parts [][]byte, n int) [][]byte {
	for len(parts) > 0 && n >= len(parts[0]) {
		n -= len(parts[0])
		parts = parts[1:]
	}
	if n > 0 {
		return slices.Concat([][]byte{parts[0][n:]}, parts[1:])
	}
	return parts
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
