package lab

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	moremath "github.com/aclements/go-moremath/stats"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// answer puts an experiment's results into the one sentence that opens its report.
// It calls nobody faster or slower without a verdict that says so.
type answer func(report.Experiment) string

// record is one contender's comparisons with another, in each case that both ran.
type record struct {
	name, against string
	points        []stats.Point
	ratios        []float64
}

func recordOf(e report.Experiment, pair [2]string) record {
	r := record{name: pair[0], against: pair[1]}
	for _, c := range e.Cases {
		if d, ok := duel(c, pair); ok {
			r.points, r.ratios = append(r.points, stats.Point{Label: c.Name, Verdict: d.Verdict}), append(r.ratios, d.Ratio)
		}
	}
	return r
}

// records compares each other contender with one.
func records(e report.Experiment, against string) (all []record) {
	for _, c := range e.Contenders {
		if c.Name != against {
			all = append(all, recordOf(e, [2]string{c.Name, against}))
		}
	}
	return all
}

func (r record) mean() float64 { return moremath.GeoMean(r.ratios) }

func bestFirst(a, b record) int { return cmp.Compare(b.mean(), a.mean()) }

func (r record) ever(v stats.Verdict) bool {
	return slices.ContainsFunc(r.points, func(p stats.Point) bool { return p.Verdict == v })
}

func (r record) always(v stats.Verdict) bool {
	return !slices.ContainsFunc(r.points, func(p stats.Point) bool { return p.Verdict != v })
}

const tooClose = ", which is too close to call"

// doubt returns what must follow a speed-up that has this verdict.
func doubt(v stats.Verdict) string {
	if v == stats.TooClose {
		return " (too close to call)"
	}
	return ""
}

// gains lists the speed-ups as in "1.50x on wide": all, or those that name a winner.
func (r record) gains(preposition string, all bool) (list []string) {
	for i, p := range r.points {
		if all || p.Verdict.Decided() {
			list = append(list, report.Ratio(r.ratios[i])+" "+preposition+" "+p.Label+doubt(p.Verdict))
		}
	}
	return list
}

// ranking gives the mean speed-ups of those that win, of those that may, and of
// those that lose, and then the worst loss.
func ranking(e report.Experiment) string {
	const win, tie, lose, mostNamed = 0, 1, 2, 5
	all := slices.SortedStableFunc(slices.Values(records(e, e.Baseline())), bestFirst)
	if all == nil {
		return e.Baseline() + " had no rival"
	}
	var groups [3][]record
	for _, r := range all {
		group := tie
		if r.ever(stats.Faster) || r.ever(stats.TooFew) {
			group = win
		} else if r.ever(stats.Slower) && r.mean() < 1 {
			group = lose
		}
		groups[group] = append(groups[group], r)
	}
	var clauses []string
	for group, members := range groups {
		var parts []string
		for _, r := range members[:min(mostNamed, len(members))] {
			parts = append(parts, r.name+" at "+report.Ratio(r.mean()))
		}
		if parts == nil {
			continue
		}
		parts[0] = members[0].name + " runs at " + report.Ratio(members[0].mean())
		if clauses == nil {
			parts[0] += " the speed of " + e.Baseline()
		}
		if len(e.Cases) > 1 {
			parts[0] += " on average"
		}
		if group == tie {
			parts[len(parts)-1] += tooClose
		}
		clauses = append(clauses, report.List(parts))
	}
	loss, worst := "", 1.0
	for _, r := range all {
		for i, p := range r.points {
			if p.Verdict == stats.Slower && r.ratios[i] < worst && len(e.Cases) > 1 {
				loss, worst = fmt.Sprintf("; %s loses on %s, at %s", r.name, p.Label, report.Ratio(r.ratios[i])), r.ratios[i]
			}
		}
	}
	return strings.Join(clauses, "; ") + loss
}

