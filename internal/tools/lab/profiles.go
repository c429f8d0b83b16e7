package lab

import (
	"context"
	"path/filepath"
	"regexp"

	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// notInFileName matches what some system would refuse, since a name may be the user's.
var notInFileName = regexp.MustCompile(`[^\pL\pN._+]`)

// profile profiles a runner, in loads of its own: the timed rounds are never
// slowed by it. It returns nil for a runner that cannot be profiled.
func (s *session) profile(ctx context.Context, r trial.Runner, cpuSeconds float64, place string) (*profile.Summary, error) {
	if r.Foreign {
		return nil, nil
	}
	load := func() error {
		_, err := r.Load(ctx)
		return err
	}
	cpu, err := profile.CPU(s.ProfileSamples, cpuSeconds, func() (raw []byte, err error) {
		err = r.Around(ctx, func() (err error) {
			if r.CPUProfile != nil {
				raw, err = r.CPUProfile(ctx)
			} else {
				raw, err = profile.Record(load, func() error { return r.Reset(ctx) })
			}
			return err
		})
		return raw, err
	})
	if err != nil {
		return nil, err
	}
	if s.ProfileDir == "" {
		return cpu.Summarize(), nil
	}

	stem := filepath.Join(s.ProfileDir, notInFileName.ReplaceAllString(place+"_"+r.Name, "-"))
	if err := cpu.WriteFile(stem + ".cpu.pprof"); err != nil || r.CPUProfile != nil {
		return cpu.Summarize(), err
	}
	return cpu.Summarize(), r.Around(ctx, func() error {
		allocations, err := profile.Allocations(load)
		if err != nil {
			return err
		}
		return allocations.WriteFile(stem + ".alloc.pprof")
	})
}
