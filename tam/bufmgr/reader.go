package bufmgr

import (
	"sync"

	"github.com/tamsim/tamsim/internal/base/counter"
)

// Reader pins the blocks of a fork in ascending order. While its owner works on
// one run of blocks, it loads the next on another goroutine, in as few reads as
// it can. PostgreSQL's counterpart is a ReadStream.
type Reader struct {
	client *Client
	fork   *Fork
	ring   *Ring
	end    uint32

	// Blocks before ready have had their turn. Those from there up to ordered
	// are being loaded.
	ready, ordered uint32
	loading        sync.WaitGroup
	run            []*Buffer   // the loader's, until it is done
	counted        counter.Set // likewise
}

// NewReader returns a reader of the blocks before end. A fork that would fill
// more than a quarter of the pool is read through a ring.
func (c *Client) NewReader(f *Fork, end uint32) *Reader {
	r := &Reader{client: c, fork: f, end: end}
	if int64(end) > int64(c.capacity/4) {
		r.ring = &Ring{size: min(3*maxRun, c.capacity/8)}
	}
	return r
}

// RunLength returns how many blocks are loaded together. A reader's owner may keep
// one such run pinned.
func (p *Pool) RunLength() uint32 { return uint32(min(maxRun, p.capacity/32+1)) }

// Pin returns a block.
func (r *Reader) Pin(block uint32) (*Buffer, error) {
	for block >= r.ready && r.ready < r.end {
		r.Wait()
		r.ready = r.ordered
		r.orderRun()
	}
	return r.client.Pin(r.fork, block, r.ring)
}

// Wait returns when nothing is being loaded. It must be called at the end.
func (r *Reader) Wait() {
	r.loading.Wait()
	for _, b := range r.run {
		b.Unpin()
	}
	r.run = r.run[:0]
	r.client.Counters.PagesRead += r.counted.PagesRead
	r.client.Counters.BytesChecksummed += r.counted.BytesChecksummed
	r.counted = counter.Set{}
}

// orderRun finds frames for the next blocks that the pool lacks. Like load, it
// keeps quiet about a failure, which Pin meets again when that block's turn
// comes: the rows before a damaged page are still read.
func (r *Reader) orderRun() {
	c := r.client
	first := r.ordered
	r.ordered += min(c.RunLength(), r.end-first)
	for block := first; block < r.ordered; block++ {
		b, mine, err := c.lookup(r.fork, block, r.ring)
		switch {
		case mine:
			r.run = append(r.run, b)
		case err == nil:
			b.Unpin()
		}
	}
	if len(r.run) > 0 {
		r.loading.Go(r.load)
	}
}

func (r *Reader) load() {
	c := Client{Pool: r.client.Pool, Counters: &r.counted, summer: r.client.summer}
	for run := r.run; len(run) > 0; {
		n := 1 // blocks that are neighbours both on disk and in memory take one read
		for n < len(run) && run[n].frame == run[0].frame+n && run[n].block == run[0].block+uint32(n) {
			n++
		}
		err := c.read(r.fork, run[0].block, c.bytes(run[0], n))
		for _, b := range run[:n] {
			c.finishLoad(b, err == nil && c.verify(r.fork, b.block, b.Page) == nil)
		}
		run = run[n:]
	}
}
