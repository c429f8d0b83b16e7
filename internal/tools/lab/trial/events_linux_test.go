package trial

import (
	"context"
	"os"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

// touch causes one page fault for each of so many pages.
func touch(pages int) error {
	memory, err := unix.Mmap(-1, 0, pages*os.Getpagesize(), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return err
	}
	_ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) // fails only where there are no huge pages
	for page := range slices.Chunk(memory, os.Getpagesize()) {
		page[0] = 1
	}
	return unix.Munmap(memory)
}

// Virtual machines seldom have the CPU's counters, but the kernel's own go the same way.
func TestEventsCountEveryThreadOfTheLoadAndNothingElse(t *testing.T) {
	faults := []Event{{"page faults", unix.PERF_TYPE_SOFTWARE, unix.PERF_COUNT_SW_PAGE_FAULTS}}
	if err := CanCount(faults); err != nil {
		t.Skip(err)
	}
	const goroutines, pages = 4, 500
	runner := Runner{
		Before: func(context.Context) error { return touch(4 * goroutines * pages) },
		Load: func(context.Context) (Cost, error) {
			var group errgroup.Group
			for range goroutines {
				group.Go(func() error { return touch(pages) })
			}
			return Cost{}, group.Wait()
		},
	}
	out, err := Trial{Runners: []Runner{runner}, Rounds: 3, Events: faults, Progress: func(string) {}}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	got := out.Measurements[0].Events["page faults"]
	if len(got) != 3 || slices.Min(got) < goroutines*pages || slices.Max(got) > 3*goroutines*pages {
		t.Errorf("%d page faults a round were counted as %v", goroutines*pages, got)
	}
}

func TestAnEventThatTheKernelLacksIsReported(t *testing.T) {
	if CanCount([]Event{{"nothing", unix.PERF_TYPE_SOFTWARE, 1 << 20}}) == nil {
		t.Error("it can be counted")
	}
}
