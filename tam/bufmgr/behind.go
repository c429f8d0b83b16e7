package bufmgr

// strideBehind is how many pages are written together behind a load.
const strideBehind = 64

// WriteBehind tells the pool that a load has reached a block. Pages well behind
// it are full, so a client that WritesBehind has them written now, on another
// goroutine. PostgreSQL waits for the next checkpoint, or until it needs the frame.
//
// Such a load should have a ring, even without a bulk state: its frames are then
// clean when their turn comes, and still in the CPU's cache.
func (c *Client) WriteBehind(f *Fork, block uint32) {
	if !c.WritesBehind {
		return
	}
	stride := uint32(min(strideBehind, c.capacity/32+1)) // a quarter of the largest ring at most
	from := f.behind.Load()
	if block < from+2*stride || !f.behind.CompareAndSwap(from, block-stride) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.submit(f, c.dirtyPages(f, from, block-stride))
	c.ringFlushed = max(c.ringFlushed, c.record.End) // the writer flushes it, and the load does not wait
}

// wentBackTo reports whether a load has changed a page that it had left behind, to fill a gap.
func (c *Client) wentBackTo(b *Buffer) bool {
	writeFailed := b.job != nil && b.job.err != nil // which also leaves it dirty
	return c.WritesBehind && b.dirty.Load() && b.block < b.fork.behind.Load() && !writeFailed
}

// dirtyPages returns the dirty, unpinned pages from first up to end.
func (p *Pool) dirtyPages(f *Fork, first, end uint32) (pages []*Buffer) {
	for block := first; block < end; block++ {
		if b := p.directory.find(f, block); b != nil && b.dirty.Load() && b.pins.Load() == 0 {
			pages = append(pages, b)
		}
	}
	return pages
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
