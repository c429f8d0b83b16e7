package modify

import (
	"io"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Input returns the stream from which the COPY's reader must read r.
//
// Index entries that wait for a fuller leaf may hide a duplicate, of which a
// client that has stalled must still hear. With workers, the inserter sees to
// that. Without, the statement's goroutine is the one that is blocked, in r, so
// a timer indexes the rows in its stead.
func (c *Copy) Input(r io.Reader) io.Reader {
	if c.Workers > 0 {
		return r
	}
	return &stallWatch{from: c, r: r}
}

type stallWatch struct {
	from *Copy
	r    io.Reader
}

func (w *stallWatch) Read(p []byte) (int, error) {
	if w.from.onStall == nil {
		return w.r.Read(p)
	}
	flushed := make(chan struct{})
	timer := time.AfterFunc(stalled, func() {
		defer close(flushed)
		w.from.stallErr = pgerr.Catch(w.from.onStall)
		if w.from.stallErr != nil {
			w.from.Interrupt()
		}
	})
	n, err := w.r.Read(p)
	if !timer.Stop() {
		<-flushed
	}
	if pgerr.IsPanic(w.from.stallErr) {
		panic(w.from.stallErr) // as if it had happened here
	}
	if w.from.stallErr != nil {
		return 0, w.from.stallErr
	}
	return n, err
}
