// Package page draws a report as one HTML file.
//
// The file is meant to be mailed, so it stands alone: its style and its one
// script are inline, and its content security policy forbids everything else.
// Charts are laid out here and flame graphs are nested boxes, so the page is
// whole without the script, which zooms, searches and reads out. All text, the user's names and
// SQL included, passes through html/template and stays text.
package page

import (
	"crypto/sha256"
	_ "embed" // for the template, the style and the script
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
)

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
	//go:embed flame.js
	script string
)

// Write writes the page.
func Write(w io.Writer, r *report.Report) error {
	// Browsers hash a script after turning its line ends into LF.
	source := strings.ReplaceAll(script, "\r\n", "\n")
	hash := sha256.Sum256([]byte(source))
	t := template.Must(template.New("page").Funcs(template.FuncMap{
		"style":      func() template.CSS { return template.CSS(style) },
		"script":     func() template.JS { return template.JS(source) },
		"scriptHash": func() string { return base64.StdEncoding.EncodeToString(hash[:]) },
		"seconds":    report.Seconds,
		"percent":    report.Percent,
		"count":      report.Count,
		"standing":   report.Standing,
		"colour":     colour,
		"stages":     func() []profile.Stage { return profile.Stages },
		"stage":      func(s profile.Stage) string { return fmt.Sprint("s", slices.Index(profile.Stages, s)) },
		"part":       func(n, whole int64) string { return length(float64(n) / float64(whole)) },
		"over":       func(part, whole float64) float64 { return part / whole },
		"ratio":      report.Ratio,
		"interval":   report.Interval,
		"diff":       profile.Diff,
		"abs":        math.Abs,
		"speedup":    report.Speedup,
		"shade":      shade,
		"length":     length,
		"axisEnd":    axisEnd,
		"figures":    figures,
		"curves":     curves,
		"profiled":   profiled,
		"mostCPU":    mostCPU,
		"typeset":    strings.NewReplacer("+/-", "±", " ... ", " … ", "`", "").Replace,
	}).Parse(markup))
	return t.Execute(w, r)
}

const colours = 8 // in the style sheet

// colour returns the class that marks a contender throughout its experiment.
func colour(e report.Experiment, name string) string {
	i := slices.IndexFunc(e.Contenders, func(c report.Contender) bool { return c.Name == name })
	if i > 0 { // grey is the baseline's alone
		i = 1 + (i-1)%(colours-1)
	}
	return fmt.Sprint("c", i)
}

// length turns a fraction into a CSS length.
func length(fraction float64) string { return fmt.Sprintf("%.3f%%", 100*fraction) }

// shade returns the class that says how much a time has changed.
func shade(t profile.Times) string {
	const steps = 4 // each way, in the style sheet
	step := int(math.Round(steps * t.Gain() / max(t.Before, t.After, math.SmallestNonzeroFloat64)))
	if step < 0 {
		return fmt.Sprint("less", -step)
	}
	return fmt.Sprint("more", step)
}

// profiled returns the cases that have profiles, with only the results that do.
func profiled(e report.Experiment) (cases []report.Case) {
	for _, c := range e.Cases {
		c.Results = slices.DeleteFunc(slices.Clone(c.Results), func(r report.Result) bool { return r.Profile == nil })
		if len(c.Results) > 0 {
			cases = append(cases, c)
		}
	}
	return cases
}
