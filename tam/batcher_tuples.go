package tam

import (
	"slices"

	"github.com/tamsim/tamsim/slot"
)

// WriteTuplesFunc stores heap tuples, and puts the address of each in tids. It
// must not change the tuples, which are valid only during the call.
type WriteTuplesFunc func(tuples []slot.Tuple, tids []slot.TID) error

// NewTupleBatcher is [NewBatcher] for an AM that stores heap tuples. The rows of
// any buffer are made into tuples at the flush; those of [NewHeapBuffer] are
// tuples already, and pass through no slot on the way.
func NewTupleBatcher(st *Statement, opts MultiOptions, write WriteTuplesFunc) MultiInsert {
	w := &tupleBatcher{lease: newLease(), writeAll: write}
	w.batcher = newBatcher(st, opts, w.writeSlots)
	if buffer, ok := opts.Buffer.(*heapBuffer); ok {
		w.row = slot.New(buffer.env.Desc, st.Counters)
		w.drain = func() error { return buffer.drainTuples(w.writeAndCallBack) }
	}
	return w
}

type tupleBatcher struct {
	*batcher
	lease
	writeAll WriteTuplesFunc
	row      *slot.Slot // shows a tuple to the callback
}

func (w *tupleBatcher) End() error {
	defer w.release()
	return w.batcher.End()
}

func (w *tupleBatcher) Abort() {
	w.batcher.Abort()
	w.release()
}

func (w *tupleBatcher) writeTuples(tuples []slot.Tuple) error {
	w.tids = slices.Grow(w.tids[:0], len(tuples))[:len(tuples)]
	return w.writeAll(tuples, w.tids)
}

func (w *tupleBatcher) writeSlots(rows []*slot.Slot) error {
	w.arena.Reset()
	w.tuples = w.tuples[:0]
	for _, row := range rows {
		tuple, err := row.FetchHeap(&w.arena)
		if err != nil {
			return err
		}
		w.tuples = append(w.tuples, tuple)
	}
	if err := w.writeTuples(w.tuples); err != nil {
		return err
	}
	for i, row := range rows {
		row.SetTID(w.tids[i])
	}
	return nil
}

func (w *tupleBatcher) writeAndCallBack(tuples []slot.Tuple) error {
	err := w.writeTuples(tuples)
	for i := 0; i < len(tuples) && err == nil && w.onFlush != nil; i++ {
		w.row.StoreHeap(tuples[i])
		w.row.SetTID(w.tids[i])
		err = w.stored(w.row)
	}
	return err
}
