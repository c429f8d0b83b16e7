package crashtest

import (
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/tam/vfs"
)

// roomy is a file system that claims enough free space for a reserve.
type roomy struct{ vfs.FS }

func (roomy) Free(string) (int64, error) { return 1 << 30, nil }

func TestACheckpointBorrowsFromTheReserve(t *testing.T) {
	var full, held atomic.Bool // the disk has no space but the reserve's, and that file has it
	db, err := tamsim.Open("/db", tamsim.WithFS(roomy{vfs.NewMem().Watch(func(op vfs.Op) error {
		switch isReserve := filepath.Base(op.Path) == "tamsim.reserve"; {
		case isReserve && op.Kind == vfs.OpRemove:
			held.Store(false)
		case isReserve && op.Kind == vfs.OpAllocate:
			held.Store(true)
		case op.Kind == vfs.OpAllocate && full.Load() && held.Load():
			return syscall.ENOSPC
		}
		return nil
	})}))
	if err != nil {
		t.Fatal(err)
	}
	session := db.Session()
	if _, err := session.Exec(t.Context(), "CREATE TABLE t AS SELECT 1 AS a"); err != nil {
		t.Fatal(err)
	}
	full.Store(true)
	if _, err := session.Exec(t.Context(), "CHECKPOINT"); err != nil {
		t.Error(err)
	}
	if err := db.Close(); err != nil || !held.Load() {
		t.Errorf("closing gave %v, and the reserve is held: %t", err, held.Load())
	}
}
