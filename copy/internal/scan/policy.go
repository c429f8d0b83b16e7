package scan

import "github.com/tamsim/tamsim/copy/internal/kernel"

// A policy decides which lines are searched with vectors. A vector that hits a
// special has bought nothing, so each patch has a rule for when to stop trying.
type policy interface {
	// next is told of a line: whether vectors were on at its end, its size,
	// and how many bytes stopped the search, the line end included. It reports
	// whether to use vectors on the next.
	next(vectored bool, size, specials int) bool
}

func newPolicy(m Method) policy {
	switch m {
	case V3:
		return &backOff{}
	case V42:
		return &sample{}
	case PG19:
		return giveUp{}
	}
	return nil
}

// backOff is v3's rule: after a line on which vectors did not pay, do without
// them for twice as many lines as the last time.
type backOff struct{ pause, left int }

const (
	minBytesPerAttempt = 5
	maxPause           = 1024
)

func (p *backOff) next(vectored bool, size, specials int) bool {
	switch {
	case !vectored:
		p.left--
	case size < minBytesPerAttempt*specials:
		p.pause = min(max(1, 2*p.pause), maxPause)
		p.left = p.pause
	default:
		p.pause = 0
	}
	return p.left == 0
}

// sample is v4.2's rule: count specials at the start of the input, and decide once.
type sample struct{ steps, specials int }

const sampleSteps = 100_000

func (p *sample) next(vectored bool, size, specials int) bool {
	if p.steps >= sampleSteps {
		return vectored
	}
	p.steps += size
	p.specials += specials
	return p.steps >= sampleSteps && p.specials <= p.steps/4
}

// giveUp is PostgreSQL 19's rule: stop for good after a short line, or at the
// first special that is not a line end, which Scanner.skip sees to.
type giveUp struct{}

func (giveUp) next(vectored bool, size, _ int) bool { return vectored && size >= kernel.VectorSize }
