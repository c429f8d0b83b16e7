package cli

import (
	"context"
	"os"
	"runtime/debug"
	"syscall/js"

	"github.com/tamsim/tamsim/internal/tools/explore"
)

// start is the whole command in a browser, as the engine of a page that explore
// --live wrote. It records the one change that page/worker.js has for it.
func (a *app) start() int {
	// WebAssembly collects on the thread that does the work, and a lesson is soon over.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(1 << 30)
	recording, err := explore.Rerun(context.Background(), a.added.Options, js.Global().Get("change").String())
	if err != nil {
		a.stderr = os.Stderr
		a.report(err)
		return exitFailure
	}
	js.Global().Set("recorded", recording)
	return exitOK
}
