package bufmgr

import (
	"cmp"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/wal"
)

// Ring is a few frames that one statement uses over and over. A load or a scan
// touches each page once; without a ring it would push out every page that
// others touch often.
type Ring struct {
	frames []*Buffer // grows to size
	size   int
	next   int
	loads  bool // its owner writes a dirty page to get the frame back; a scan would not
}

// NewLoadRing returns a ring of so many bytes for a bulk load, but of at most an
// eighth of the pool. Zero is PostgreSQL's 16 MB, which is long enough that a page's
// WAL is mostly flushed before its frame is needed. Less than a page is no ring.
func (c *Client) NewLoadRing(bytes int) *Ring {
	frames := cmp.Or(bytes, 16<<20) / page.Size
	if frames <= 0 {
		return nil
	}
	return &Ring{size: min(frames, c.capacity/8), loads: true}
}

// victim returns a clean, unpinned frame. If it has to wait for the writer,
// which lets go of Pool.mu, it returns none, and should be called again.
func (c *Client) victim(r *Ring) (*Buffer, error) {
	if r == nil {
		return c.anyVictim()
	}
	if r.next == len(r.frames) {
		r.frames = append(r.frames, nil)
	}
	b := r.frames[r.next]
	// A page that has found other users stays in the pool.
	ours := b != nil && b.ring == r && b.usage <= 1 && b.pins.Load() == 0
	switch {
	case b != nil && b.ring == r && b.queued():
		c.await(b.job)
		return nil, nil
	case ours && r.loads && c.wentBackTo(b): // its write would wait behind all the others, so it stays for another lap
		c.submit(b.fork, []*Buffer{b})
		r.next = (r.next + 1) % r.size
		return nil, nil
	case ours && b.dirty.Load() && r.loads:
		c.countRingFlush(b)
		return nil, c.clean(b)
	case !ours || b.dirty.Load():
		var err error
		b, err = c.anyVictim()
		if b == nil {
			return nil, err
		}
	}
	r.frames[r.next] = b
	r.next = (r.next + 1) % r.size
	return b, nil
}

// countRingFlush notes that a page of a ring cannot be written before the log is
// flushed, which then serves for a whole lap. So that the count is the same on every
// run, it takes no notice of those who may have flushed the log meanwhile.
func (c *Client) countRingFlush(b *Buffer) {
	if lsn := wal.LSN(b.Page.LSN()); lsn > c.ringFlushed {
		c.ringFlushed = max(lsn, c.record.End)
		c.Counters.RingFlushes++
	}
}

// anyVictim prefers memory that was touched before to memory that was not, and
// either to an eviction.
func (c *Client) anyVictim() (*Buffer, error) {
	for len(c.free) > 0 {
		b := c.free[len(c.free)-1]
		c.free = c.free[:len(c.free)-1]
		if b.fork == nil && b.pins.Load() == 0 {
			return b, nil
		}
	}
	if len(c.frames) == c.capacity {
		return c.sweep()
	}
	return c.newFrame(), nil
}

const hugePage = 2 << 20

// newFrame takes memory into use, 2 MB at a time. The first touch of memory
// costs more than filling it, so a pool that keeps growing has another goroutine
// touch the next stretch.
func (p *Pool) newFrame() *Buffer {
	if len(p.spare) == 0 {
		p.spare = make([]Buffer, min(hugePage/page.Size, p.capacity-len(p.frames)))
		ahead := p.memory[(len(p.frames)+len(p.spare))*page.Size:]
		if len(p.frames) > 0 && len(ahead) > 0 {
			p.faulting.Go(func() { prefault(ahead[:min(len(ahead), hugePage)]) })
		}
	}
	b := &p.spare[0]
	b.frame = len(p.frames)
	b.Page = (*page.Page)(p.bytes(b, 1))
	p.spare, p.frames = p.spare[1:], append(p.frames, b)
	return b
}

// bytes returns the memory of n frames, from b's on.
func (p *Pool) bytes(b *Buffer, n int) []byte {
	return p.memory[b.frame*page.Size:][:n*page.Size]
}

// sweep is the clock: the hand takes one from each page's usage as it passes,
// and stops at the first that has none left.
func (c *Client) sweep() (*Buffer, error) {
	for pinned := 0; pinned < len(c.frames); c.hand = (c.hand + 1) % len(c.frames) {
		switch b := c.frames[c.hand]; {
		case b.pins.Load() > 0:
			pinned++
		case b.usage > 0:
			b.usage--
			pinned = 0
		case b.queued():
			c.await(b.job)
			return nil, nil
		case b.dirty.Load():
			return nil, c.clean(b)
		default:
			c.hand = (c.hand + 1) % len(c.frames)
			return b, nil
		}
	}
	return nil, pgerr.New(pgerr.InsufficientResources, "no unpinned buffers available").
		WithHint("Raise shared_buffers.")
}

// clean writes a dirty victim, on the statement's own goroutine if the writer is
// idle. Write-behind takes along the dirty pages that follow: their turn is
// next, and one long write is cheaper than many short.
func (c *Client) clean(b *Buffer) error {
	if b.fork.dropped.Load() {
		b.dirty.Store(false)
		return nil
	}
	pages := []*Buffer{b}
	if c.WritesBehind {
		pages = c.dirtyPages(b.fork, b.block, b.block+maxRun)
	}
	j := c.claim(b.fork, pages)
	if len(c.writer.queue) == 1 {
		c.writeNext()
		c.startWriter()
	}
	c.await(j)
	return j.err
}
