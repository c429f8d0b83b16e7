package bufmgr

import (
	"errors"
	"fmt"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/wal"
)

// Client is one statement's use of the pool for one relation, on one goroutine.
// An access method gets it from its statement, with tam.Statement.Use.
type Client struct {
	*Pool
	Counters *counter.Set
	Observer event.Observer // or nil
	// Unlogged says that the relation need not survive a crash.
	Unlogged bool
	// WritesBehind allows what PostgreSQL does not do. See [Client.WriteBehind].
	WritesBehind bool

	summer
	change
	locked []*Buffer
	events []event.Event // that wait for Unlock

	// Memory enough for most changes, so that a short statement allocates no more.
	lockedMemory [1]*Buffer
	pagesMemory  [1]registered
	blocksMemory [1]wal.BlockRef
}

// NewClient returns a client that sums pages with a kernel of tamsim.page_checksum.
func (p *Pool) NewClient(counters *counter.Set, kernel string, level simd.Level) *Client {
	c := &Client{Pool: p, Counters: counters, summer: summer{checksum.Page, level}}
	c.locked, c.pages, c.record.Blocks = c.lockedMemory[:0], c.pagesMemory[:0], c.blocksMemory[:0]
	switch kernel {
	case "plain":
		c.level = simd.Off
	case "pg18":
		c.kernel = checksum.Page16
	}
	return c
}

// summer is one way to compute a page's checksum. All give the same sum.
type summer struct {
	kernel func(page []byte, block uint32, level simd.Level) uint16
	level  simd.Level
}

func (s summer) checksum(p *page.Page, block uint32) uint16 { return s.kernel(p[:], block, s.level) }

// Extend adds pages of zeros to a fork, and returns the first.
func (c *Client) Extend(f *Fork, pages uint32) (first uint32, err error) {
	first, err = f.file.Extend(pages)
	if err == nil {
		c.Counters.PagesExtended += int64(pages)
	}
	return first, err
}

// Preload gives each of some new pages a frame of a ring, as the server does when it
// extends a file. So a load writes older pages a little before it needs their frames.
func (c *Client) Preload(f *Fork, first, count uint32, ring *Ring) error {
	for block := first; block < first+count; block++ {
		b, err := c.pinOrLoad(f, block, ring, false)
		if err != nil {
			return err
		}
		b.Unpin()
	}
	return nil
}

// RLock takes a pinned page's content lock, to read it.
func (c *Client) RLock(b *Buffer) {
	c.reportUse(b.fork, true)
	c.Counters.PageLocks++
	b.content.RLock()
}

// Read copies a page.
func (c *Client) Read(f *Fork, block uint32, into []byte) error {
	b, err := c.Pin(f, block, nil)
	if err != nil {
		return err
	}
	c.RLock(b)
	copy(into, b.Page[:])
	b.RUnlock()
	b.Unpin()
	return nil
}

// Pin returns a block of f. If it has to be loaded and there is a ring, it takes
// a frame of that ring.
func (c *Client) Pin(f *Fork, block uint32, ring *Ring) (*Buffer, error) {
	if blocks := f.Blocks(); block >= blocks {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "file %q has %d blocks, and so no block %d", f.Place(0), blocks, block)
	}
	c.countPin(f)
	return c.pinOrLoad(f, block, ring, false)
}

// PinExtending is Pin for a fork that may have to grow to hold the block.
func (c *Client) PinExtending(f *Fork, block uint32) (*Buffer, error) {
	if err := f.Reach(block); err != nil {
		return nil, err
	}
	return c.Pin(f, block, nil)
}

// PinBlank is PinExtending for a caller who will overwrite the whole page. It reads
// nothing, since what is on disk may be torn.
func (c *Client) PinBlank(f *Fork, block uint32) (*Buffer, error) {
	if err := f.Reach(block); err != nil {
		return nil, err
	}
	c.countPin(f)
	return c.pinOrLoad(f, block, nil, true)
}

func (c *Client) countPin(f *Fork) {
	c.reportUse(f, false)
	c.Counters.BufferPins++
}

func (c *Client) pinOrLoad(f *Fork, block uint32, ring *Ring, blank bool) (*Buffer, error) {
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
		case blank || f.file.Unwritten(block):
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
func (c *Client) lookup(f *Fork, block uint32, ring *Ring) (b *Buffer, mine bool, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for b == nil { // with no victim we have waited, and someone may have loaded the block
		b = c.directory.find(f, block)
		if b != nil {
			b.pins.Add(1)
			if b.usage == 0 || ring == nil && b.usage < maxUsage {
				b.usage++
			}
			return b, false, nil
		}
		if f.dropped.Load() {
			return nil, false, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "file %q is closed", f.file.ID)
		}
		b, err = c.victim(ring)
		if err != nil {
			return nil, false, err
		}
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
	if !b.loaded.Load() {
		b.content.RLock()
		defer b.content.RUnlock()
	}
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

func (c *Client) read(f *Fork, first uint32, pages []byte) error {
	c.Counters.PagesRead += int64(len(pages) / page.Size)
	return f.file.Read(first, pages)
}

// verify returns an error that names a damaged page. The free space map is not
// logged, so a crash may tear it, and only a hint, so it starts again from zero.
func (c *Client) verify(f *Fork, block uint32, p *page.Page) error {
	fault := c.fault(f, block, p)
	switch {
	case fault == nil:
		return nil
	case f.file.ID.Fork == FreeSpaceMap:
		clear(p[:])
		return nil
	}
	return pgerr.New(pgerr.DataCorrupted, "invalid page in block %d of relation %q", block, f.Place(block)).
		WithDetail("Page verification failed: %v.", fault)
}

// fault returns what is wrong with the checksum or the header of a page that
// was read from disk, or nil.
func (c *Client) fault(f *Fork, block uint32, p *page.Page) error {
	if p.IsNew() && f.file.Used(block) {
		return errors.New("the block held a page, and now starts with zeros")
	}
	if c.cfg.Checksums && !p.IsNew() {
		c.Counters.BytesChecksummed += page.Size
		if sum := c.checksum(p, block); sum != p.Checksum() {
			return fmt.Errorf("calculated checksum %d but expected %d", sum, p.Checksum())
		}
	}
	return p.VerifyHeader()
}

// Audit is Read for a checker. It first reads the block from disk even if the pool
// has it, unless that is about to be overwritten, and returns what is wrong there.
func (c *Client) Audit(f *Fork, block uint32, into []byte) (fault, err error) {
	c.mu.Lock()
	b := c.directory.find(f, block)
	stale := b != nil && (b.dirty.Load() || b.queued())
	c.mu.Unlock()
	if !stale {
		c.Counters.PagesRead++
		if err := f.file.ReadBetweenWrites(block, into); err != nil {
			return nil, err
		}
		if fault := c.fault(f, block, (*page.Page)(into)); fault != nil {
			return fault, nil
		}
	}
	return nil, c.Read(f, block, into)
}
