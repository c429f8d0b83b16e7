//go:build unix

package trial

import (
	"syscall"
	"time"
)

// processCPU returns the CPU time of all this process's threads, in the kernel too.
func processCPU() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only for bad arguments
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}
