package scan

import "github.com/tamsim/tamsim/copy/internal/kernel"

// Thresholds is copy.Thresholds, which explains the numbers.
type Thresholds struct{ MinSkip, MaxPause, SampleSteps, SpecialPercent int }

// A policy decides which lines are searched with vectors. A vector that hits a
// special has bought little, so each patch has a rule for when to stop trying.
//
// It is told of a line's search, and where the line starts and ends. It reports
// whether to use vectors on the next.
type policy func(s *kernel.Search, start, end int) bool

// backOff is v3's rule: after a line on which vectors did not pay, do without
// them for twice as many lines as the last time.
func backOff(t Thresholds) policy {
	var pause, left int
	return func(s *kernel.Search, _, _ int) bool {
		switch {
		case !s.Vectors:
			left--
		case s.Skipped < t.MinSkip*s.Attempts:
			pause = min(max(1, 2*pause), t.MaxPause)
			left = pause
		default:
			pause = 0
		}
		return left == 0
	}
}

// sample is v4.2's rule: decide once, from the steps at the start of the input.
// Its loop goes on counting afterwards, as the patch's does.
func sample(t Thresholds) policy {
	var steps, specials int
	return func(s *kernel.Search, _, _ int) bool {
		if steps >= t.SampleSteps {
			return s.Vectors
		}
		steps += s.Steps
		specials += s.Specials
		return steps >= t.SampleSteps && 100*specials <= t.SpecialPercent*steps
	}
}

// giveUp is PostgreSQL 19's rule: stop for good at a special that is not the
// line's end, or at a line that ends within its first vector.
func giveUp() policy {
	stopped := false
	return func(s *kernel.Search, start, end int) bool {
		stopped = stopped || !s.Vectors && (s.Hit != end || end-start < kernel.VectorSize)
		return !stopped
	}
}
