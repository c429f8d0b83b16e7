package lab

import "github.com/tamsim/tamsim/internal/tools/lab/workload"

// copyPlan compares the scanners on COPY FROM, or the writers on COPY TO.
func (s *session) copyPlan(st statement, files ...data) plan {
	p := plan{contenders: listed("writers"), explain: []string{"bytes scanned by vector", "bytes scanned by scalar"}}
	if st == copyIn {
		p.contenders, p.explain = listed("scanners"), append(p.explain, "WAL records", "WAL bytes")
		p.duels = [][2]string{{"v3", "v4.2"}} // the thread asks whether v4.2 can be dropped
		for _, name := range s.Scanners {
			p.contenders = with(p.contenders, contender{name: string(name), about: "this program's scanner", settings: set("copy_scanner", string(name))})
		}
	}
	// The patches change PostgreSQL 18, so all run under its design, unless the user has set another.
	if !s.isSet("tamsim.design") {
		for i, c := range p.contenders {
			p.contenders[i].settings = append(set("design", "pg18"), c.settings...)
		}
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
