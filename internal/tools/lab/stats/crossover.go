package stats

import (
	"fmt"
	"slices"
	"strings"
)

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
