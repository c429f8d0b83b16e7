package vfs

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func setLock(file *os.File, held bool) error {
	handle, start := windows.Handle(file.Fd()), new(windows.Overlapped)
	if !held {
		return windows.UnlockFileEx(handle, 0, 1, 0, start)
	}
	err := windows.LockFileEx(handle, windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, start)
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return ErrLocked
	}
	return err
}
