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
		return runBatcher{w, buffer}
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

// runBatcher is a tupleBatcher whose buffer holds tuples, so that a scan's can
// pass through no slot either.
type runBatcher struct {
	*tupleBatcher
	heap *heapBuffer
}

// InsertRun is an Insert of each tuple, with its length as its size. None may
// hold a TOAST pointer.
func (w runBatcher) InsertRun(tuples []slot.Tuple) error {
	for len(tuples) > 0 {
		bytesLeft, roomLeft := w.maxBytes-w.bytes, maxHeld-w.heap.held()
		count, size := 0, 0
		for _, tuple := range tuples[:min(len(tuples), w.maxRows-w.rows)] {
			count, size = count+1, size+len(tuple)
			if size >= bytesLeft || size+count*slotSize >= roomLeft {
				break
			}
		}
		w.heap.addTuples(tuples[:count], size)
		w.rows, w.bytes, tuples = w.rows+count, w.bytes+size, tuples[count:]
		if err := w.flushIfFull(w.heap.held()); err != nil {
			return err
		}
	}
	return nil
}
