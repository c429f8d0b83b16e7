package heap

import (
	"runtime"
	"slices"
	"sync"

	"github.com/tamsim/tamsim/slot"
)

// ahead is a shortcut of tamsim.pglz_search = fast. The first thing that TOAST does
// to a long tuple is to compress its biggest value, so that is done for a whole
// batch at once, on every core.
type ahead struct {
	attempts    []attempt
	done        map[*byte]*attempt // by the value's first byte
	compressors []slot.Compressor  // one for each core
}

func (s *toaster) compressAhead(tuples []slot.Tuple) {
	a := &s.ahead
	if a.done == nil {
		a.done, a.compressors = map[*byte]*attempt{}, slices.Repeat([]slot.Compressor{{Fast: true}}, runtime.GOMAXPROCS(0))
	}
	a.attempts = slices.Grow(a.attempts[:0], len(tuples))[:len(tuples)]
	work := make(chan *attempt, len(tuples))
	for i, tuple := range tuples {
		if !needsToast(tuple) || s.takeApart(tuple) != nil {
			continue // toast will meet the error
		}
		if column := s.biggest(rounds[0]); column >= 0 {
			next := &a.attempts[i]
			next.raw = s.values[column].Bytes()
			a.done[&next.raw[0]] = next
			work <- next
		}
	}
	close(work)
	var workers sync.WaitGroup
	for i := range min(len(a.compressors), len(work)) {
		workers.Go(func() {
			for next := range work {
				next.compress(&a.compressors[i])
			}
		})
	}
	workers.Wait()
}
