package rig

import (
	"context"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// runOnOneCore starts a program from a thread that may use one core only. It
// inherits the limit, for its system calls too.
func runOnOneCore(ctx context.Context, cmd *exec.Cmd) (cost trial.Cost, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &all); err != nil {
		return cost, err
	}
	for core := 0; one.Count() == 0; core++ {
		if all.IsSet(core) {
			one.Set(core)
		}
	}
	if err := unix.SchedSetaffinity(0, &one); err != nil {
		return cost, err
	}
	defer func() { _ = unix.SchedSetaffinity(0, &all) }() // it was allowed a moment ago
	return run(ctx, cmd)
}
