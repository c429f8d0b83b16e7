//go:build !windows

package wire

import (
	"errors"
	"syscall"
)

// makeNewFilesPrivate lasts until restore is called. A chmod after listening
// would leave a moment in which anyone could connect.
func makeNewFilesPrivate() (restore func()) {
	old := syscall.Umask(0o077)
	return func() { syscall.Umask(old) }
}

func isRefused(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) }
