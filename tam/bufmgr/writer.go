package bufmgr

import (
	"cmp"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/wal"
)

// The most pages in one call: enough to hide its cost, and few enough to stay in the
// CPU's cache. A write from copies is shorter, since they take as much room again.
const (
	maxRun   = 32
	maxWrite = 8
)

// writer is the queue of writes, which one goroutine at a time works off.
// All but staging is guarded by Pool.mu.
type writer struct {
	queue    []*job // the first is under way
	finished sync.Cond
	failure  error // the latest
	staging  []byte
}

// job is an order to write some pages of one fork.
type job struct {
	fork   *Fork
	pages  []*Buffer // by block number
	summer summer    // of the client who claimed them
	behind bool      // its client writes behind
	done   bool
	err    error
}

// queued reports whether the writer still needs the page, which then cannot be
// evicted. Whoever wants its frame waits rather than looks elsewhere, or the
// writer's pace would decide what stays in the pool.
func (b *Buffer) queued() bool { return b.job != nil && !b.job.done }

// claim queues the write of dirty pages. They count as clean from now on: a
// change that the writer's copy misses marks its page again. Whoever finds the
// queue empty must see that it is worked off.
func (c *Client) claim(f *Fork, pages []*Buffer) *job {
	j := &job{fork: f, pages: pages, summer: c.summer, behind: c.WritesBehind}
	for _, b := range pages {
		b.dirty.Store(false)
		b.job = j
	}
	c.Counters.PagesWritten += int64(len(pages))
	if c.cfg.Checksums {
		c.Counters.BytesChecksummed += int64(len(pages)) * page.Size
	}
	c.writer.queue = append(c.writer.queue, j)
	return j
}

func (p *Pool) await(j *job) {
	for !j.done {
		p.writer.finished.Wait()
	}
}

// drain waits for every job that has been ordered so far.
func (p *Pool) drain() {
	if queue := p.writer.queue; len(queue) > 0 {
		p.await(queue[len(queue)-1])
	}
}

// submit is claim for a caller who leaves the writing to the writer's goroutine.
func (c *Client) submit(f *Fork, pages []*Buffer) {
	c.claim(f, pages)
	if len(c.writer.queue) == 1 {
		c.startWriter()
	}
}

func (p *Pool) startWriter() {
	if len(p.writer.queue) == 0 {
		return
	}
	go func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		for len(p.writer.queue) > 0 {
			p.writeNext()
		}
	}()
}

// writeNext does the first job of the queue, and lets go of Pool.mu meanwhile.
func (p *Pool) writeNext() {
	w := &p.writer
	j := w.queue[0]
	p.mu.Unlock()
	err := p.write(j)
	p.mu.Lock()
	if err != nil {
		for _, b := range j.pages {
			b.dirty.Store(true) // whoever needs it written will try again
		}
	}
	j.done, j.err, j.pages = true, err, nil
	w.queue = w.queue[1:]
	w.failure = cmp.Or(err, w.failure)
	w.finished.Broadcast()
}

func (p *Pool) write(j *job) error {
	if j.fork.dropped.Load() {
		return nil
	}
	longest := maxWrite
	if j.behind {
		longest = maxRun
		defer j.fork.file.ReserveAhead() // here it cannot compete with a write for the kernel's lock on the file
	}
	for pages := j.pages; len(pages) > 0; {
		n := 1
		for n < min(len(pages), longest) && pages[n].block == pages[0].block+uint32(n) {
			n++
		}
		if err := p.writeRun(j, pages[:n]); err != nil {
			return err
		}
		pages = pages[n:]
	}
	return nil
}

// writeRun writes adjacent pages. No page may change between its checksum and its write,
// so it writes copies, and nobody waits on a lock for the disk. But the pages that a load
// has left behind are seldom wanted, and are written straight from their frames.
func (p *Pool) writeRun(j *job, run []*Buffer) error {
	images := make([][]byte, len(run))
	if j.behind && tryLockAll(run) {
		defer unlockAll(run)
		for i, b := range run {
			images[i] = b.Page[:]
		}
	} else {
		p.writer.staging = slices.Grow(p.writer.staging[:0], len(run)*page.Size)
		for i, b := range run {
			images[i] = p.writer.staging[i*page.Size : (i+1)*page.Size]
			b.content.RLock()
			copy(images[i], b.Page[:])
			b.content.RUnlock()
		}
	}
	var newest uint64
	for i, b := range run {
		image := (*page.Page)(images[i])
		newest = max(newest, image.LSN())
		if p.cfg.Checksums && !image.IsNew() {
			image.SetChecksum(j.summer.checksum(image, b.block))
		}
	}
	if newest > 0 { // WAL before data
		if err := p.WAL.Flush(wal.LSN(newest)); err != nil {
			return err
		}
	}
	if err := j.fork.file.Write(run[0].block, images...); err != nil {
		return err
	}
	p.reportWrite(run, images)
	return nil
}

// Sync makes durable every change that was marked before the call.
func (c *Client) Sync() error { return c.sync(c.openForks()) }

func (c *Client) sync(forks []*Fork) error {
	c.syncing.Lock()
	defer c.syncing.Unlock()
	if err := c.writeAll(forks); err != nil {
		return err
	}
	for _, f := range forks {
		if err := f.file.Sync(); err != nil {
			return err
		}
	}
	// A Drop under way may have discarded pages: wait until their files are gone.
	c.opening.Lock()
	defer c.opening.Unlock()
	return c.dir.Sync()
}

func (c *Client) writeAll(forks []*Fork) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The pages of an earlier failure are dirty again, and are claimed below.
	// Those of a job still queued are not, so its failure must be ours.
	c.writer.failure = nil
	dirty := map[*Fork][]*Buffer{}
	for _, b := range c.frames {
		if b.dirty.Load() {
			dirty[b.fork] = append(dirty[b.fork], b)
		}
	}
	for _, f := range forks {
		if pages := dirty[f]; len(pages) > 0 && !f.dropped.Load() {
			slices.SortFunc(pages, func(a, b *Buffer) int { return cmp.Compare(a.block, b.block) })
			c.submit(f, pages)
		}
	}
	c.drain()
	return c.writer.failure
}
