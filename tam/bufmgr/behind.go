package bufmgr

import "slices"

// A page is filled faster in a frame that is still in the CPU's cache, so a load that
// writes behind keeps to 4 MB. Any less would take too many flushes of the WAL.
const (
	ringBehind   = 512 // frames
	strideBehind = 64  // pages that are written together

	// keptBehind is how many pages a load without a ring keeps after their write is
	// ordered, in case it goes back to fill a gap.
	keptBehind = ringBehind - 2*strideBehind
)

// WriteBehind tells the pool that a load has reached a block. Pages well behind
// it are full, so a client that WritesBehind has them written now, on another
// goroutine. PostgreSQL waits for the next checkpoint, or until it needs the frame.
func (c *Client) WriteBehind(f *Fork, block uint32) {
	if !c.WritesBehind {
		return
	}
	stride := uint32(min(strideBehind, c.capacity/32+1)) // a quarter of the ring at most
	from := f.behind.Load()
	if block < from {
		c.noteRevisit(f, block)
	}
	if block < from+2*stride || !f.behind.CompareAndSwap(from, block-stride) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	pages := c.takeRevisited(make([]*Buffer, 0, int(stride)+len(f.revisited)), f, from)
	c.offerForReuse(c.submit(f, c.appendDirty(pages, f, from, block-stride)))
}

// noteRevisit has a page written again with the next stride, after a load has gone
// back to fill a gap in it. Otherwise such pages would slowly fill the pool.
func (p *Pool) noteRevisit(f *Fork, block uint32) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(f.revisited) < ringBehind {
		f.revisited = append(f.revisited, block)
	}
}

// takeRevisited appends the dirty pages before end that were noted. It leaves out
// those of a ring, which writes them in their turn.
func (p *Pool) takeRevisited(pages []*Buffer, f *Fork, end uint32) []*Buffer {
	slices.Sort(f.revisited)
	for _, block := range slices.Compact(f.revisited) {
		pages = p.appendDirty(pages, f, block, block+1)
	}
	f.revisited = f.revisited[:0]
	return slices.DeleteFunc(pages, func(b *Buffer) bool { return b.ring != nil || b.block >= end })
}

// appendDirty appends the dirty, unpinned pages from first up to end.
func (p *Pool) appendDirty(pages []*Buffer, f *Fork, first, end uint32) []*Buffer {
	for block := first; block < end; block++ {
		if b := p.directory.find(f, block); b != nil && b.dirty.Load() && b.pins.Load() == 0 {
			pages = append(pages, b)
		}
	}
	return pages
}

// offerForReuse lists pages that a load without a ring has left behind. While
// the pool still has untouched memory, their frames are reused first, since a
// first touch costs more than filling the page. A server pays for that once in
// its life; a process that runs one statement would pay every time.
func (p *Pool) offerForReuse(j *job) {
	// A page that is written again goes to the back, or the load would wait for j.
	p.reusable = slices.DeleteFunc(p.reusable, func(b *Buffer) bool { return b.job == j })
	// The list is used up from the front. Moving it back spares the collector.
	p.listMemory = slices.Grow(p.listMemory[:0], len(p.reusable)+len(j.pages))
	p.reusable = append(p.listMemory, p.reusable...)
	for _, b := range j.pages {
		if b.ring == nil && len(p.frames) < p.capacity {
			b.usage = 1
			p.reusable = append(p.reusable, b)
		}
	}
}

// oldestWrittenBehind returns the first of the reusable frames, or nil if none
// can be spared. It strikes off those that have found other users.
func (c *Client) oldestWrittenBehind() *Buffer {
	for ; c.WritesBehind && len(c.reusable) > keptBehind; c.reusable = c.reusable[1:] {
		b := c.reusable[0]
		if b.job != nil && b.usage <= 1 && b.pins.Load() == 0 && !b.dirty.Load() {
			return b
		}
	}
	return nil
}

// tryLockAll locks every page or none. It does not wait, since whoever holds one of
// them may want another.
func tryLockAll(run []*Buffer) bool {
	for i, b := range run {
		if !b.content.TryLock() {
			unlockAll(run[:i])
			return false
		}
	}
	return true
}

func unlockAll(run []*Buffer) {
	for _, b := range run {
		b.content.Unlock()
	}
}
