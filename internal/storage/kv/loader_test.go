package kv

import (
	"strings"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/tam/vfs"
)

func TestLoadThatFillsTheDiskGivesItBack(t *testing.T) {
	guard := disk.NewGuard(vfs.NewMem(), true)
	db := New(guard, "/kv", guard.Fail)
	defer func() { _ = db.Close() }() // which reports the failure again
	load, err := db.Store(1).Load()
	if err != nil {
		t.Fatal(err)
	}
	db.fs.blow(syscall.ENOSPC)
	load.Abort()
	if names, err := guard.List("/kv"); err != nil || strings.Contains(strings.Join(names, " "), loadPrefix) {
		t.Errorf("left %v, %v", names, err)
	}
}
