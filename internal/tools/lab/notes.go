package lab

import (
	_ "embed" // for the notes
	"encoding/json"
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab/report"
)

//go:embed notes.json
var notesFile []byte

// notes is what a report says beside an experiment's figures.
type notes struct {
	Caveats []string // on ours; docs/results.md has the same
	Like    string   // an experiment whose caveats hold here too
	// The rest was measured on PostgreSQL, on other machines. It is shown beside
	// our results, and never used to compute them.
	Theirs []string
	Saved  []struct {
		Patch, Machine string
		Percent        map[string]float64 // of the time, by case
	}
}

// notesOn returns the notes on one part of an experiment, or else those on the whole.
func notesOn(experiment, part string) notes {
	var all map[string]notes
	_ = json.Unmarshal(notesFile, &all) // a test reads it strictly
	n, found := all[experiment+"/"+part]
	if !found {
		n = all[experiment]
	}
	n.Caveats = slices.Concat(n.Caveats, all[n.Like].Caveats)
	return n
}

// figures returns the speed-ups that were published for a contender on a case.
func (n notes) figures(benchCase, contender string) (all []report.Figure) {
	for _, row := range n.Saved {
		if saved, found := row.Percent[benchCase]; found && row.Patch == contender {
			all = append(all, report.Figure{Source: row.Machine, Speedup: 100 / (100 - saved)})
		}
	}
	return all
}
