package smgr

import (
	"errors"
	"maps"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/wal"
)

// Inventory is what each relation's main fork is known to have on disk. It shows
// two kinds of damage that no page's checksum can, and that PostgreSQL misses.
type Inventory struct {
	// Lengths are in bytes. A fork never shrinks, so one that has fewer was cut
	// short, by an interrupted copy for instance.
	Lengths map[wal.FileNumber]int64 `json:"lengths,omitempty"`
	// Used has a bit for each block that holds a page. A block of zeros is sound
	// only if it was never used.
	Used map[wal.FileNumber][]byte `json:"used,omitempty"`
}

// ErrCutShort is the cause of the error for a fork that has lost its end.
var ErrCutShort = errors.New("is cut short")

func (in Inventory) clone() Inventory {
	return Inventory{maps.Collect(maps.All(in.Lengths)), maps.Collect(maps.All(in.Used))}
}

// Inventory returns what a checkpoint must remember.
func (d *Dir) Inventory() Inventory {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.synced.clone()
}

// remember notes what a fork has, all of which is durable. It forgets one that is empty.
func (d *Dir) remember(f *File) {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch number := f.ID.Number; {
	case f.ID.Fork != Main:
	case f.length() == 0:
		delete(d.synced.Lengths, number)
		delete(d.synced.Used, number)
	default:
		d.synced.Lengths[number], d.synced.Used[number] = f.length(), slices.Clone(f.used)
	}
}

// verify refuses a fork that has just been opened if it is too short, and tells it
// which blocks it has used.
func (d *Dir) verify(f *File) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if f.ID.Fork != Main {
		return nil
	}
	if least := d.synced.Lengths[f.ID.Number]; f.length() < least {
		return errCutShort(f.ID.String(), f.length(), least)
	}
	f.used = slices.Clone(d.synced.Used[f.ID.Number])
	return nil
}

func errCutShort(path string, bytes, least int64) error {
	return pgerr.New(pgerr.DataCorrupted, "file %q %w: it has %d of its %d bytes", path, ErrCutShort, bytes, least).
		WithHint("If this directory is a copy, copy it again.")
}

// see notes which of the blocks from first on hold pages, as they are written or read.
func (f *File) see(first uint32, pages ...[]byte) {
	f.dir.mu.Lock()
	defer f.dir.mu.Unlock()
	for i, contents := range pages {
		block := int(first) + i
		for block/8 >= len(f.used) {
			f.used = append(f.used, 0)
		}
		if !(*page.Page)(contents).IsNew() {
			f.used[block/8] |= 1 << (block % 8)
		}
	}
}

// Used reports whether a block is known to have held a page, and so cannot be all zero.
func (f *File) Used(block uint32) bool {
	f.dir.mu.Lock()
	defer f.dir.mu.Unlock()
	return int(block/8) < len(f.used) && f.used[block/8]&(1<<(block%8)) != 0
}
