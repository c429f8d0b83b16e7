package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Difference is a contender's profile beside its baseline's.
type Difference struct {
	Root      *Change
	Functions []*Total // those whose own time has changed most come first
}

// Times are seconds of one load, in the baseline and in the contender.
type Times struct{ Before, After float64 }

// Gain is how much longer the contender takes.
func (t Times) Gain() float64 { return t.After - t.Before }

func (t Times) plus(u Times) Times { return Times{t.Before + u.Before, t.After + u.After} }

// Total is a function's time under all its callers: in its own code, and with its callees.
type Total struct {
	Name       string
	Own, Whole Times
}

// Change is a node of two call trees laid over each other: a function under one
// chain of callers. Its times include its callees'.
type Change struct {
	*Total
	Times
	// Width is what it takes to draw whichever of the two is wider, here and in
	// every callee. So work that has gone shows as well as work that is new.
	Width   float64
	Callees []*Change
}

// Diff lays a contender's call tree over its baseline's.
func Diff(before, after *Summary) Difference {
	times := func(b, a int64) Times {
		return Times{before.Seconds * float64(b) / float64(before.Samples), after.Seconds * float64(a) / float64(after.Samples)}
	}
	totals := map[string]*Total{}
	var overlay func(name string, b, a *Frame, callers []string) *Change
	overlay = func(name string, b, a *Frame, callers []string) *Change {
		totals[name] = cmp.Or(totals[name], &Total{Name: name})
		own := times(b.own(), a.own())
		c := &Change{Total: totals[name], Times: times(b.Samples, a.Samples), Width: max(own.Before, own.After)}
		c.Own = c.Own.plus(own)
		if !slices.Contains(callers, name) { // a call from within itself is counted already
			c.Whole = c.Whole.plus(c.Times)
		}
		callees := map[string]bool{}
		for _, f := range slices.Concat(b.Callees, a.Callees) {
			callees[f.Name] = true
		}
		for _, next := range slices.Sorted(maps.Keys(callees)) {
			callee := overlay(next, b.callee(next), a.callee(next), append(callers, name))
			c.Callees, c.Width = append(c.Callees, callee), c.Width+callee.Width
		}
		return c
	}
	root := overlay(before.Flame.Name, before.Flame, after.Flame, nil)
	return Difference{root, slices.SortedFunc(maps.Values(totals), func(f, g *Total) int {
		return cmp.Or(cmp.Compare(math.Abs(g.Own.Gain()), math.Abs(f.Own.Gain())), cmp.Compare(f.Name, g.Name))
	})}
}

// own returns the samples that fell in the function itself.
func (f *Frame) own() int64 {
	n := f.Samples
	for _, c := range f.Callees {
		n -= c.Samples
	}
	return n
}

// callee returns the named callee, or an empty frame if there is none.
func (f *Frame) callee(name string) *Frame {
	if i := slices.IndexFunc(f.Callees, func(c *Frame) bool { return c.Name == name }); i >= 0 {
		return f.Callees[i]
	}
	return new(Frame)
}
