package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// answer puts an experiment's results into the one sentence that opens its report.
type answer func(report.Experiment) string

// record is one contender's comparisons with another, in each case that both ran.
type record struct {
	name, against string
	cases         []string
	results       []stats.Comparison
}

func recordOf(e report.Experiment, pair [2]string) record {
	r := record{name: pair[0], against: pair[1]}
	for _, c := range e.Cases {
		if d, ok := duel(c, pair); ok {
			r.cases, r.results = append(r.cases, c.Name), append(r.results, d.Comparison)
		}
	}
	return r
}

// records compares each contender with the baseline.
func records(e report.Experiment) (all []record) {
	for _, c := range e.Contenders[1:] {
		all = append(all, recordOf(e, [2]string{c.Name, e.Baseline()}))
	}
	return all
}

func (r record) ratios() (all []float64) {
	for _, c := range r.results {
		all = append(all, c.Ratio)
	}
	return all
}

func (r record) mean() float64 { return stats.GeoMean(r.ratios()) }

func (r record) count(v stats.Verdict) (n int) {
	for _, c := range r.results {
		if c.Verdict == v {
			n++
		}
	}
	return n
}

func (r record) points() (all []stats.Point) {
	for i, c := range r.results {
		all = append(all, stats.Point{Label: r.cases[i], Verdict: c.Verdict})
	}
	return all
}

// ranking gives the leaders' mean speed-ups, and the worst loss if there is one.
func ranking(e report.Experiment) string {
	const leaders = 5
	all := records(e)
	if all == nil {
		return e.Baseline() + " had no rival"
	}
	slices.SortStableFunc(all, func(a, b record) int { return cmp.Compare(b.mean(), a.mean()) })
	parts := []string{fmt.Sprintf("%s runs at %s the speed of %s", all[0].name, report.Ratio(all[0].mean()), e.Baseline())}
	if len(e.Cases) > 1 {
		parts[0] += " on average"
	}
	for _, r := range all[1:min(leaders, len(all))] {
		parts = append(parts, r.name+" at "+report.Ratio(r.mean()))
	}
	loss, worst := "", 1.0
	for _, r := range all {
		for i, c := range r.results {
			if c.Verdict == stats.Slower && c.Ratio < worst && len(e.Cases) > 1 {
				loss, worst = fmt.Sprintf("; %s loses on %s, at %s", r.name, r.cases[i], report.Ratio(c.Ratio)), c.Ratio
			}
		}
	}
	return report.List(parts) + loss + tie(all)
}

// tie warns if no comparison has a winner.
func tie(all []record) string {
	if slices.ContainsFunc(all, func(r record) bool { return r.count(stats.TooClose) < len(r.results) }) {
		return ""
	}
	return ", which is too close to call"
}

// yesOrNo answers whether anything beats the baseline.
func yesOrNo(e report.Experiment) string {
	all := records(e)
	switch {
	case slices.ContainsFunc(all, func(r record) bool { return r.count(stats.Faster) == len(e.Cases) }):
		return "Yes: " + ranking(e)
	case slices.ContainsFunc(all, func(r record) bool { return r.count(stats.Faster) > 0 }):
		return "In some cases: " + ranking(e)
	case slices.ContainsFunc(all, func(r record) bool { return r.count(stats.Slower) > 0 }):
		return "No: " + ranking(e)
	}
	return ranking(e)
}

// spans gives the range of speed-ups in each of some duels.
func spans(pairs ...[2]string) answer {
	return func(e report.Experiment) string {
		var all []record
		var parts []string
		for _, pair := range pairs {
			r := recordOf(e, pair)
			span := report.Ratio(slices.Min(r.ratios()))
			if most := report.Ratio(slices.Max(r.ratios())); most != span {
				span += " to " + most
			}
			all, parts = append(all, r), append(parts, fmt.Sprintf("%s runs at %s the speed of %s", r.name, span, r.against))
		}
		return report.List(parts) + tie(all)
	}
}

// courses says what each contender does along a sweep. Those that do the same
// share a clause.
func courses(e report.Experiment) string {
	all := records(e)
	if all == nil || all[0].count(stats.TooFew) > 0 {
		return ranking(e)
	}
	var order []string
	names := map[string][]string{}
	for _, r := range all {
		course := stats.Course(r.points())
		if names[course] == nil {
			order = append(order, course)
		}
		names[course] = append(names[course], r.name)
	}
	for i, course := range order {
		verb := " is "
		if len(names[course]) > 1 {
			verb = " are "
		}
		order[i] = report.List(names[course]) + verb + course
	}
	return fmt.Sprintf("Against %s, by %s: %s", e.Baseline(), e.Axis, strings.Join(order, "; "))
}

// rates gives the range of transactions a second at both ends of a sweep.
func rates(e report.Experiment) string {
	var parts []string
	for _, c := range e.Ends() {
		var all []int64
		for _, r := range c.Results {
			all = append(all, c.Rate(r))
		}
		parts = append(parts, fmt.Sprintf("%s to %s at %s", report.Count(slices.Min(all)), report.Count(slices.Max(all)), e.CaseName(c)))
	}
	return "Depending on the design, " + report.List(parts)
}

// conclude fills in what follows from an experiment's results.
func (p *plan) conclude(e *report.Experiment, rounds int) {
	say := p.answer
	switch {
	case say != nil:
	case p.axis != "":
		say = courses
	default:
		say = ranking
	}
	caveat := ""
	if rounds < stats.MinRounds {
		caveat = " (too few rounds to be sure)"
	}
	e.Answer = say(*e) + caveat + "."
	e.Agreement = agreement(*e)
	e.Findings = p.crossovers(*e)
	if p.findings != nil {
		e.Findings = append(e.Findings, p.findings(*e)...)
	}
	e.Findings = append(e.Findings, p.notes...)
	for _, r := range p.remarks {
		e.Findings = append(e.Findings, r.start+report.List(r.names)+r.end)
	}
}

// duel compares two contenders on one case, if both ran it.
func duel(c report.Case, pair [2]string) (report.Duel, bool) {
	one, other := c.Result(pair[0]), c.Result(pair[1])
	if one == nil || other == nil {
		return report.Duel{}, false
	}
	return report.Duel{Name: one.Name, Against: other.Name, Comparison: stats.Compare(other.Wall, one.Wall)}, true
}

// crossovers names, for a sweep, where each contender crosses the baseline, and
// where those of each duel cross each other.
func (p *plan) crossovers(e report.Experiment) (findings []string) {
	if p.axis == "" {
		return nil
	}
	all := records(e)
	for _, pair := range p.duels {
		all = append(all, recordOf(e, pair))
	}
	for _, r := range all {
		findings = append(findings, fmt.Sprintf("%s against %s, by %s: %s.", r.name, r.against, p.axis, stats.Crossover(r.points())))
	}
	return findings
}
