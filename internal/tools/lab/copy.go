package lab

import (
	"slices"

	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

var (
	scanners = [][2]string{
		{"scalar", "a byte at a time, as PostgreSQL 18 (design pg18) does"},
		{"v3", "vectors find line ends; backs off where specials are dense"},
		{"v4.2", "samples the input, then chooses vectors or bytes once"},
		{"pg19", "as committed: vectors until the first special or short line"},
		{"mask", "tamsim's default: bit masks find fields and lines together"},
	}
	writers = [][2]string{
		{"scalar", "a byte at a time, as PostgreSQL 18 (design pg18) does"},
		{"v4", "vectors skip from one special character to the next"},
		{"mask", "tamsim's default: escapes with vectors too"},
	}
)

// choicesOf makes a contender of each value of a setting. The patches change
// PostgreSQL 18, so all run under its design, unless the user has set another.
func (s *session) choicesOf(name string, values [][2]string) (all []contender) {
	design := set("design", "pg18")
	if slices.ContainsFunc(s.common, func(a setting) bool { return a.Name == design[0].Name }) {
		design = nil
	}
	for _, v := range values {
		all = append(all, contender{name: v[0], about: v[1], settings: slices.Concat(design, set(name, v[0]))})
	}
	return all
}

// copyPlan compares the scanners on COPY FROM, or the writers on COPY TO.
func (s *session) copyPlan(st statement, files ...data) plan {
	p := plan{contenders: s.choicesOf("copy_writer", writers), explain: []string{"bytes scanned by vector", "bytes scanned by scalar"}}
	if st == copyIn {
		all := slices.Clone(scanners)
		for _, name := range s.Scanners {
			if !slices.ContainsFunc(all, func(known [2]string) bool { return known[0] == string(name) }) {
				all = append(all, [2]string{string(name), "this program's scanner"})
			}
		}
		p.contenders = s.choicesOf("copy_scanner", all)
		p.explain = append(p.explain, "WAL records", "WAL bytes")
		p.duels = [][2]string{{"v3", "v4.2"}} // the thread asks whether v4.2 can be dropped
	}
	for _, d := range files {
		p.cases = append(p.cases, st.on(d))
	}
	return p
}

// longFiles returns the SIMD thread's four cases.
func (s *session) longFiles() (all []data) {
	for _, format := range []workload.Format{workload.Text, workload.CSV} {
		all = append(all, s.data(workload.LongClean(), format), s.data(workload.LongSpecial(), format))
	}
	return all
}

// copyFiles adds to those an ordinary table, and the shapes that reviewers feared for:
// short lines, many short values, and many quotes.
func copyFiles(st statement) func(*session) []plan {
	return func(s *session) []plan {
		files := s.longFiles()
		for _, w := range []workload.Workload{workload.Narrow(), workload.Mixed(), workload.Wide(), workload.JSON()} {
			files = append(files, s.data(w, workload.CSV))
		}
		p := s.copyPlan(st, files...)
		p.answer = yesOrNo
		return []plan{p}
	}
}
