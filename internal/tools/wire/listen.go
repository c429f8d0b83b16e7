package wire

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

// Listen opens the socket that PostgreSQL's clients look for when given dir as
// the host. Only its owner can connect. Closing the listener removes it.
func Listen(dir string, port int) (net.Listener, error) {
	// Clients take a host for a directory only if it is absolute.
	path, err := filepath.Abs(filepath.Join(dir, fmt.Sprint(".s.PGSQL.", port)))
	if err != nil {
		return nil, err
	}
	longest := 107
	if runtime.GOOS == "darwin" {
		longest = 103
	}
	if len(path) > longest {
		return nil, fmt.Errorf("the socket's path %q is longer than the system's limit of %d bytes: give a shorter --socket-dir", path, longest)
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	defer makeNewFilesPrivate()()
	return net.Listen("unix", path)
}

// removeStale removes the socket that a killed server left, and nothing else.
func removeStale(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil // listening will say what is wrong, if anything is
	}
	if info.Mode()&fs.ModeSocket == 0 {
		return fmt.Errorf("%q is in the way of the socket", path)
	}
	c, err := net.Dial("unix", path)
	switch {
	case err == nil:
		_ = c.Close() // nothing was written
		return fmt.Errorf("another server is listening on %q: give another --port", path)
	case !errors.Is(err, errRefused):
		return err
	}
	return os.Remove(path)
}
