package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// digits prints a number that is not negative to about three significant digits.
func digits(x float64) string {
	switch {
	case x >= 99.95:
		return fmt.Sprintf("%.0f", x)
	case x >= 9.995:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.2f", x)
}

// Seconds prints a time, or a dash for one that was not measured.
func Seconds(s float64) string {
	switch {
	case s == 0:
		return "-"
	case s >= 0.9995:
		return digits(s) + " s"
	case s >= 0.0009995:
		return digits(s*1e3) + " ms"
	}
	return digits(s*1e6) + " us"
}

// Ratio prints a speed-up.
func Ratio(x float64) string { return digits(x) + "x" }

// Percent prints a fraction.
func Percent(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) }

// Count prints a number that is not negative, with its thousands set apart.
func Count(n int64) string {
	s := strconv.FormatInt(n, 10)
	for i := len(s) - 3; i > 0; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// brief prints a count in at most six characters.
func brief(n int64) string {
	switch x := float64(n); {
	case n < 100_000:
		return Count(n)
	case x < 999.5e3:
		return digits(x/1e3) + "k"
	case x < 999.5e6:
		return digits(x/1e6) + "M"
	default:
		return digits(x/1e9) + "G"
	}
}

// List joins words as in "a, b and c".
func List(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// Interval prints a speed-up's interval, if it has one.
func Interval(c stats.Comparison) string {
	if c.High == 0 {
		return ""
	}
	return digits(c.Low) + "-" + digits(c.High)
}

// Speedup prints a speed-up and its interval, such as "2.10x (1.98-2.25)".
func Speedup(c stats.Comparison) string {
	switch {
	case c.Verdict == stats.Baseline:
		return ""
	case c.High == 0:
		return Ratio(c.Ratio)
	}
	return Ratio(c.Ratio) + " (" + Interval(c) + ")"
}

// Standing puts a verdict in words. A question mark says that there were too few rounds.
func Standing(c stats.Comparison) string {
	switch {
	case c.Verdict != stats.TooFew:
		return string(c.Verdict)
	case c.Ratio >= 1:
		return "faster?"
	}
	return "slower?"
}

// saving puts a speed-up as the mailing list does: as a share of the baseline's time.
func saving(c stats.Comparison) string {
	saved := func(speedup float64) float64 { return 100 - 100/speedup }
	kind, share, from, to := "speedup", saved(c.Ratio), saved(c.Low), saved(c.High)
	switch {
	case c.Verdict == stats.Baseline:
		return "baseline"
	case c.Verdict == stats.TooClose:
		return fmt.Sprintf("no clear change (%+.1f%% to %+.1f%%)", from, to)
	case share < 0:
		kind, share, from, to = "regression", -share, -to, -from
	}
	if c.Verdict == stats.TooFew {
		return fmt.Sprintf("%.1f%% %s?", share, kind)
	}
	return fmt.Sprintf("%.1f%% %s (%.1f%% to %.1f%%)", share, kind, from, to)
}

// marked puts a short form of its verdict on a printed speed-up.
func marked(c stats.Comparison, speedup string) string {
	switch c.Verdict {
	case stats.TooClose:
		return "~" + speedup
	case stats.TooFew:
		return speedup + "?"
	}
	return speedup
}

// TheirRange prints the published speed-ups, from the least to the greatest.
func (r Result) TheirRange() string {
	if len(r.Theirs) == 0 {
		return ""
	}
	bySpeedup := func(a, b Figure) int { return cmp.Compare(a.Speedup, b.Speedup) }
	ends := []string{digits(slices.MinFunc(r.Theirs, bySpeedup).Speedup), digits(slices.MaxFunc(r.Theirs, bySpeedup).Speedup)}
	return strings.Join(slices.Compact(ends), "-") + "x"
}

// Size says what a case's rows are, and how many.
func (c Case) Size() string {
	if c.Rows == 0 {
		return c.About
	}
	return strings.TrimSuffix(Count(c.Rows)+" rows, "+c.About, ", ")
}

// Conclusions returns the findings, how far the server agrees, and what the
// same-rows check established.
func (e Experiment) Conclusions() []string {
	all := slices.Concat(e.Findings, e.agreementInWords())
	names := map[Check][]string{}
	for _, c := range e.Cases {
		names[c.Check] = append(names[c.Check], c.Name)
	}
	switch {
	case names[SameCount] != nil && names[SameRows] != nil:
		return append(all, "All contenders gave the same rows, or on "+List(names[SameCount])+", whose rows change from run to run, the same number.")
	case names[SameCount] != nil:
		return append(all, "The load's rows change from run to run; all contenders gave the same number.")
	case names[SameRows] != nil:
		return append(all, "All contenders gave the same rows.")
	}
	return all
}

func (e Experiment) agreementInWords() []string {
	if e.Agreement == nil {
		return nil
	}
	var means, opposite []string
	for _, a := range e.Agreement {
		means = append(means, digits(a.Ratio)+" for "+a.Name)
		if a.Opposite != nil {
			opposite = append(opposite, a.Name+" on "+List(a.Opposite))
		}
	}
	verdicts := "No verdict is the opposite of the server's."
	if opposite != nil {
		verdicts = "The server's verdict is the opposite of ours for " + strings.Join(opposite, "; ") + "."
	}
	return []string{"Our speed-up over the server's, as a geometric mean: " + List(means) + ".", verdicts}
}

// Baseline returns the name of the contender that the others are compared with.
func (e Experiment) Baseline() string { return e.Contenders[0].Name }
