package smgr

import (
	"errors"
	"maps"
	"slices"
	"sync"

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

// inventory is the Inventory as of each fork's last sync.
type inventory struct {
	mu sync.Mutex
	Inventory
}

// Expect tells the directory what Inventory returned before it was last closed.
func (d *Dir) Expect(known Inventory) {
	d.synced.mu.Lock()
	defer d.synced.mu.Unlock()
	maps.Copy(d.synced.Lengths, known.Lengths)
	maps.Copy(d.synced.Used, known.Used)
}

// Inventory returns what a checkpoint must remember.
func (d *Dir) Inventory() Inventory {
	d.synced.mu.Lock()
	defer d.synced.mu.Unlock()
	return Inventory{maps.Clone(d.synced.Lengths), maps.Clone(d.synced.Used)}
}

// set notes what is durable of a fork, or with no bytes forgets it.
func (in *inventory) set(id ID, bytes int64, used []byte) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch {
	case id.Fork != Main:
	case bytes == 0:
		delete(in.Lengths, id.Number)
		delete(in.Used, id.Number)
	default:
		in.Lengths[id.Number], in.Used[id.Number] = bytes, used
	}
}

// verify refuses a fork that has just been opened if it is too short, and tells it
// which blocks it has used.
func (in *inventory) verify(f *File) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	if f.id.Fork != Main {
		return nil
	}
	if least := in.Lengths[f.id.Number]; f.length() < least {
		return errCutShort(f.id.String(), f.length(), least)
	}
	f.used.bits = slices.Clone(in.Used[f.id.Number])
	return nil
}

func errCutShort(path string, bytes, least int64) error {
	return pgerr.New(pgerr.DataCorrupted, "file %q %w: it has %d of its %d bytes", path, ErrCutShort, bytes, least).
		WithHint("If this directory is a copy, copy it again.")
}

// usedBlocks are those of a fork in which a page has been seen, as it was written or read.
type usedBlocks struct {
	mu   sync.Mutex
	bits []byte
}

func (u *usedBlocks) see(block uint32, contents []byte) {
	if (*page.Page)(contents).IsNew() {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for int(block/8) >= len(u.bits) {
		u.bits = append(u.bits, 0)
	}
	u.bits[block/8] |= 1 << (block % 8)
}

func (u *usedBlocks) clone() []byte {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Clone(u.bits)
}

// Used reports whether a block is known to have held a page, and so cannot be all zero.
func (f *File) Used(block uint32) bool {
	f.used.mu.Lock()
	defer f.used.mu.Unlock()
	return int(block/8) < len(f.used.bits) && f.used.bits[block/8]&(1<<(block%8)) != 0
}
