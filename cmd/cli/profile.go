package cli

import (
	"errors"
	"io"
	"runtime"
	"runtime/pprof"
)

// profiles names the files that they go to. One without a name is not taken.
type profiles struct{ cpu, memory string }

// take calls work, and profiles it.
func (p profiles) take(work func() error) error {
	switch {
	case p.memory != "":
		return withOutput(p.memory, func(w io.Writer) error {
			runtime.MemProfileRate = 4096 // a load allocates too little for the usual rate to see
			err := profiles{cpu: p.cpu}.take(work)
			runtime.GC() // the profile is as of the last collection
			return errors.Join(err, pprof.Lookup("allocs").WriteTo(w, 0))
		})
	case p.cpu != "":
		return withOutput(p.cpu, func(w io.Writer) error {
			if err := pprof.StartCPUProfile(w); err != nil {
				return err
			}
			defer pprof.StopCPUProfile()
			return work()
		})
	}
	return work()
}
