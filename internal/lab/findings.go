package lab

import (
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/internal/lab/report"
	"github.com/tamsim/tamsim/internal/lab/stats"
)

// findings puts in words what the tables do not show at a glance: a sweep's
// crossovers, and how two contenders stand when neither is the baseline.
func (p *plan) findings(e report.Experiment) (findings []string) {
	var pairs [][2]string
	if p.axis != "" {
		for _, c := range p.contenders[1:] {
			pairs = append(pairs, [2]string{c.name, e.Baseline()})
		}
	}
	for _, pair := range append(pairs, p.duels...) {
		var points []stats.Point
		var standings []string
		for _, c := range e.Cases {
			if one, other := c.Result(pair[0]), c.Result(pair[1]); one != nil && other != nil {
				comparison := stats.Compare(other.Wall, one.Wall)
				points = append(points, stats.Point{Label: c.Name, Verdict: comparison.Verdict})
				if comparison.Verdict != stats.TooClose {
					standings = append(standings, report.Standing(comparison)+" on "+c.Name)
				}
			}
		}
		switch {
		case points == nil:
		case p.axis != "":
			findings = append(findings, fmt.Sprintf("%s against %s, by %s: %s.", pair[0], pair[1], p.axis, stats.Crossover(points)))
		case standings == nil:
			findings = append(findings, fmt.Sprintf("%s against %s: %s in every case.", pair[0], pair[1], stats.TooClose))
		default:
			if len(standings) < len(points) {
				standings = append(standings, string(stats.TooClose)+" on the rest")
			}
			findings = append(findings, fmt.Sprintf("%s against %s: %s.", pair[0], pair[1], strings.Join(standings, "; ")))
		}
	}
	return findings
}