// yesOrNo answers whether anything beats the baseline.
func yesOrNo(e report.Experiment) string {
	some := func(test func(record, stats.Verdict) bool, v stats.Verdict) bool {
		return slices.ContainsFunc(records(e, e.Baseline()), func(r record) bool { return test(r, v) })
	}
	switch {
	case some(record.always, stats.Faster):
		return "Yes: " + ranking(e)
	case some(record.ever, stats.Faster):
		return "In some cases: " + ranking(e)
	case !some(record.ever, stats.Slower):
		return ranking(e)
	case some(record.ever, stats.TooClose):
		return "No gain is certain: " + ranking(e)
	}
	return "No: " + ranking(e)
}

// fastest names the contender with the best mean, be it the baseline, and those that it does not beat.
func fastest(e report.Experiment) string {
	best := slices.MinFunc(append(records(e, e.Baseline()), recordOf(e, [2]string{e.Baseline(), e.Baseline()})), bestFirst).name
	leaders, margin := []string{best}, ""
	for _, r := range slices.SortedStableFunc(slices.Values(records(e, best)), bestFirst) {
		if !r.ever(stats.Slower) && !r.ever(stats.TooFew) {
			leaders = append(leaders, r.name)
		} else if margin == "" {
			margin = fmt.Sprintf("at %s the speed of the next, %s", report.Ratio(1/r.mean()), r.name)
		}
	}
	switch {
	case margin == "":
		return "No winner: " + ranking(e)
	case len(leaders) > 1:
		return fmt.Sprintf("The fastest are %s, which are too close to call; %s runs %s", report.List(leaders), best, margin)
	}
	return "The fastest is " + best + ", " + margin
}

// spans gives the range of speed-ups in each of some duels.
func spans(pairs ...[2]string) answer {
	return func(e report.Experiment) string {
		var parts []string
		for _, pair := range pairs {
			r := recordOf(e, pair)
			span := slices.Compact([]string{report.Ratio(slices.Min(r.ratios)), report.Ratio(slices.Max(r.ratios))})
			part := fmt.Sprintf("%s runs at %s the speed of %s", r.name, strings.Join(span, " to "), r.against)
			if r.always(stats.TooClose) {
				part += tooClose
			}
			parts = append(parts, part)
		}
		return strings.Join(parts, "; ")
	}
}

// courses says what each contender does along a sweep. Those that do the same
// share a clause.
func courses(e report.Experiment) string {
	all := records(e, e.Baseline())
	if all == nil || all[0].ever(stats.TooFew) {
		return ranking(e)
	}
	var order []string
	names := map[string][]string{}
	for _, r := range all {
		course := stats.Course(r.points)
		order, names[course] = appendNew(order, course), append(names[course], r.name)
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
	switch {
	case p.answer != nil:
		e.Answer = p.answer(*e)
	case p.axis != "":
		e.Answer = courses(*e)
	default:
		e.Answer = ranking(*e)
	}
	if rounds < stats.MinRounds {
		e.Answer += " (too few rounds to be sure)"
	}
	e.Answer += "."
	e.Agreement = agreement(*e)
	if p.axis != "" {
		e.Findings = crossovers(*e, p.duels)
	}
	if p.findings != nil {
		e.Findings = append(e.Findings, p.findings(*e)...)
	}
	e.Findings = append(e.Findings, p.facts...)
	for _, r := range p.remarks {
		e.Findings = append(e.Findings, r.start+report.List(r.names)+r.end)
	}
	e.Findings = append(e.Findings, p.said.Caveats...)
}

// crossovers names where along a sweep each contender crosses the baseline, and
// where those of each duel cross each other.
func crossovers(e report.Experiment, duels [][2]string) (findings []string) {
	all := records(e, e.Baseline())
	for _, pair := range duels {
		all = append(all, recordOf(e, pair))
	}
	for _, r := range all {
		findings = append(findings, fmt.Sprintf("%s against %s, by %s: %s.", r.name, r.against, e.Axis, stats.Crossover(r.points)))
	}
	return findings
}
