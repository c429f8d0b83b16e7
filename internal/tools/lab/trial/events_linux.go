package trial

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Hardware lists the counters of the CPU that a report shows.
var Hardware = []Event{
	{"cycles", unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_CPU_CYCLES},
	{"instructions", unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_INSTRUCTIONS},
	{"branch misses", unix.PERF_TYPE_HARDWARE, unix.PERF_COUNT_HW_BRANCH_MISSES},
}

// start begins to count the event in some processes, and in the threads and
// processes that they start. It leaves out the kernel, which few users may watch.
func (e Event) start(pids []int) (stop func() (int64, error), err error) {
	attr := unix.PerfEventAttr{
		Type: e.kind, Config: e.config, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Bits:        unix.PerfBitInherit | unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
		Read_format: unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING,
	}
	var counters []*os.File
	stop = func() (total int64, err error) {
		for _, counter := range counters {
			var reading struct{ Count, Enabled, Running uint64 }
			err = errors.Join(err, binary.Read(counter, binary.NativeEndian, &reading), counter.Close())
			// With more events than the CPU has counters, each runs part of the time.
			total += int64(float64(reading.Count) * float64(reading.Enabled) / float64(max(1, reading.Running)))
		}
		return total, err
	}
	for _, thread := range threads(pids) {
		fd, err := unix.PerfEventOpen(&attr, thread, -1, -1, unix.PERF_FLAG_FD_CLOEXEC)
		if errors.Is(err, unix.ESRCH) {
			continue // the thread has just ended
		}
		if err != nil {
			_, _ = stop() // only to close those that were opened
			return nil, os.NewSyscallError("perf_event_open", err)
		}
		counters = append(counters, os.NewFile(uintptr(fd), e.Name))
	}
	return stop, nil
}

// threads lists the threads of some processes. One that has ended has none.
func threads(pids []int) (ids []int) {
	for _, pid := range pids {
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		for _, task := range tasks {
			id, _ := strconv.Atoi(task.Name()) // the kernel wrote it
			ids = append(ids, id)
		}
	}
	return ids
}

// family lists a process and its children.
func family(pid int) []int {
	pids := []int{pid}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		id, _ := strconv.Atoi(child) // the kernel wrote it
		pids = append(pids, id)
	}
	return pids
}

// familyCPU returns the time that a process and its children have run. Those that
// have ended count too, as the backend of a client and parallel workers do.
func familyCPU(pid int) time.Duration {
	for {
		pids, total := family(pid), endedChildrenCPU(pid)
		for _, member := range pids {
			var ran unix.Timespec
			_ = unix.ClockGettime(int32(^member<<3|2), &ran) // as clock_getcpuclockid numbers it; one that has ended counts 0
			total += time.Duration(ran.Nano())
		}
		if slices.Equal(pids, family(pid)) { // or else one has ended meanwhile, and is counted twice or not at all
			return total
		}
	}
}

func endedChildrenCPU(pid int) time.Duration {
	const tick, user, system = 10 * time.Millisecond, 14, 15 // fields, counted from the end of the name
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[max(0, bytes.LastIndexByte(stat, ')')):]))
	if len(fields) <= system {
		return 0
	}
	inUser, _ := strconv.Atoi(fields[user])
	inSystem, _ := strconv.Atoi(fields[system])
	return time.Duration(inUser+inSystem) * tick
}
