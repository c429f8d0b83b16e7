package vfs

import (
	"errors"
	"os"
)

// WebAssembly has no file locks, so a database there lives in a [Mem].
func setLock(*os.File, bool) error { return errors.ErrUnsupported }
