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

func TestAShortWriteGoesOnWhereItStopped(t *testing.T) {
	rest := skip([][]byte{[]byte("ab"), []byte("cde"), []byte("f")}, 3)
	if len(rest) != 2 || string(rest[0]) != "de" || string(rest[1]) != "f" {
		t.Errorf("left: %q", rest)
	}
}
