//go:build !js

package cli

import (
	"os"
	"runtime"
	"runtime/debug"
)

// start runs the command line, and returns its exit status.
func (a *app) start() int {
	delayFirstCollection()
	a.stdin, a.stdout, a.stderr = os.Stdin, os.Stdout, &screen{raw: os.Stderr}
	if isTerminal(os.Stdout) { // data that is piped stays as it is
		a.stdout = &screen{raw: os.Stdout}
	}
	return a.run(a.interrupts.watch(), os.Args[1:])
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
