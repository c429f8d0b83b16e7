package bufmgr

import (
	"sync"
	"sync/atomic"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/storage/smgr"
)

// Buffer is one frame of the pool and the page that it holds.
type Buffer struct {
	// Page may be read under either content lock, and changed under the
	// exclusive one. A tuple never moves and its values never change, so a pin
	// is enough to go on reading one that was found under the lock.
	Page *page.Page
	// Verified is false when the page has just been loaded. Whoever holds its
	// fork's Structure may set it, having looked the page over.
	Verified bool

	content sync.RWMutex
	pins    atomic.Int32 // raised only under Pool.mu
	dirty   atomic.Bool
	loaded  atomic.Bool // until it is, the loader holds the content lock

	// Guarded by Pool.mu, and steady while the buffer is pinned or queued.
	fork  *Fork
	block uint32

	// Guarded by Pool.mu.
	next  *Buffer // in its chain of the directory
	usage uint8   // turns of the clock hand that the page will survive
	ring  *Ring   // that may reuse the frame
	job   *job    // the last one that claimed the page

	frame int
}

// maxUsage bounds how long a page that was once popular stays.
const maxUsage = 5

// Block returns the number of the page within its fork.
func (b *Buffer) Block() uint32 { return b.block }

// Unpin lets the page be evicted.
func (b *Buffer) Unpin() { b.pins.Add(-1) }

// RUnlock releases the shared content lock.
func (b *Buffer) RUnlock() { b.content.RUnlock() }

// MarkDirty has a page written that is changed under its lock. [Client.Log] calls it.
// A crash may lose a change that has no record.
func (b *Buffer) MarkDirty() {
	if !b.dirty.Load() { // far cheaper than the store
		b.dirty.Store(true)
	}
}

// The forks of a relation.
const (
	Main          = smgr.Main
	FreeSpaceMap  = smgr.FreeSpaceMap // is never logged: a page that a crash has torn reads as zeros
	VisibilityMap = smgr.VisibilityMap
)

// Fork is an open file whose pages go through the pool.
type Fork struct {
	// Structure is for an access method whose changes span several pages. The
	// pool never takes it, so its holder may pin.
	Structure sync.Mutex

	file     *smgr.File
	salt     uint32      // spreads forks over the directory
	skipsWAL atomic.Bool // see minimal.go
	dropped  atomic.Bool
	behind   atomic.Uint32 // where write-behind goes on
}

// Blocks returns the number of pages. Any may be new: another session is about to
// fill it, or was when it failed.
func (f *Fork) Blocks() uint32 { return f.file.Blocks() }

// Place returns the file that holds a block, within the data directory.
func (f *Fork) Place(block uint32) string { return f.file.Place(block) }

// Reach extends the fork, if need be, to hold a block.
func (f *Fork) Reach(block uint32) error { return f.file.Reach(block) }
