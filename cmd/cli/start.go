//go:build !js

package cli

import (
	"context"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
)

// start runs the command line, and returns its exit status.
func (a *app) start() int {
	runtime.MemProfileRate = 0 // until a profile is asked for
	delayFirstCollection()
	a.stdin, a.stdout, a.stderr = os.Stdin, os.Stdout, &screen{raw: os.Stderr}
	if isTerminal(os.Stdout) { // data that is piped stays as it is
		a.stdout = &screen{raw: os.Stdout}
	}
	return a.run(a.watchSignals(), os.Args[1:])
}

// watchSignals returns a context that the first signal cancels, so that a verb rolls
// back and removes its temporary files. A second one ends the process at once.
func (a *app) watchSignals() context.Context {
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
			narrower := a.onCtrlC.Load()
			if narrower == nil {
				return
			}
			(*narrower)()
		}
	}()
	return ctx
}

// delayFirstCollection lets the heap reach 16 MB, in place of 4, before the garbage
// collector first runs. A load's buffers fill about that much at once, and none of
// them is garbage, so the two collections on the way would be wasted.
func delayFirstCollection() {
	if os.Getenv("GOGC") != "" {
		return
	}
	usual := debug.SetGCPercent(400)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
