// Package report holds what a run of the laboratory found, and prints it.
//
// A [Report] is plain data, and its JSON form is the one that docs/bench.md
// describes. Every other format is a view of it, so they cannot disagree.
// Figures that others published travel in fields of their own, and every view
// labels them as theirs.
package report

import (
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// Version is the version of the JSON form. New fields do not change it.
const Version = 1

// Report is one run.
type Report struct {
	Version int      `json:"version"`
	Command []string `json:"command"`
	Build   Build    `json:"build"`
	Against *Build   `json:"against,omitempty"` // the other build, in a race of two
	Machine Machine  `json:"machine"`
	// NoHardwareCounters says why no result has them, if none has.
	NoHardwareCounters string       `json:"no_hardware_counters,omitempty"`
	Settings           []string     `json:"settings"` // name=value
	Scale              float64      `json:"scale"`
	Unscaled           bool         `json:"unscaled,omitempty"`      // no case's size follows Scale
	ServersAlone       bool         `json:"servers_alone,omitempty"` // every time is a real server's
	Profiled           bool         `json:"profiled,omitempty"`
	Rounds             int          `json:"rounds"`
	Experiments        []Experiment `json:"experiments"`
}

// Experiment is a set of contenders on a set of cases. The first contender is
// the baseline.
type Experiment struct {
	Name     string `json:"name"`
	Question string `json:"question"`
	Answer   string `json:"answer"`
	// Axis is what a sweep varies, and its cases are the steps. It is empty
	// for any other experiment.
	Axis       string      `json:"axis,omitempty"`
	Contenders []Contender `json:"contenders"`
	Explain    []string    `json:"explain,omitempty"` // the counters that explain the gaps
	Cases      []Case      `json:"cases"`
	Findings   []string    `json:"findings,omitempty"`
	Theirs     []string    `json:"theirs,omitempty"` // published results, and where they come from
	// Server names the real server, if contenders have twins in it.
	Server    string      `json:"server,omitempty"`
	Agreement []Agreement `json:"agreement,omitempty"`
}

// Agreement compares a contender's speed-ups with its twin's, over all the cases.
type Agreement struct {
	Name     string   `json:"name"`
	Ratio    float64  `json:"ratio"`              // the geometric mean of ours over the server's
	Opposite []string `json:"opposite,omitempty"` // the cases in which one is faster and the other slower
}

// Contender names one of the things compared.
type Contender struct {
	Name  string `json:"name"`
	About string `json:"about,omitempty"`
}

// Case is one workload's results.
type Case struct {
	Name  string `json:"name"`
	About string `json:"about,omitempty"`
	SQL   string `json:"sql,omitempty"` // what was timed
	Rows  int64  `json:"rows"`
	// Transactions is set where their rate matters more than the time.
	Transactions int      `json:"transactions,omitempty"`
	Check        Check    `json:"check"`
	Results      []Result `json:"results"`
	Duels        []Duel   `json:"duels,omitempty"`
}

// Duel compares two contenders, of which neither need be the baseline.
type Duel struct {
	Name    string `json:"name"`
	Against string `json:"against"`
	stats.Comparison
}

// Check is what the contenders were found to agree on.
type Check string

// The checks.
const (
	SameRows  Check = "same rows"
	SameCount Check = "same number of rows"
	Unchecked Check = "no rows to compare"
)

// Result is one contender on one case.
type Result struct {
	Name  string       `json:"name"`
	Wall  stats.Timing `json:"wall"`
	CPU   stats.Timing `json:"cpu"`
	ByCPU bool         `json:"by_cpu,omitempty"` // the comparison is of CPU times
	stats.Comparison
	Counters map[string]int64 `json:"counters,omitempty"` // those that are not zero
	Hardware map[string]int64 `json:"hardware,omitempty"` // the CPU's counters, as medians
	// Server is its twin: the real server doing the same in the same rounds,
	// compared with the baseline's twin.
	Server  *Result          `json:"server,omitempty"`
	Theirs  []Figure         `json:"theirs,omitempty"`
	Profile *profile.Summary `json:"profile,omitempty"`
}

// Judged returns the times by which the result is compared.
func (r Result) Judged() stats.Timing {
	if r.ByCPU {
		return r.CPU
	}
	return r.Wall
}

// Figure is a speed-up that was measured on PostgreSQL, and not by this run.
type Figure struct {
	Source  string  `json:"source"`
	Speedup float64 `json:"speedup"`
}

// Result returns the named contender's result, or nil if it sat this case out.
func (c Case) Result(name string) *Result {
	if i := slices.IndexFunc(c.Results, func(r Result) bool { return r.Name == name }); i >= 0 {
		return &c.Results[i]
	}
	return nil
}

// Rate returns a result's transactions a second.
func (c Case) Rate(r Result) int64 {
	if r.Wall.Median == 0 {
		return 0
	}
	return int64(float64(c.Transactions) / r.Wall.Median)
}

// Ends returns the first and the last step of a sweep, and all the cases of any
// other experiment.
func (e Experiment) Ends() []Case {
	if n := len(e.Cases); e.Axis != "" && n > 2 {
		return []Case{e.Cases[0], e.Cases[n-1]}
	}
	return e.Cases
}
