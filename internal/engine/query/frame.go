package query

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// eval computes a value for its frame's current row. A failure is left in the
// frame and gives NULL, which every caller handles anyway, so there is one
// check for each row and not one for each node.
type eval func() slot.Datum

var null slot.Datum

const (
	// maxValueBytes bounds what is computed for one row, as MaxAllocSize bounds
	// one value in PostgreSQL.
	maxValueBytes = 1<<30 - 5
	// The context is looked at after this much work: rows, and bytes computed.
	pollWork = 1 << 20
	rowWork  = pollWork >> 10
)

// frame is the state that the closures of one query share: an ExprContext.
type frame struct {
	row     *slot.Slot
	values  []slot.Datum // its first columns, if they have been taken out already
	arena   slot.Arena
	err     error // the first failure
	work    int
	env     *Env
	scratch []byte // for one output function at a time
}

// advance makes row the current one, and frees what was computed for the last.
func (f *frame) advance(row *slot.Slot) {
	f.poll(rowWork + f.arena.Size())
	f.row, f.values = row, nil
	f.arena.Reset()
}

// poll counts work, and now and then looks whether the statement was canceled.
func (f *frame) poll(work int) {
	f.work += work
	if f.work >= pollWork {
		f.checkCanceled()
	}
}

//go:noinline // so that poll is inlined
func (f *frame) checkCanceled() {
	f.work = 0
	f.fail(f.env.Err())
}

// keepConstants leaves the bytes that binding computed to the constants that
// point at them, and starts another arena for rows.
func (f *frame) keepConstants() { f.arena = slot.Arena{} }

func (f *frame) fail(err error) slot.Datum {
	if f.err == nil {
		f.err = err
	}
	return null
}

// result turns the answer of a function that may fail into a datum.
func (f *frame) result(d slot.Datum, err error) slot.Datum {
	if err != nil {
		return f.fail(err)
	}
	return d
}

func (f *frame) integer(v int64, err error) slot.Datum { return f.result(slot.IntDatum(v), err) }
func (f *frame) bytes(b []byte, err error) slot.Datum  { return f.result(slot.BytesDatum(b), err) }

// alloc returns n bytes for the current row, or fails if they are too many.
func (f *frame) alloc(n int64) ([]byte, bool) {
	if n > maxValueBytes-int64(f.arena.Size()) {
		f.fail(pgerr.New(pgerr.ProgramLimitExceeded, "requested length too large").
			WithDetail("The values computed for one row are limited to 1 GB."))
		return nil, false
	}
	return f.arena.Alloc(int(n)), true
}

// text returns a copy of b for the current row.
func (f *frame) text(b []byte) slot.Datum {
	dst, _ := f.alloc(int64(len(b)))
	copy(dst, b)
	return slot.BytesDatum(dst)
}

func (f *frame) copyString(s string) []byte { return append(f.arena.Alloc(len(s))[:0], s...) }
