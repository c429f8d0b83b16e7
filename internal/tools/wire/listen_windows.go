package wire

import "golang.org/x/sys/windows"

const errRefused = windows.WSAECONNREFUSED

// makeNewFilesPrivate has nothing to do: a socket takes its directory's access list.
func makeNewFilesPrivate() (restore func()) { return func() {} }
