package lab

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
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
		d, err := v.File.data(ctx, s)
		if err != nil {
			return nil, err
		}
		plans = append(plans, s.raceOnFiles([]data{d}, nil, []data{d}, nil))
	case v.Script == nil:
		duckdb, err := rig.FindDuckDB(ctx)
		if err != nil {
			return nil, err
		}
		plans = append(plans, s.raceOnFiles(append(s.tables(), s.longFiles()...), s.keyedTables(), s.tables(), duckdb), s.raceOnChores())
	}
	if v.Script != nil {
		p := s.race("in an open session", contender{name: "tamsim", about: "in an open session too"})
		p.part, p.question = "script", "How does tamsim compare with PostgreSQL on this script?"
		p.cases, p.explain = v.Script.plans(s)[0].cases, insertCounters
		plans = append(plans, p)
	}
	return plans, nil
}

var floor = contender{name: "floor", about: "one thread that only reads the input, and writes and syncs as many bytes of table, index, WAL or output as tamsim"}

// race returns a plan in which the server, reached in some way, is the baseline.
func (s *session) race(way string, others ...contender) plan {
	postgres := contender{
		name: "postgres", host: host{postgres: s.PostgresBin},
		about: s.server + " " + way + ", with its source tables frozen and, unless --set says otherwise, " + strings.Join(rig.PostgresSettings, ", "),
	}
	return plan{contenders: append([]contender{postgres}, others...), onSweep: ignore, answer: spans([2]string{"tamsim", "postgres"})}
}

// raceOnFiles races COPY both ways on the files, COPY FROM into the keyed tables, and
// INSERT ... SELECT on the other tables. There may be no DuckDB.
func (s *session) raceOnFiles(files, keyed, tables []data, duckdb *rig.DuckDB) plan {
	p := s.race("in an open session", contender{name: "tamsim", about: "a whole `tamsim sql` process, on an existing data directory"})
	p.explain, p.duels = rig.FloorCounters, [][2]string{{"tamsim", "duckdb"}, {"tamsim", "floor"}}
	if rig.CanHoldToOneCore {
		p.contenders = append(p.contenders, contender{name: "one-core", about: "the same process, held to one core; the server is not"})
	}
	if duckdb != nil {
		p.contenders = append(p.contenders, contender{name: "duckdb", about: "a whole DuckDB " + duckdb.Version + " process; its rows are only counted"})
	}
	p.contenders = append(p.contenders, floor)

	add := func(st statement, prefix string, all []data) {
		for i, d := range all {
			c, duck := st.on(d.named(prefix+d.name)), duckdb
			// DuckDB joins in for logged tables without a key, loaded from CSV.
			if st != copyIn || i >= len(tables) || d.format != workload.CSV {
				duck = nil
			}
			c.open = func(ctx context.Context, b *bench) error { return b.enlistProcesses(ctx, c, d, duck) }
			p.cases = append(p.cases, c)
		}
	}
	add(copyIn, "copy-from/", slices.Concat(files, keyed))
	add(copyOut, "copy-to/", files)
	add(insertSelect, "insert/", tables)
	return p
}

// enlistProcesses makes runners of the server, of whole processes and of the floor.
func (b *bench) enlistProcesses(ctx context.Context, c benchCase, d data, duckdb *rig.DuckDB) error {
	input := d.path
	if c.fixture != nil {
		input = ""
	}
	// Measuring the floor leaves a data directory with the fixture in it.
	process := rig.Process{Executable: b.Executable, Dir: b.floorDir(), Settings: b.combine()}
	least, err := b.measureFloor(ctx, c, input)
	for i := 0; i < len(b.contenders) && err == nil; i++ {
		var r trial.Runner
		switch who := b.contenders[i]; who.name {
		case "postgres":
			r, err = b.runner(ctx, who, c, true)
		case "tamsim", "one-core":
			process.OneCore = who.name == "one-core"
			r, err = process.Runner(ctx, who.name, c.work, c.sql)
		case "duckdb":
			if duckdb == nil {
				continue
			}
			r = duckdb.Runner(who.name, filepath.Join(b.caseDir(), "duck.db"), d.create(rig.Target), d.path)
		case floor.name:
			r = least
		}
		b.Runners = append(b.Runners, r)
	}
	return err
}

// raceOnChores has psql and pgbench send the same work to both engines.
func (s *session) raceOnChores() plan {
	ours := contender{name: "tamsim", about: "tamsim's server, behind the same client and with as large a pool"}
	if !slices.ContainsFunc(s.common, func(a setting) bool { return a.Name == "shared_buffers" }) {
		ours.settings = []setting{{Name: "shared_buffers", Value: "1GB"}}
	}
	p := s.race("behind psql or pgbench", ours, floor)
	p.part, p.question = "everyday", "How does tamsim compare with PostgreSQL on everyday work?"
	p.explain, p.duels = rig.FloorCounters, [][2]string{{"tamsim", "floor"}}
	for _, c := range s.chores() {
		c.work.Client = slices.Concat([]string{filepath.Join(s.PostgresBin, c.client[0])}, c.client[1:])
		plain := c.benchCase
		c.open = func(ctx context.Context, b *bench) error {
			b.contenders = b.contenders[:2]
			if err := b.enlist(ctx, plain); err != nil || c.reads == "" {
				return err
			}
			least, err := b.measureFloor(ctx, c.benchCase, c.reads)
			b.Runners = append(b.Runners, least)
			return err
		}
		p.cases = append(p.cases, c.benchCase)
	}
	return p
}

func (b *bench) floorDir() string { return filepath.Join(b.caseDir(), "floor") }

// measureFloor runs a case once in a new database. The input is as for [rig.Engine.Floor].
func (b *bench) measureFloor(ctx context.Context, c benchCase, input string) (trial.Runner, error) {
	e, err := rig.Open(ctx, b.floorDir(), "", c.fixture, b.options(b.combine())...)
	if err != nil {
		return trial.Runner{}, err
	}
	least, err := e.Floor(ctx, c.work, input, b.floorDir())
	return least, errors.Join(err, e.Close())
}
