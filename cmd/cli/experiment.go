package cli

import (
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab"
)

// Experiment is a comparison that `tamsim bench NAME` runs, with the rounds,
// statistics, profiles and reports of the built-in ones.
//
// Each round of each contender starts from an empty database and a new session.
// It runs Setup, the contender's own Setup, and then Load, which is timed with a
// CHECKPOINT after it. All contenders must leave the same rows in the tables.
// The SQL is written as for `tamsim sql -f`.
type Experiment struct {
	Name     string
	Question string // one line, for --list and the report
	// Rows is the size of the experiment at scale 1. If it is not 0, ":rows"
	// in the SQL stands for Rows times --scale.
	Rows        int
	Setup, Load string
	// Contenders are compared with the first of them. If there are none, the
	// designs are compared, or the values of --sweep.
	Contenders []Contender
	// Cases are the workloads on which they are compared. There may be none.
	Cases []Case
	// Axis, such as "bytes a row", says that the cases are the steps of a sweep.
	// The report then tells between which two the lead changes.
	Axis string
}

// Case is one workload of an [Experiment].
type Case struct {
	Name  string
	Rows  int    // in place of the experiment's, if it is not 0
	Setup string // runs after the experiment's, and before the contender's
}

// Contender is one way to do an [Experiment]'s load.
type Contender struct {
	Name  string
	Setup string // such as a SET, or a CREATE TABLE … USING
}

// WithExperiment adds an experiment to bench, or replaces the one of that name.
func WithExperiment(e Experiment) Option {
	script := lab.Script{Name: e.Name, Question: e.Question, Rows: e.Rows, Setup: e.Setup, Load: e.Load, Axis: e.Axis}
	for _, c := range e.Cases {
		script.Cases = append(script.Cases, lab.ScriptCase(c))
	}
	for _, c := range e.Contenders {
		script.Contenders = append(script.Contenders, lab.ScriptContender(c))
	}
	return func(a *app) {
		if !inBrowser {
			a.experiments = append(slices.DeleteFunc(a.experiments, named(e.Name)), script.Experiment())
		}
	}
}
