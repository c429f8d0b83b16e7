package modify

import (
	"time"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

const (
	// inFlight is how many batches the reader and the inserter share.
	inFlight = 4

	// After a row this long the reader waits, and then uses the same memory again.
	hugeRow = 4 << 20
)

// overlap is the shortcut of tamsim.copy_workers: it reads the next batches while
// another goroutine inserts. It is the reading that stays on the caller's
// goroutine, so that nothing is left blocked on the client's stream.
//
// Its outcome is that of alternate: the rows being inserted came before those
// being read, so their error wins.
func (c *copyLoop) overlap() (err error) {
	free, full := make(chan *pgcopy.Batch, inFlight), make(chan *pgcopy.Batch, inFlight)
	var insertErr error
	go func() {
		defer close(free)
		insertErr = pgerr.Catch(func() error {
			for {
				b, err := c.await(full)
				if b == nil {
					return err
				}
				if err := c.insert(b); err != nil {
					return err
				}
				free <- b
			}
		})
		if insertErr != nil {
			c.Interrupt()
		}
	}()

	// However the reading ends, wait for the inserter.
	defer func() {
		close(full)
		for range free {
		}
		if pgerr.IsPanic(insertErr) {
			panic(insertErr) // as if it had happened here
		}
		if insertErr != nil {
			err = insertErr
		}
	}()
	for b, shared := c.newBatch(), 1; b != nil; {
		if err := c.Reader.Read(b); err != nil {
			return err
		}
		huge := b.Sizes[0] >= hugeRow // a row that needs many reads is its batch's first
		full <- b
		for ; huge && shared > 1; shared-- {
			<-free
		}
		if !huge && shared < inFlight {
			b, shared = c.newBatch(), shared+1
		} else {
			b = <-free
		}
	}
	return nil
}

// stalled is how long the input may pause while index entries are waiting.
const stalled = time.Second

// await returns the next batch, or nil. If the client has stalled, it indexes the
// rows so far meanwhile, so that a duplicate among them is reported.
func (c *copyLoop) await(full <-chan *pgcopy.Batch) (*pgcopy.Batch, error) {
	select {
	case b := <-full:
		return b, nil
	case <-time.After(stalled):
	}
	if err := c.flushIndexes(); err != nil {
		return nil, err
	}
	return <-full, nil
}
