// Package trial times contenders against each other.
//
// A machine's speed drifts by more than most designs differ. Timing one
// contender ten times and then the next would measure the drift, so a trial
// runs in rounds: every contender once a round, in a newly shuffled order.
// Whatever disturbs the machine then falls on all of them alike.
//
// A warm-up round comes first and is not counted. It touches the memory and
// creates the WAL segments that later rounds reuse, and it is where the
// contenders must prove that they produce the same rows.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Runner is one contender on one workload. Only Load is required.
type Runner struct {
	Name string
	// Before and After surround each Load, outside the clock. After gives back
	// the space that Load took, so that a long trial does not fill the disk.
	Before, After func(context.Context) error
	Load          func(context.Context) (Cost, error)
	// Rows digests what the last Load produced.
	Rows func(context.Context) (Digest, error)
	// CPUProfile is for a load that runs in another process. It does what
	// Load does, and returns that process's profile.
	CPUProfile func(context.Context) ([]byte, error)
	// Server is for a load that a server does. It is the process of which the
	// server's others are children.
	Server int
	// Foreign marks a load that cannot be profiled.
	Foreign bool
}

// Trial is a comparison on one workload.
type Trial struct {
	Runners []Runner
	Rounds  int
	Events  []Event // are counted during each load; see [CanCount]
	// Want is the rows that every runner must produce. If it is nil, they
	// must agree with the first.
	Want *Digest
	// MayVary says that the rows may depend on how sessions interleave, which
	// running one load twice need not reveal.
	MayVary bool
	// Progress is told of each round before it starts.
	Progress func(round string)
}

// Outcome is what a trial found.
type Outcome struct {
	Measurements []Measurement // one for each runner
	Rows         int64
	// Unrepeatable says that the load gives other rows each time, as with
	// random(), so that only their number could be compared.
	Unrepeatable bool
}

// Run warms up, checks the rows and times the rounds.
func (t Trial) Run(ctx context.Context) (Outcome, error) {
	t.Progress("warming up")
	out, err := t.warmUp(ctx)
	if err != nil {
		return Outcome{}, err
	}
	out.Measurements = make([]Measurement, len(t.Runners))
	for round := 1; round <= t.Rounds; round++ {
		t.Progress(fmt.Sprintf("round %d/%d", round, t.Rounds))
		for _, i := range rand.Perm(len(t.Runners)) {
			r := t.Runners[i]
			if err := r.Around(ctx, func() error { return out.Measurements[i].add(ctx, r, t.Events) }); err != nil {
				return Outcome{}, err
			}
		}
	}
	return out, nil
}

// Around calls f between the runner's Before and After.
func (r Runner) Around(ctx context.Context, f func() error) error {
	err := ctx.Err()
	if err == nil && r.Before != nil {
		err = r.Before(ctx)
	}
	if err == nil {
		err = f()
	}
	if err == nil && r.After != nil {
		err = r.After(ctx)
	}
	return Within(r.Name, err)
}

// Reset readies the runner, inside [Runner.Around], for one more load.
func (r Runner) Reset(ctx context.Context) error {
	r.Before, r.After = r.After, r.Before
	return r.Around(ctx, ctx.Err)
}

// Call is [Runner.Around] for a function that has a result.
func Call[T any](ctx context.Context, r Runner, f func(context.Context) (T, error)) (result T, err error) {
	err = r.Around(ctx, func() (err error) {
		result, err = f(ctx)
		return err
	})
	return result, err
}

// Once runs one load outside the clock.
func (r Runner) Once(ctx context.Context) (Cost, error) { return Call(ctx, r, r.Load) }

// Within says where an error happened, if there is one. An error of the
// engine's, which is printed by its fields, says so in its context.
func Within(place string, err error) error {
	if err == nil {
		return nil
	}
	if e, ok := errors.AsType[*pgerr.Error](err); ok {
		placed := *e // the engine may hand the same error to others
		placed.Context = strings.TrimPrefix(e.Context+"\nwhile running "+place, "\n")
		return &placed
	}
	return fmt.Errorf("%s: %w", place, err)
}

func (t Trial) warmUp(ctx context.Context) (out Outcome, err error) {
	want, source := t.Want, "the input"
	for _, r := range t.Runners {
		got, err := r.digest(ctx)
		switch {
		case err != nil:
			return out, err
		case got == nil:
			continue
		case want == nil:
			want, source = got, r.Name
		}
		out.Rows = want.Rows
		if got.Rows != want.Rows {
			return out, fmt.Errorf("%s gave %d rows, but %s has %d", r.Name, got.Rows, source, want.Rows)
		}
		if got.Equal(*want) || out.Unrepeatable {
			continue
		}
		out.Unrepeatable = t.MayVary
		if t.Want == nil && !t.MayVary {
			again, err := t.Runners[0].digest(ctx)
			if err != nil {
				return out, err
			}
			out.Unrepeatable = !again.Equal(*want)
		}
		if !out.Unrepeatable {
			return out, fmt.Errorf("%s gave %d rows, but not the same ones as %s", r.Name, got.Rows, source)
		}
	}
	return out, nil
}

// digest runs one load and returns its rows, or nil if it makes none.
func (r Runner) digest(ctx context.Context) (*Digest, error) {
	return Call(ctx, r, func(ctx context.Context) (*Digest, error) {
		if _, err := r.Load(ctx); err != nil || r.Rows == nil {
			return nil, err
		}
		rows, err := r.Rows(ctx)
		return &rows, err
	})
}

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
