//go:build unix

package bufmgr

import (
	"golang.org/x/sys/unix"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// arena is the pool's memory. It is mapped outside the Go heap, where it would
// count toward the collector's target and let as much garbage pile up again.
type arena struct{ bytes []byte }

func reserve(size int) (arena, error) {
	bytes, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return arena{}, pgerr.New(pgerr.OutOfMemory, "could not map %d bytes for shared_buffers: %w", size, err)
	}
	return arena{bytes}, nil
}

func (a arena) release() error {
	if a.bytes == nil {
		return nil
	}
	return unix.Munmap(a.bytes)
}
