package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
)

// interrupts turns signals into cancellation, so that a verb rolls back and
// removes its temporary files.
type interrupts struct {
	narrower atomic.Pointer[context.CancelFunc]
}

// watch returns a context that the first signal cancels. A second one ends the
// process at once.
func (in *interrupts) watch() context.Context {
	// A closed pipe then fails the write, rather than killing the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
		// Both a closing terminal and its shell may send one, so a second is no demand to stop at once.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		defer cancel()
		defer signal.Stop(signals)
		for <-signals == os.Interrupt {
			narrower := in.narrower.Load()
			if narrower == nil {
				return
			}
			(*narrower)()
		}
	}()
	return ctx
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
