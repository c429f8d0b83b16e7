package cli

import (
	"context"
	"sync/atomic"
)

// interrupts turns signals into cancellation, so that a verb rolls back and
// removes its temporary files.
type interrupts struct {
	narrower atomic.Pointer[context.CancelFunc]
}

// narrow makes Ctrl-C cancel only the returned context, until done is called.
// At a prompt it should end the statement, not the session.
func (in *interrupts) narrow(parent context.Context) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(parent)
	in.narrower.Store(&cancel)
	return ctx, func() {
		in.narrower.Store(nil)
		cancel()
	}
}
