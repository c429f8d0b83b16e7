// Package stats decides what a set of timings may be said to show.
//
// Timings are skewed: nothing makes a run faster than it can be, and anything
// can make it slower. So a time is a median, and its interval comes from order
// statistics, which assume no distribution.
//
// Two contenders ran in the same rounds, and what slowed a round slowed both.
// They are therefore compared round by round, with a paired test: Student's t
// on the logarithms of the ratios, after the highest and the lowest sixth are
// trimmed away (Tukey and McLaughlin, 1963), so that one stall decides nothing.
//
// A report holds dozens of comparisons, and at the customary 5% level one of
// them would usually be a fluke. A winner therefore needs p < [Alpha] and a
// gap of at least [MinGap]; anything less is too close to call.
package stats

import (
	"fmt"
	"math"
	"slices"
	"strings"

	moremath "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"
)

const (
	// Confidence is the level asked of an interval.
	Confidence = 0.95
	// Alpha is the greatest p-value that names a winner.
	Alpha = 0.01
	// MinGap is the least relative difference that names a winner. Smaller
	// ones can be real, yet come from code alignment and not from design.
	MinGap = 0.03
	// MinRounds is the fewest rounds that name a winner.
	MinRounds = 5
)

// Timing summarises repeated measurements, in seconds.
type Timing struct {
	Median float64 `json:"median"`
	// The true median lies between Low and High with probability Confidence.
	Low        float64   `json:"low"`
	High       float64   `json:"high"`
	Confidence float64   `json:"confidence"`
	Samples    []float64 `json:"samples"` // in the order of the rounds
}

// Summarize returns the median of samples, of which there must be at least
// one. With too few for [Confidence], the interval is their whole range.
func Summarize(samples []float64) Timing {
	sorted := benchmath.NewSample(slices.Clone(samples), &benchmath.DefaultThresholds)
	s := benchmath.AssumeNothing.Summary(sorted, Confidence)
	if n := len(samples); math.IsInf(s.Lo, 0) || math.IsInf(s.Hi, 0) {
		s.Lo, s.Hi = sorted.Values[0], sorted.Values[n-1]
		s.Confidence = 1 - math.Pow(2, float64(1-n)) // unless all fell on one side
	}
	return Timing{Median: s.Center, Low: s.Lo, High: s.Hi, Confidence: s.Confidence, Samples: samples}
}

// Spread returns the distance from the median to the farther end of its
// interval, as a fraction of the median.
func (t Timing) Spread() float64 {
	if t.Median == 0 {
		return 0
	}
	return max(t.High-t.Median, t.Median-t.Low) / t.Median
}

// Verdict is how a contender stands against another.
type Verdict string

// The verdicts.
const (
	Baseline Verdict = "baseline"
	Faster   Verdict = "faster"
	Slower   Verdict = "slower"
	TooClose Verdict = "too close to call"
	TooFew   Verdict = "too few rounds"
)

// Decided reports whether the verdict names a winner.
func (v Verdict) Decided() bool { return v == Faster || v == Slower }

// Comparison is a contender's standing against a baseline.
type Comparison struct {
	Speedup float64 `json:"speedup"` // the baseline's median over the contender's
	// Ratio is the speed-up from round to round, which is the one that reports
	// show. Low and High are its interval, or 0 after a single round.
	Ratio   float64 `json:"ratio"`
	Low     float64 `json:"low,omitempty"`
	High    float64 `json:"high,omitempty"`
	P       float64 `json:"p"`
	Verdict Verdict `json:"verdict"`
}

// Itself is the standing of the baseline.
var Itself = Comparison{Speedup: 1, Ratio: 1, P: 1, Verdict: Baseline}

