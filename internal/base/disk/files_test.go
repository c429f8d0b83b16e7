package disk

import (
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/tam/vfs"
)

type withFreeSpace struct {
	vfs.FS
	bytes int64
}

func (fs withFreeSpace) Free(string) (int64, error) { return fs.bytes, nil }

func TestReserveIsGivenBackWhenTheDiskIsFull(t *testing.T) {
	fs := vfs.NewMem()
	for i, step := range []struct {
		free int64
		kept bool
	}{
		{1 << 30, true},
		{reserveSize, true},
		{0, false},
		{reserveSize, false}, // what it has just given back
		{2 * reserveSize, true},
	} {
		KeepReserve(withFreeSpace{fs, step.free}, "/reserve")
		if _, err := fs.Size("/reserve"); (err == nil) != step.kept {
			t.Errorf("step %d, with %d bytes free: kept is %v", i, step.free, err == nil)
		}
	}
}

func TestSpillFileIsRemovedAfterAFailure(t *testing.T) {
	g := NewGuard(vfs.NewMem(), true)
	dir, err := OpenTempDir(g, "/tmp")
	if err != nil {
		t.Fatal(err)
	}
	f, err := dir.Create()
	if err != nil {
		t.Fatal(err)
	}
	g.Fail(syscall.ENOSPC)
	err = f.Close()
	if left, _ := g.List("/tmp"); err != nil || len(left) > 0 {
		t.Errorf("Close returned %v and left %v", err, left)
	}
}
