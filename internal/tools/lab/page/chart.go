package page

import (
	"cmp"
	"math"
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// axisEnd returns the time at which a case's bars end: that of the longest interval,
// or of a mark, which is where a bar would end at one of PostgreSQL's speed-ups.
func axisEnd(c report.Case) float64 {
	end := math.SmallestNonzeroFloat64
	for _, r := range c.Results {
		end = max(end, r.Judged().High)
		for _, f := range figures(r) {
			end = max(end, c.Results[0].Judged().Median/f.Speedup)
		}
	}
	return end
}

// figures returns the speed-ups that PostgreSQL has for a result.
func figures(r report.Result) []report.Figure {
	if r.Server == nil || r.Verdict == stats.Baseline {
		return r.Theirs
	}
	return append(slices.Clone(r.Theirs), report.Figure{Source: "the server, in this run", Speedup: r.Server.Ratio})
}

// mostCPU is the scale of a case's stages, so that one which costs two contenders
// the same is equally long in both.
func mostCPU(c report.Case) float64 {
	slowest := slices.MaxFunc(c.Results, func(a, b report.Result) int { return cmp.Compare(a.CPU.Median, b.CPU.Median) })
	return max(slowest.CPU.Median, math.SmallestNonzeroFloat64)
}

// A sweep's picture stretches to any width, so an x is a fraction. A y is in pixels.
const (
	shortestPlot = 290.0
	labelHeight  = 16.0
)

// plot is a sweep: speed-up over the baseline, on a logarithmic axis so that
// twice as fast and twice as slow look alike.
type plot struct {
	Height, Baseline float64
	Levels           []level
	Curves           []*curve
}

type level struct{ Speedup, Y float64 }

type curve struct {
	Name   string
	Points []point
	End    *point  // the last
	Label  float64 // the y of its name, beside the plot
}

type point struct {
	*report.Result
	Step            string
	X, Y, Low, High float64
	Twin            float64 // the y of the server's speed-up
	Before          *point
}

func curves(e report.Experiment) plot {
	least, most := axis(e)
	p := plot{Height: max(shortestPlot, labelHeight*float64(len(e.Contenders)))}
	y := func(speedup float64) float64 {
		share := (most - math.Log2(speedup)) / (most - least)
		return math.Round(p.Height * min(max(share, 0), 1))
	}
	p.Baseline = y(1)
	last := p.Height // the level that was labelled last
	for _, speedup := range []float64{0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2, 3, 5, 10, 20, 50, 100} {
		at := y(speedup)
		if speedup == 1 || min(at, last-at, math.Abs(at-p.Baseline)) >= labelHeight {
			p.Levels, last = append(p.Levels, level{speedup, at}), at
		}
	}
	for i, contender := range e.Contenders[1:] {
		across := 0.3 + 0.4*(float64(i)+0.5)/float64(len(e.Contenders)-1) // of a step, so that intervals do not hide each other
		line := &curve{Name: contender.Name}
		for step, c := range e.Cases {
			r := c.Result(contender.Name)
			x := (float64(step) + across) / float64(len(e.Cases))
			at := point{Result: r, Step: c.Name, X: x, Y: y(r.Ratio), Low: y(r.Low), High: y(r.High), Before: line.End}
			if r.Server != nil {
				at.Twin = y(r.Server.Ratio)
			}
			line.Points, line.End = append(line.Points, at), &at
		}
		p.Curves = append(p.Curves, line)
	}
	p.placeLabels()
	return p
}

// axis returns the ends of a sweep's axis, as powers of two. The interval of a few
// rounds can be so wide that it would flatten the curves, so the axis follows it
// only to half and twice the speed-up. A whisker that goes further ends in an arrow.
func axis(e report.Experiment) (least, most float64) {
	least, most = 1/math.Sqrt2, math.Sqrt2
	for _, c := range e.Cases {
		for _, r := range c.Results[1:] {
			least, most = min(least, max(cmp.Or(r.Low, r.Ratio), r.Ratio/2)), max(most, r.Ratio, min(r.High, r.Ratio*2))
			if r.Server != nil {
				least, most = min(least, r.Server.Ratio), max(most, r.Server.Ratio)
			}
		}
	}
	return math.Log2(least) - 0.1, math.Log2(most) + 0.1
}

// placeLabels puts each name level with its curve's end, or as near as the others allow.
func (p plot) placeLabels() {
	fromTop := slices.SortedStableFunc(slices.Values(p.Curves), func(a, b *curve) int { return cmp.Compare(a.End.Y, b.End.Y) })
	free := 0.0
	for i, c := range fromTop {
		c.Label = min(max(c.End.Y, free), p.Height-labelHeight*float64(len(fromTop)-i-1))
		free = c.Label + labelHeight
	}
}
