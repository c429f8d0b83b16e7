// Package profile records where a load's time and memory go, and reads the
// result in PostgreSQL's terms.
//
// A load is more than its session's goroutine: input is parsed on a second
// one, pages and WAL are written on others, and the garbage collector has its
// own. Labels would miss those, so the whole process is profiled, but only
// while the load runs. Set-up falls between the recordings, which are merged.
//
// A fast design needs more loads than a slow one for the same number of samples.
// Times are therefore scaled to one load, so that profiles can be subtracted.
package profile

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

// Profile is a profile in the form that go tool pprof opens.
type Profile struct {
	p     *profile.Profile
	scale float64 // turns its values into those of one load
}

// leastRecording is how long the profiler stays on. On macOS each stop sleeps for
// 100 ms, which would make a profile of short loads take minutes.
var leastRecording = map[string]time.Duration{"darwin": time.Second}[runtime.GOOS]

// Record returns the CPU profile of a call of load. Where the profiler is slow to stop, it
// covers more calls, with a reset between them whose own samples are left out.
func Record(load, reset func() error) ([]byte, error) {
	var raw bytes.Buffer
	runtime.GC() // set-up's garbage is not the load's cost
	if err := pprof.StartCPUProfile(&raw); err != nil {
		return nil, err
	}
	start := time.Now()
	err := load()
	for err == nil && time.Since(start) < leastRecording {
		pprof.Do(context.Background(), pprof.Labels("between", "loads"), func(context.Context) { err = reset() })
		if err == nil {
			err = load()
		}
	}
	pprof.StopCPUProfile()
	return raw.Bytes(), err
}

// CPU merges recordings until they hold the given number of samples. The samples
// tell where the time goes, but miss some of a short load, so the caller says how
// many seconds of CPU one load takes, or 0 if its clock could not tell.
func CPU(samples int64, seconds float64, record func() ([]byte, error)) (Profile, error) {
	// A load too short ever to be sampled must not be repeated for ever.
	const maxBarren = 1000
	// They are kept compressed. Parsed, they would be work for the garbage
	// collector during the next load, and would show in its profile.
	var recordings [][]byte
	loads := 0
	for have, barren := int64(0), 0; have < samples; loads++ {
		raw, err := record()
		if err != nil {
			return Profile{}, err
		}
		p, err := parseCPU(raw)
		if err != nil {
			return Profile{}, err
		}
		if len(p.Sample) > 0 {
			recordings, have, barren = append(recordings, raw), have+total(p), 0
		} else if barren++; barren == maxBarren {
			return Profile{}, errors.New("the load is too short to profile: raise --scale")
		}
	}
	parts := make([]*profile.Profile, len(recordings))
	for i, raw := range recordings {
		parts[i], _ = parseCPU(raw) // as it did above
	}
	merged, err := profile.Merge(parts)
	if err != nil || seconds == 0 {
		return Profile{merged, 1 / float64(loads)}, err
	}
	return Profile{merged, seconds / sampled(merged)}, nil
}

// parseCPU leaves out the profiler's own samples, and those between loads.
func parseCPU(raw []byte) (*profile.Profile, error) {
	p, err := profile.ParseData(raw)
	if err == nil {
		p.Sample = slices.DeleteFunc(p.Sample, isProfiler)
	}
	return p, err
}

// Allocations returns every allocation made during one call of load, and no other.
func Allocations(load func() error) (Profile, error) {
	// The runtime's profile counts from the start of the process, so ours is
	// a difference. Recording is off while each side of it is taken.
	defer func(rate int) { runtime.MemProfileRate = rate }(runtime.MemProfileRate)
	runtime.MemProfileRate = 0
	before, err := allocationsSoFar()
	if err != nil {
		return Profile{}, err
	}
	runtime.MemProfileRate = 1
	err = load()
	runtime.MemProfileRate = 0
	if err != nil {
		return Profile{}, err
	}
	after, err := allocationsSoFar()
	if err != nil {
		return Profile{}, err
	}
	before.Scale(-1)
	diff, err := profile.Merge([]*profile.Profile{after, before})
	return Profile{diff, 1}, err
}

// allocationsSoFar leaves out the columns for memory in use, which would show
// earlier loads' garbage being freed.
func allocationsSoFar() (*profile.Profile, error) {
	runtime.GC() // publishes what was allocated up to here
	var raw bytes.Buffer
	_ = pprof.Lookup("allocs").WriteTo(&raw, 0) // a Buffer does not fail
	p, err := profile.Parse(&raw)
	if err != nil {
		return nil, err
	}
	p.SampleType = p.SampleType[:2]
	for _, s := range p.Sample {
		s.Value = s.Value[:2]
	}
	return p, nil
}

// WriteFile saves the profile of an average load. Of a CPU profile it keeps only
// the times, since a count of samples cannot hold a fraction.
func (p Profile) WriteFile(path string) error {
	one := p.p.Copy()
	if one.SampleType[0].Type == "samples" {
		one.SampleType = one.SampleType[1:]
		for _, s := range one.Sample {
			s.Value = s.Value[1:]
		}
	}
	one.Scale(p.scale)
	one.DurationNanos = 0 // that of the recordings includes the profiler's own waits
	var raw bytes.Buffer
	_ = one.Write(&raw) // a Buffer does not fail
	return os.WriteFile(path, raw.Bytes(), 0o666)
}

// total returns the number of samples in a CPU profile, or of allocations.
func total(p *profile.Profile) (n int64) {
	for _, s := range p.Sample {
		n += s.Value[0]
	}
	return n
}

// sampled returns the seconds that a CPU profile's samples stand for.
func sampled(p *profile.Profile) float64 { return time.Duration(total(p) * p.Period).Seconds() }

func isProfiler(s *profile.Sample) bool {
	return s.Label["between"] != nil || slices.ContainsFunc(s.Location, func(l *profile.Location) bool {
		return len(l.Line) > 0 && strings.HasPrefix(l.Line[len(l.Line)-1].Function.Name, "runtime/pprof.")
	})
}
