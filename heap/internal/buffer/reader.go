package buffer

// Reader pins the blocks of a fork in ascending order. On a miss it loads the
// blocks that follow as well, in as few reads as it can.
type Reader struct {
	client Client
	fork   *Fork
	end    uint32
	ring   *Ring
	run    []*Buffer
}

// NewReader returns a reader of the blocks before end. A fork that would fill
// more than a quarter of the pool is read through a ring.
func (c Client) NewReader(f *Fork, end uint32) *Reader {
	r := &Reader{client: c, fork: f, end: end}
	if int64(end) > int64(c.capacity/4) {
		r.ring = c.newRing(2 * maxRun)
	}
	return r
}

// Pin returns a block.
func (r *Reader) Pin(block uint32) (*Buffer, error) {
	r.readAhead(block)
	return r.client.Pin(r.fork, block, r.ring)
}

// readAhead loads the blocks from first up to the next that is in the pool. It
// keeps quiet about a failure, which Pin meets again when that block's turn
// comes, so the rows before a damaged page are still read.
func (r *Reader) readAhead(first uint32) {
	c := r.client
	length := min(maxRun, c.capacity/16, int(r.end-first))
	r.run = r.run[:0]
	for block := first; len(r.run) < length && !r.fork.Unwritten(block); block++ {
		b, mine, err := c.lookup(r.fork, block, r.ring)
		if err != nil {
			break
		}
		if !mine {
			b.Unpin()
			break
		}
		r.run = append(r.run, b)
	}
	for run := r.run; len(run) > 0; {
		n := 1 // frames that are neighbours in memory take one read
		for n < len(run) && run[n].frame == run[0].frame+n {
			n++
		}
		err := c.read(r.fork, run[0].block, c.pages(run[0], n))
		for _, b := range run[:n] {
			c.finishLoad(b, err == nil && c.verify(r.fork, b.block, b.Page) == nil)
			b.Unpin()
		}
		run = run[n:]
	}
}
