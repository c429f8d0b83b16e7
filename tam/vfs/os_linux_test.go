package vfs

import (
	"path/filepath"
	"syscall"
	"testing"
)

func TestAnInterruptedCallIsRepeated(t *testing.T) {
	file, err := OS.Create(filepath.Join(t.TempDir(), "f"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	outcomes := []error{syscall.EINTR, syscall.EINTR, nil}
	err = file.(osFile).call("fallocate", func(int) error {
		next := outcomes[0]
		outcomes = outcomes[1:]
		return next
	})
	if err != nil || len(outcomes) > 0 {
		t.Errorf("got %v with %d calls to go", err, len(outcomes))
	}
}
