package trial

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/tamsim/tamsim/internal/base/counter"
)

// Cost is what only a load itself can tell.
type Cost struct {
	Rows     int64 // that its statements inserted or copied
	Inserted int64 // those of them that came by INSERT
	Counters counter.Set
	CPU      time.Duration // if a process that it started did the work
}

// Measurement holds one runner's rounds.
type Measurement struct {
	Name      string
	Wall, CPU []float64            // in seconds
	Events    map[string][]float64 // by name
	Last      Cost
}

// Event is something that the kernel can count, through perf_event_open.
type Event struct {
	Name   string
	kind   uint32
	config uint64
}

// CanCount returns why the kernel will not count one of the events, or nil.
func CanCount(events []Event) error {
	return new(Measurement).count(events, []int{os.Getpid()}, func() error { return nil })
}

// add times one more load.
func (m *Measurement) add(ctx context.Context, r Runner, events []Event) error {
	m.Name = r.Name
	pids, cpu := []int{os.Getpid()}, processCPU
	if r.Server != 0 {
		pids, cpu = family(r.Server), func() time.Duration { return familyCPU(r.Server) }
	}
	runtime.GC() // or this load would pay for the last one's garbage
	return m.count(events, pids, func() (err error) {
		cpuBefore, start := cpu(), time.Now()
		m.Last, err = r.Load(ctx)
		m.Wall = append(m.Wall, time.Since(start).Seconds())
		m.CPU = append(m.CPU, cmp.Or(m.Last.CPU, cpu()-cpuBefore).Seconds())
		return err
	})
}

// count counts each event during one call of load.
func (m *Measurement) count(events []Event, pids []int, load func() error) error {
	if len(events) == 0 {
		return load()
	}
	stop, err := events[0].start(pids)
	if err != nil {
		return err
	}
	loadErr := m.count(events[1:], pids, load)
	n, err := stop()
	if m.Events == nil {
		m.Events = map[string][]float64{}
	}
	m.Events[events[0].Name] = append(m.Events[events[0].Name], float64(n))
	return errors.Join(loadErr, err)
}
