//go:build !linux

package trial

import (
	"errors"
	"time"
)

// Hardware lists the counters of the CPU that a report shows.
var Hardware = []Event{{Name: "cycles"}, {Name: "instructions"}, {Name: "branch misses"}}

func (Event) start([]int) (stop func() (int64, error), err error) {
	return nil, errors.New("perf_event_open is Linux's")
}

func family(pid int) []int { return []int{pid} }

// familyCPU is 0, since only Linux tells.
func familyCPU(int) time.Duration { return 0 }
