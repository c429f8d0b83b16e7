//go:build !windows

package wire

import "syscall"

const errRefused = syscall.ECONNREFUSED

// makeNewFilesPrivate lasts until restore is called. A chmod after listening
// would leave a moment in which anyone could connect.
func makeNewFilesPrivate() (restore func()) {
	old := syscall.Umask(0o077)
	return func() { syscall.Umask(old) }
}