// Compare judges contender against base. Their samples are of the same rounds.
func Compare(base, contender Timing) Comparison {
	var logs []float64
	for i, t := range contender.Samples {
		if base.Samples[i] > 0 && t > 0 { // a coarse clock can read zero
			logs = append(logs, math.Log(base.Samples[i]/t))
		}
	}
	c := pairedTest(logs)
	if base.Median > 0 && contender.Median > 0 {
		c.Speedup = base.Median / contender.Median
	}
	switch {
	case len(contender.Samples) < MinRounds:
		c.Verdict = TooFew
	case c.P >= Alpha || max(c.Ratio, 1/c.Ratio) < 1+MinGap:
		c.Verdict = TooClose
	case c.Ratio > 1:
		c.Verdict = Faster
	default:
		c.Verdict = Slower
	}
	return c
}

// pairedTest estimates a ratio from the logarithms of its samples.
func pairedTest(logs []float64) Comparison {
	c := Itself
	if len(logs) == 0 {
		return c
	}
	slices.Sort(logs)
	trim := len(logs) / 6
	kept := logs[trim : len(logs)-trim]
	mean := moremath.Mean(kept)
	c.Ratio = math.Exp(mean)
	if len(kept) < 2 {
		return c
	}
	// The error of a trimmed mean comes from the sample with each trimmed value
	// replaced by the nearest that was kept.
	for i, x := range logs {
		logs[i] = min(max(x, kept[0]), kept[len(kept)-1])
	}
	n, h := float64(len(logs)), float64(len(kept))
	standardError := math.Sqrt(moremath.Variance(logs) * (n - 1) / (h * (h - 1)))
	student := moremath.TDist{V: h - 1}
	margin := standardError * moremath.InvCDF(student)((1+Confidence)/2)
	c.Low, c.High = math.Exp(mean-margin), math.Exp(mean+margin)
	if mean != 0 { // with no error at all, t is infinite and P is 0
		c.P = 2 * student.CDF(-math.Abs(mean)/standardError)
	}
	return c
}

// Point is a contender's verdict at one step of a sweep.
type Point struct {
	Label   string
	Verdict Verdict
}

// Crossover says in words where, along a sweep, a contender changes sides.
// Only decided points count: a crossover lies between the last point on one
// side and the first on the other, however many ties come between.
func Crossover(points []Point) string {
	if points[0].Verdict == TooFew {
		return "too few rounds to find a crossover"
	}
	var places []string
	for _, c := range changes(decided(points)) {
		places = append(places, fmt.Sprintf("between %s (%s) and %s (%s)", c[0].Label, c[0].Verdict, c[1].Label, c[1].Verdict))
	}
	if places == nil {
		return "no crossover: " + Course(points)
	}
	return "crossover " + strings.Join(places, ", and ")
}

// Course says what a contender is along a sweep, such as "faster at every step".
func Course(points []Point) string {
	turns, crossed := changes(points), changes(decided(points))
	switch {
	case len(turns) == 0:
		return fmt.Sprintf("%s at every step", points[0].Verdict)
	case len(crossed) > 1:
		return "faster and slower by turns"
	case len(crossed) == 1:
		before, after := crossed[0][0], crossed[0][1]
		return fmt.Sprintf("%s up to %s but %s from %s on", before.Verdict, before.Label, after.Verdict, after.Label)
	case len(turns) == 1:
		before, after := turns[0][0], turns[0][1]
		return fmt.Sprintf("%s up to %s, %s from %s on", before.Verdict, before.Label, after.Verdict, after.Label)
	}
	return fmt.Sprintf("%s at %d of %d steps, too close to call at the rest", decided(points)[0].Verdict, len(decided(points)), len(points))
}

func decided(points []Point) []Point {
	return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !p.Verdict.Decided() })
}

// changes returns the neighbours whose verdicts differ.
func changes(points []Point) (all [][2]Point) {
	for i := 1; i < len(points); i++ {
		if points[i-1].Verdict != points[i].Verdict {
			all = append(all, [2]Point{points[i-1], points[i]})
		}
	}
	return all
}
