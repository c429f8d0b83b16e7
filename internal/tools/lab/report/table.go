package report

import (
	"maps"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/profile"
	"github.com/tamsim/tamsim/internal/tools/lab/stats"
)

// Table is a table before it has a format.
type Table struct {
	Caption string
	Columns []Column
	Groups  []Group
	Key     []Contender // defines its columns, if they need it
}

// Column is a column's heading. Numbers are set to the right.
type Column struct {
	Name   string
	Number bool
}

// Group is a run of rows, under a heading if it has one.
type Group struct {
	Heading string
	Rows    [][]string
}

func numbers(first string, names ...string) []Column {
	columns := []Column{{Name: first}}
	for _, name := range names {
		columns = append(columns, Column{name, true})
	}
	return columns
}

// perCase makes a group for each case and a row for each result. A result
// whose cells are nil is left out.
func (e Experiment) perCase(heading func(Case) string, cells func(Result) []string) (groups []Group) {
	for _, c := range e.Cases {
		g := Group{Heading: heading(c)}
		for _, r := range c.Results {
			if row := cells(r); row != nil {
				g.Rows = append(g.Rows, append([]string{r.Name}, row...))
			}
		}
		if g.Rows != nil {
			groups = append(groups, g)
		}
	}
	return groups
}

// CaseName names a case, or a step of a sweep.
func (e Experiment) CaseName(c Case) string {
	if e.Axis != "" {
		return e.Axis + " = " + c.Name
	}
	return c.Name
}

// Times returns the table of times, or for a sweep those of speed-ups and rates.
func (e Experiment) Times() []Table {
	const mostSideBySide = 6 // contenders whose intervals fit a line
	switch {
	case e.Axis == "" || len(e.Contenders) > mostSideBySide:
		return []Table{e.timeTable()}
	case e.Cases[0].Transactions > 0:
		return []Table{e.perStep("Transactions a second", func(c Case, r Result) string { return Count(c.Rate(r)) }), e.sweepTable()}
	}
	return []Table{e.sweepTable()}
}

func (e Experiment) timeTable() Table {
	t := Table{Columns: append(numbers("", "time", "+/-", "CPU", "speed-up"), Column{Name: "against " + e.Baseline()})}
	if e.Cases[0].Results[0].ByCPU {
		t.Columns[1].Name, t.Columns[3].Name = "CPU", "wall"
	}
	if e.HasFigures() {
		t.Columns = append(t.Columns, Column{"theirs", true})
	}
	t.Groups = e.perCase(e.title, func(r Result) []string {
		other := r.CPU
		if r.ByCPU {
			other = r.Wall
		}
		row := []string{Seconds(r.Judged().Median), Percent(r.Judged().Spread()), Seconds(other.Median), Speedup(r.Comparison), Standing(r.Comparison), r.TheirRange()}
		return row[:len(t.Columns)-1]
	})
	return t
}

// Savings returns the times as the mailing list gives them: the contenders', and then their twins'.
func (e Experiment) Savings() []Table {
	cells := func(r *Result) []string {
		if r == nil {
			return nil
		}
		return []string{Seconds(r.Judged().Median), "+/-" + Percent(r.Judged().Spread()), saving(r.Comparison)}
	}
	columns := append(numbers("", "", ""), Column{})
	return filled(
		Table{Columns: columns, Groups: e.perCase(e.title, func(r Result) []string { return cells(&r) })},
		Table{
			Caption: "In " + e.Server + " with the same buffers, in the same rounds", Columns: columns,
			Groups: e.perCase(e.CaseName, func(r Result) []string { return cells(r.Server) }),
		})
}

// title names a case and says how big it is.
func (e Experiment) title(c Case) string {
	return strings.TrimSuffix(e.CaseName(c)+": "+c.Size(), ": ")
}

// Twins returns the table of the server's speed-ups beside ours.
func (e Experiment) Twins() Table {
	return Table{
		Caption: "Beside " + e.Server + " with the same buffers, in the same rounds: the time of " + e.Baseline() + ", and each speed-up over it (~ is too close to call)",
		Columns: numbers("", "tamsim", "the server", "ours over the server's"),
		Groups: e.perCase(e.CaseName, func(r Result) []string {
			switch {
			case r.Server == nil:
				return nil
			case r.Verdict == stats.Baseline:
				return []string{Seconds(r.Judged().Median), Seconds(r.Server.Judged().Median), ""}
			}
			return []string{marked(r.Comparison, Speedup(r.Comparison)), marked(r.Server.Comparison, Speedup(r.Server.Comparison)), digits(r.Ratio / r.Server.Ratio)}
		}),
	}
}

// HasFigures reports whether any result has a published figure beside it.
func (e Experiment) HasFigures() bool {
	return slices.ContainsFunc(e.Cases, func(c Case) bool {
		return slices.ContainsFunc(c.Results, func(r Result) bool { return r.Theirs != nil })
	})
}

