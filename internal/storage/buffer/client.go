package buffer

import (
	"errors"
	"fmt"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam"
)

// Client is one statement's use of the pool, on one goroutine.
type Client struct {
	*Pool
	Counters *counter.Set
	// WritesBehind allows what PostgreSQL does not do. See [Client.WriteBehind].
	WritesBehind bool

	simd   simd.Level
	kernel func(page []byte, block uint32) uint16 // or nil
}

// For returns the pool as a statement uses it.
func (p *Pool) For(st *tam.Statement) Client {
	return Client{Pool: p, Counters: st.Counters, simd: st.SIMD, kernel: st.PageChecksum}
}

// checksum sums a page with the kernel that the statement chose.
func (c Client) checksum(p *page.Page, block uint32) uint16 {
	if c.kernel != nil {
		return c.kernel(p[:], block)
	}
	return checksum.Page(p[:], block, c.simd)
}

// Lock takes a pinned page's content lock, to change it.
func (c Client) Lock(b *Buffer) {
	c.Counters.PageLocks++
	b.content.Lock()
}

// RLock takes a pinned page's content lock, to read it.
func (c Client) RLock(b *Buffer) {
	c.Counters.PageLocks++
	b.content.RLock()
}

// Pin returns a block of f, which must exist. If it has to be loaded and there
// is a ring, it takes a frame of that ring.
func (c Client) Pin(f *Fork, block uint32, ring *Ring) (*Buffer, error) {
	return c.pinOrLoad(f, block, ring, f.Unwritten)
}

// PinBlank is Pin for a caller who will overwrite the whole page. It reads
// nothing, since what is on disk may be torn.
func (c Client) PinBlank(f *Fork, block uint32) (*Buffer, error) {
	return c.pinOrLoad(f, block, nil, func(uint32) bool { return true })
}

func (c Client) pinOrLoad(f *Fork, block uint32, ring *Ring, blank func(uint32) bool) (*Buffer, error) {
	c.Counters.BufferPins++
	for {
		b, mine, err := c.lookup(f, block, ring)
		switch {
		case err != nil:
			return nil, err
		case !mine && b.awaitLoad():
			return b, nil
		case !mine:
			b.Unpin() // the loader failed; see for ourselves why
			continue
		case blank(block):
			clear(b.Page[:])
		default:
			err = c.read(f, block, b.Page[:])
			if err == nil {
				err = c.verify(f, block, b.Page)
			}
		}
		c.finishLoad(b, err == nil)
		if err != nil {
			b.Unpin()
			return nil, err
		}
		return b, nil
	}
}

// lookup pins the frame that holds a block. If there is none it assigns one,
// which is then the caller's to load, and locked until finishLoad.
func (c Client) lookup(f *Fork, block uint32, ring *Ring) (b *Buffer, mine bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		b = c.directory.find(f, block)
		if b != nil {
			b.pins.Add(1)
			if b.usage == 0 || ring == nil && b.usage < maxUsage {
				b.usage++
			}
			return b, false, nil
		}
		if f.dropped.Load() {
			return nil, false, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "file %q is closed", f.ID())
		}
		// With no victim we have waited, and someone may have loaded the block.
		b, err = c.victim(ring)
		if err != nil || b != nil {
			break
		}
	}
	if err != nil {
		return nil, false, err
	}
	c.directory.evict(b)
	c.directory.assign(b, f, block)
	b.usage, b.ring = 1, ring
	b.pins.Add(1)
	b.Verified = false
	b.loaded.Store(false)
	b.content.Lock() // nobody else has a pin, so this does not wait
	return b, true, nil
}

// awaitLoad reports whether a pinned buffer came to hold its page.
func (b *Buffer) awaitLoad() bool {
	if b.loaded.Load() {
		return true
	}
	b.content.RLock()
	defer b.content.RUnlock()
	return b.loaded.Load()
}

func (p *Pool) finishLoad(b *Buffer, ok bool) {
	if ok {
		b.loaded.Store(true)
	} else {
		p.mu.Lock()
		p.directory.evict(b)
		p.mu.Unlock()
	}
	b.content.Unlock()
}

func (c Client) read(f *Fork, first uint32, pages []byte) error {
	c.Counters.PagesRead += int64(len(pages) / page.Size)
	return f.Read(first, pages)
}

// verify returns an error that names a damaged page. The free space map is not
// logged, so a crash may tear it, and only a hint, so it starts again from zero.
func (c Client) verify(f *Fork, block uint32, p *page.Page) error {
	fault := c.fault(f, block, p)
	switch {
	case fault == nil:
		return nil
	case f.ID().Fork == smgr.FreeSpaceMap:
		clear(p[:])
		return nil
	}
	return pgerr.New(pgerr.DataCorrupted, "invalid page in block %d of relation %q", block, f.Place(block)).
		WithDetail("Page verification failed: %v.", fault)
}

// fault returns what is wrong with the checksum or the header of a page that
// was read from disk, or nil.
func (c Client) fault(f *Fork, block uint32, p *page.Page) error {
	if p.IsNew() && f.Used(block) {
		return errors.New("the block held a page, and now starts with zeros")
	}
	if c.Checksums && !p.IsNew() {
		c.Counters.BytesChecksummed += page.Size
		if sum := c.checksum(p, block); sum != p.Checksum() {
			return fmt.Errorf("calculated checksum %d but expected %d", sum, p.Checksum())
		}
	}
	return p.VerifyHeader()
}

// Audit reads a block from disk even if the pool has it, and returns what is
// wrong with it there. It passes over a page that is about to be overwritten.
func (c Client) Audit(f *Fork, block uint32, scratch *page.Page) (fault, err error) {
	c.mu.Lock()
	b := c.directory.find(f, block)
	stale := b != nil && (b.dirty.Load() || b.queued())
	c.mu.Unlock()
	if stale {
		return nil, nil
	}
	c.Counters.PagesRead++
	if err := f.ReadBetweenWrites(block, scratch[:]); err != nil {
		return nil, err
	}
	return c.fault(f, block, scratch), nil
}
