//go:build unix

package guardpage

import (
	"testing"

	"golang.org/x/sys/unix"
)

func allocate(t testing.TB, size, page int) []byte {
	t.Helper()
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(all) }) // it fails only for memory that is not mapped
	inner := all[page : page+size]
	if err := unix.Mprotect(inner, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	return inner
}
