package heap_test

import (
	"bytes"
	"fmt"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

func TestCommittedRowsSurviveTornWrites(t *testing.T) {
	for seed := range 12 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			rng, fs := seeded(seed), vfs.NewMem()
			w, want := newWorld(t, fs, 16), noteRows(rng, 0, 200, 300)
			w.load(notes, copyFreeze, want)
			for step := 1; step <= 10; step++ {
				st, rows := w.statement(), noteRows(rng, step*1000, rng.IntN(100), 300<<rng.IntN(5))
				_, err := w.insert(st, notes, methods[rng.IntN(len(methods))], rows)
				w.must(err)
				switch rng.IntN(5) {
				case 0: // never committed
					continue
				case 1:
					w.must(w.checkpoint())
				}
				w.must(w.commit(st))
				if want = append(want, rows...); rng.IntN(3) == 0 || step == 10 {
					fs = fs.Crash(50, rng)
					w = w.recoverOn(fs)
					w.expect(notes, want)
				}
			}
		})
	}
}

func TestRedoRebuildsTheSameBytes(t *testing.T) {
	fs := vfs.NewMem()
	w, rows := newWorld(t, fs, 1024), noteRows(seeded(1), 0, 1500, 300)
	for i, m := range []method{copyFreeze, single, bulkCopy} {
		w.load(notes, m, rows[i*500:][:500])
	}
	redone := w.recoverOn(fs.Crash(0, nil))
	w.must(w.checkpoint())
	w.must(redone.checkpoint())
	for _, path := range []string{"base/200", "base/200_vm"} {
		// Pages that were never used leave no record.
		if !bytes.Equal(bytes.TrimRight(w.file(path), "\x00"), bytes.TrimRight(redone.file(path), "\x00")) {
			t.Errorf("%s differs after redo", path)
		}
	}
}

func TestRedoLeavesDroppedFilesAlone(t *testing.T) {
	fs := vfs.NewMem()
	w := newWorld(t, fs, 16)
	w.load(notes, copyFreeze, noteRows(seeded(1), 0, 100, 5000))
	w.load(notes, single, noteRows(seeded(2), 100, 100, 500))
	for range 2 {
		w.must(w.am.Drop(notes.File))
	}
	w.must(w.am.Sync(w.statement()))
	names, err := w.recoverOn(fs.Crash(0, nil)).fs.List("base")
	if w.must(err); !slices.Equal(names, []string{"100"}) {
		t.Errorf("base holds %v, want only the other table", names)
	}
}

func TestRefusedRecordLeavesNoChange(t *testing.T) {
	rows := noteRows(seeded(1), 0, 20, 50)
	for _, m := range methods {
		w := newWorld(t, vfs.NewMem(), 16)
		w.load(notes, copyFreeze, rows[:10])
		w.must(w.checkpoint())
		before := slices.Concat(w.file("base/200"), w.file("base/200_vm"))
		w.log.before = func(*wal.Record) error { return syscall.ENOSPC }
		_, err := w.insert(w.statement(), notes, m, rows[10:])
		wantError(t, err, pgerr.DiskFull)
		w.must(w.checkpoint())
		if !bytes.Equal(before, slices.Concat(w.file("base/200"), w.file("base/200_vm"))) {
			t.Errorf("%+v changed a page without a record", m)
		}
	}
}

func TestRefusedFreezeLeavesASoundTable(t *testing.T) {
	for refused := range 2 { // the insert's record, or the visibility map's
		w, seen := newWorld(t, vfs.NewMem(), 16), 0
		w.log.before = func(*wal.Record) error {
			if seen++; seen > refused {
				return syscall.ENOSPC
			}
			return nil
		}
		rows := noteRows(seeded(1), 0, 10, 50)
		_, err := w.insert(w.statement(), notes, copyFreeze, rows)
		wantError(t, err, pgerr.DiskFull)
		w.expect(notes, rows[:10*refused])
	}
}

// failing returns a file system on which one kind of operation on a table's
// main fork finds the disk full, while the flag is set.
func failing(kind vfs.OpKind) (vfs.FS, *atomic.Bool) {
	full := new(atomic.Bool)
	return vfs.NewMem().Watch(func(op vfs.Op) error {
		if full.Load() && op.Kind == kind && op.Path == "base/200" {
			return syscall.ENOSPC
		}
		return nil
	}), full
}

func TestFullDiskFailsTheStatementOnly(t *testing.T) {
	for kind, verb := range map[vfs.OpKind]string{vfs.OpAllocate: "extend", vfs.OpWrite: "write to"} {
		fs, full := failing(kind)
		w, rows := newWorld(t, fs, 16), noteRows(seeded(1), 0, 2000, 500)
		w.load(notes, bulkCopy, rows[:100])
		full.Store(true)
		_, err := w.insert(w.statement(), notes, bulkCopy, rows[100:])
		wantError(t, err, pgerr.DiskFull, "could not "+verb+` file "base/200"`)
		if err := w.checkpoint(); (err != nil) != (kind == vfs.OpWrite) {
			t.Fatalf("with no room to %s a file, a checkpoint gave %v", verb, err)
		}
		full.Store(false)
		w.load(notes, single, rows[100:])
		w.must(w.checkpoint())
		w.expect(notes, rows)
	}
}

// damaged returns a world in which block 1 of a file was edited on disk.
func damaged(t *testing.T, path string, edit func(*page.Page)) *world {
	fs := vfs.NewMem()
	w := newWorld(t, fs, 64)
	w.load(notes, single, noteRows(seeded(1), 0, 200, 2500))
	w.must(w.checkpoint())
	block := w.file(path)[page.Size:][:page.Size]
	edit((*page.Page)(block))
	clone := fs.Crash(0, nil)
	f, err := clone.OpenReadWrite(path)
	w.must(err)
	_, err = f.WriteAt(block, page.Size)
	w.must(err)
	w.must(f.Close())
	return w.recoverOn(clone)
}

func flipBit(p *page.Page) { p[page.Size-1] ^= 1 }

func TestBadChecksumNamesFileAndBlock(t *testing.T) {
	var last slot.TID
	err := damaged(t, "base/200", flipBit).scan(notes, func(row *slot.Slot) error {
		last = row.TID()
		return nil
	})
	wantError(t, err, pgerr.DataCorrupted, `invalid page in block 1 of relation "base/200"`)
	if last.Block != 0 || last.Offset == 0 {
		t.Errorf("the last row before the error was %v, want one of block 0", last)
	}
}

func TestTornFreeSpaceMapIsForgotten(t *testing.T) {
	w := damaged(t, "base/200_fsm", flipBit)
	rows := noteRows(seeded(2), 200, 3000, 100)
	w.load(notes, method{batched: true}, rows)
	w.expect(notes, append(rows, noteRows(seeded(1), 0, 200, 2500)...))
}