// perStep makes a table with a column for each contender, and for each step a
// row of each kind of cell.
func (e Experiment) perStep(caption string, cells ...func(Case, Result) string) Table {
	t := Table{Caption: caption, Columns: numbers(e.Axis)}
	for _, c := range e.Contenders {
		t.Columns = append(t.Columns, Column{c.Name, true})
	}
	for _, c := range e.Cases {
		var g Group
		for _, cell := range cells {
			row := []string{""}
			for _, r := range c.Results {
				row = append(row, cell(c, r))
			}
			g.Rows = append(g.Rows, row)
		}
		g.Rows[0][0] = c.Name
		t.Groups = append(t.Groups, g)
	}
	return t
}

func (e Experiment) sweepTable() Table {
	caption := "The time of " + e.Baseline() + ", and each speed-up over it, above its interval (~ is too close to call)"
	return e.perStep(caption, func(_ Case, r Result) string {
		if r.Verdict == stats.Baseline {
			return Seconds(r.Judged().Median)
		}
		return marked(r.Comparison, Ratio(r.Ratio))
	}, func(_ Case, r Result) string {
		if r.Verdict == stats.Baseline {
			return "+/-" + Percent(r.Judged().Spread())
		}
		return Interval(r.Comparison)
	})
}

// HeadToHead returns the table of duels, with a group for each pair.
func (e Experiment) HeadToHead() Table {
	t := Table{Caption: "Head to head", Columns: append(numbers("", "speed-up"), Column{})}
	for _, c := range e.Cases {
		for _, d := range c.Duels {
			heading := d.Name + " against " + d.Against
			i := slices.IndexFunc(t.Groups, func(g Group) bool { return g.Heading == heading })
			if i < 0 {
				i, t.Groups = len(t.Groups), append(t.Groups, Group{Heading: heading})
			}
			t.Groups[i].Rows = append(t.Groups[i].Rows, []string{e.CaseName(c), Speedup(d.Comparison), Standing(d.Comparison)})
		}
	}
	return t
}

// Work returns the table of the counters that explain the gaps.
func (e Experiment) Work() Table {
	return e.counterTable("The work behind those times", e.Explain, func(r Result) map[string]int64 { return r.Counters })
}

// Hardware returns the table of the CPU's counters.
func (e Experiment) Hardware() Table {
	names := slices.Sorted(maps.Keys(e.Cases[0].Results[0].Hardware))
	return e.counterTable("What the CPU counted, outside the kernel", names, func(r Result) map[string]int64 { return r.Hardware })
}

// counterTable shows some counters of each result. Of a sweep, it shows the ends.
func (e Experiment) counterTable(caption string, names []string, of func(Result) map[string]int64) Table {
	e.Cases = e.Ends()
	return Table{Caption: caption, Columns: numbers("", names...), Groups: e.perCase(e.CaseName, func(r Result) (row []string) {
		if len(of(r)) == 0 {
			return nil
		}
		for _, name := range names {
			row = append(row, brief(of(r)[name]))
		}
		return row
	})}
}

// stageTable shows each profile's samples by stage.
func (e Experiment) stageTable() Table {
	t := Table{Caption: "CPU time by stage, in percent", Columns: numbers("")}
	for _, stage := range profile.Stages {
		t.Columns = append(t.Columns, Column{string(stage), true})
		t.Key = append(t.Key, Contender{string(stage), stage.About()})
	}
	t.Groups = e.perCase(e.CaseName, func(r Result) (row []string) {
		if r.Profile == nil {
			return nil
		}
		for _, s := range r.Profile.Stages {
			row = append(row, strings.TrimSuffix(Percent(s.Share), "%"))
		}
		return row
	})
	return t
}

// topTable shows each profile's top functions.
func (e Experiment) topTable() Table {
	t := Table{Caption: "Top functions", Columns: []Column{{"CPU", true}, {Name: "in tamsim"}, {Name: "in PostgreSQL"}}}
	for _, c := range e.Cases {
		for _, r := range c.Results {
			if r.Profile == nil {
				continue
			}
			g := Group{Heading: e.CaseName(c) + ", " + r.Name + ": " + Count(r.Profile.Samples) + " samples"}
			for _, f := range r.Profile.Top {
				g.Rows = append(g.Rows, []string{Percent(f.Share), f.Name, f.Postgres})
			}
			t.Groups = append(t.Groups, g)
		}
	}
	return t
}

// Tables returns every table that has something to show.
func (e Experiment) Tables() []Table {
	return filled(append(e.Times(), e.Twins(), e.HeadToHead(), e.Work(), e.Hardware(), e.stageTable(), e.topTable())...)
}

func filled(tables ...Table) []Table {
	return slices.DeleteFunc(tables, func(t Table) bool { return t.Groups == nil })
}
