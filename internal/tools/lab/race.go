package lab

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// Versus is a race against the real server: on the user's file and script, or
// if there is neither, on the workloads.
type Versus struct {
	File   *File
	Script *Script
}

// Experiment returns the race as an experiment.
func (v Versus) Experiment() Experiment {
	return Experiment{Name: "vs-postgres", Question: "How does tamsim compare with PostgreSQL on the same files and statements?", plans: v.plans}
}

func (v Versus) plans(ctx context.Context, s *session) (plans []plan, err error) {
	switch {
	case v.File != nil:
		plans = append(plans, s.raceOnFiles([]data{v.File.rows}, nil, []data{v.File.rows}, nil))
	case v.Script == nil:
		var duckdb *rig.DuckDB
		duckdb, err = rig.FindDuckDB(ctx)
		plans = append(plans, s.raceOnFiles(append(s.tables(), s.longFiles()...), s.keyedTables(), s.tables(), duckdb), s.raceOnChores())
	}
	if v.Script != nil {
		p := s.race("in an open session", contender{name: "tamsim", about: "in an open session too"})
		p.part, p.question = "script", "How does tamsim compare with PostgreSQL on this script?"
		p.cases, p.explain = v.Script.plans(s)[0].cases, insertCounters
		plans = append(plans, p)
	}
	return plans, err
}

// race returns a plan in which the server, reached in some way, is the baseline.
func (s *session) race(way string, others ...contender) plan {
	postgres := contender{
		name: "postgres", host: host{postgres: s.PostgresBin},
		about: s.server + " " + way + ", with its source tables frozen and, unless --set says otherwise, " + strings.Join(rig.PostgresSettings, ", "),
	}
	return plan{
		contenders: append([]contender{postgres}, others...), onSweep: ignore, explain: rig.FloorCounters,
		duels: [][2]string{{"tamsim", "duckdb"}, {"tamsim", "floor"}}, answer: spans([2]string{"tamsim", "postgres"}),
	}
}

// raceOnFiles races COPY both ways on the files, COPY FROM into the keyed tables, and
// INSERT ... SELECT on the other tables. There may be no DuckDB.
func (s *session) raceOnFiles(files, keyed, tables []data, duckdb *rig.DuckDB) plan {
	others := []contender{process("tamsim", "a whole `tamsim sql` process, on an existing data directory", false)}
	if runtime.GOOS == "linux" {
		others = append(others, process("one-core", "the same process, held to one core; the server is not", true))
	}
	if duckdb != nil {
		others = append(others, duck(duckdb, tables))
	}
	p := s.race("in an open session", append(others, floor)...)
	add := func(st statement, all []data) {
		for _, d := range all {
			p.cases = append(p.cases, st.on(d.named(string(st)+"/"+d.name)))
		}
	}
	add(copyIn, slices.Concat(files, keyed))
	add(copyOut, files)
	add(insertSelect, tables)
	return p
}

// raceOnChores has psql and pgbench send the same work to both engines.
func (s *session) raceOnChores() plan {
	ours := contender{name: "tamsim", about: "tamsim's server, behind the same client and with as large a pool"}
	if !s.isSet("shared_buffers") {
		ours.settings = []setting{{Name: "shared_buffers", Value: "1GB"}}
	}
	p := s.race("behind psql or pgbench", ours, floor)
	p.part, p.question, p.cases = "everyday", "How does tamsim compare with PostgreSQL on everyday work?", s.chores()
	return p
}

// process is tamsim as a user runs it.
func process(name, about string, oneCore bool) contender {
	return contender{name: name, about: about, open: func(ctx context.Context, b *bench, c benchCase) (trial.Runner, error) {
		return b.withDirectory(ctx, c, func(e *rig.Engine, dir string) (trial.Runner, error) {
			return rig.Process{Executable: b.Executable, Dir: dir, Settings: b.combine(), OneCore: oneCore}.Runner(e, c.work, c.sql), nil
		})
	}}
}

// duck is DuckDB, which only loads some tables from CSV.
func duck(duckdb *rig.DuckDB, tables []data) contender {
	about := "a whole DuckDB " + duckdb.Version + " process; its rows are only counted"
	return contender{name: "duckdb", about: about, open: func(_ context.Context, b *bench, c benchCase) (trial.Runner, error) {
		i := slices.IndexFunc(tables, func(d data) bool { return c.name == "copy-from/"+d.name })
		if i < 0 {
			return trial.Runner{}, errSitsOut
		}
		return duckdb.Runner(filepath.Join(b.caseDir(), "duck.db"), tables[i].create(rig.Target), b.input()), nil
	}}
}

var floor = contender{
	name: "floor", about: "one thread that only reads the input, and writes and syncs as many bytes of table, index, WAL or output as tamsim",
	open: func(ctx context.Context, b *bench, c benchCase) (trial.Runner, error) {
		if c.reads == "" {
			return trial.Runner{}, errSitsOut
		}
		return b.withDirectory(ctx, c, func(e *rig.Engine, dir string) (trial.Runner, error) { return e.Floor(ctx, c.work, c.reads, dir) })
	},
}

// withDirectory opens a data directory that holds the case's fixture, for as long as it takes to make a runner.
func (b *bench) withDirectory(ctx context.Context, c benchCase, use func(*rig.Engine, string) (trial.Runner, error)) (trial.Runner, error) {
	dir := filepath.Join(b.caseDir(), "closed")
	if _, err := os.Stat(dir); err == nil {
		c.fixture = nil // an earlier contender has made it
	}
	e, err := rig.Open(ctx, dir, "", c.fixture, b.options(b.combine())...)
	if err != nil {
		return trial.Runner{}, err
	}
	r, err := use(e, dir)
	return r, errors.Join(err, e.Close())
}
