package lab

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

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

// checksums times the kernel alone, and then a load with checksums on and off.
func checksums(s *session) []plan {
	best := simd.Auto.Resolve()
	kernel := plan{
		part: "kernel", onSweep: ignore, explain: []string{"bytes checksummed"},
		contenders: []contender{
			summing("plain", "the page checksum in plain Go", simd.Off),
			summing("simd", "the same with this machine's kernel, which is "+best.String(), best),
		},
		cases: []benchCase{{name: "pages", about: "each the checksum of an 8 kB page", rows: s.scaled(250_000)}},
	}
	load := insertPlan(s, s.tables()...)
	load.part, load.question = "load", "What share of a tuned INSERT ... SELECT is the page checksum?"
	load.explain = []string{"pages written", "bytes checksummed"}
	load.contenders = []contender{
		{name: "off", about: "data_checksums = off", settings: []setting{{Name: "data_checksums", Value: "off"}}},
		{name: "on", about: "data_checksums = on", settings: []setting{{Name: "data_checksums", Value: "on"}}},
	}
	return []plan{kernel, load}
}

// summing sums pages that stay in cache, as those that a load has just filled do.
func summing(name, about string, level simd.Level) contender {
	const pageSize, distinct = 8192, 32
	return contender{name: name, about: about, open: func(_ context.Context, _ *bench, c benchCase) (trial.Runner, error) {
		pool, sums := make([]byte, distinct*pageSize), make([]uint16, c.rows)
		_, err := rand.NewChaCha8([32]byte{}).Read(pool)
		return trial.Runner{
			Load: func(context.Context) (cost trial.Cost, _ error) {
				for block := range sums {
					sums[block] = checksum.Page(pool[block%distinct*pageSize:][:pageSize], uint32(block), level)
				}
				cost.Counters.BytesChecksummed = int64(c.rows) * pageSize
				return cost, nil
			},
			Rows: func(context.Context) (trial.Digest, error) {
				return trial.DigestOf(writes(func() string { return fmt.Sprintln(sums) }))
			},
		}, err
	}}
}
