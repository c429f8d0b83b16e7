//go:build unix

package bufmgr

import "golang.org/x/sys/unix"

// reserve maps the pool's memory outside the Go heap, where it would count toward the
// collector's target and let as much garbage pile up again.
func reserve(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
}

func release(memory []byte) error { return unix.Munmap(memory) }
