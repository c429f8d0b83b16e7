package crashtest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tamsim/tamsim/tam/vfs"
)

// Under wal_level = minimal a commit logs a new file's pages or syncs them.
var (
	byImages = run("SET wal_skip_threshold = '1GB'")
	bySync   = run("SET wal_skip_threshold = 0")
)

// skippingTour does each thing that PostgreSQL has got wrong under wal_level = minimal.
// The levels follow each other at its restarts, and every recovery runs under replica.
func skippingTour(threshold step) *script {
	a := newAuthor(3)
	return rehearse([]step{
		threshold,
		together("COMMIT", numbered("t", "heap", false), a.copy("t", 400, 64, "")),
		a.insert("t", 3, 32), // logged, on a page that was not, with numbers that the commit left spare
		together("COMMIT", run("TRUNCATE t"), a.insert("t", 300, 64), run("TRUNCATE t"), a.copy("t", 200, 64, "(FREEZE)")),
		a.insert("t", 1, 32),
		together("ROLLBACK", run("TRUNCATE t"), a.insert("t", 10, 32)),
		a.insert("t", 1, 32),
		// The checkpoint writes half of a load, and the rest follows on the same pages.
		together("COMMIT", create("long", "heap", true, false), a.insert("long", 30, 32), checkpoint, a.copy("long", 12, 4000, "")),
		a.copy("long", 2, 4000, ""),
		// A new index skips the log while its table does not, and a new child while its parent's locks do not.
		together("COMMIT", run("CREATE INDEX ON t (v)"), a.insert("t", 100, 64),
			run("CREATE TABLE child (id int, v text, parent int REFERENCES t); INSERT INTO child SELECT id, v, id FROM t LIMIT 20")),
		run(`CREATE TABLE routed (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
			CREATE TABLE part_old PARTITION OF routed FOR VALUES FROM (MINVALUE) TO (%d)`, a.lastID+50),
		together("COMMIT", run("CREATE TABLE part_new PARTITION OF routed DEFAULT"), a.copy("routed", 150, 64, "")),
		// Another session's load is open across a commit and a checkpoint.
		aside(together("", threshold, create("slow", "heap", true, false), a.insert("slow", 200, 64))),
		run("CREATE MATERIALIZED VIEW summary AS SELECT * FROM t"),
		checkpoint,
		aside(run("COMMIT")),
		run("CREATE TABLE tree USING lsm AS SELECT id, v FROM t; ALTER TABLE tree ADD PRIMARY KEY (id)"),
		run("ALTER TABLE tree SET ACCESS METHOD heap"),
		restart, // under logical
		a.insert("t", 5, 32),
		a.copy("long", 2, 4000, ""),
		together("COMMIT", run("TRUNCATE routed"), a.copy("routed", 50, 64, "")),
		restart, // under minimal again
		threshold,
		run("REFRESH MATERIALIZED VIEW summary"),
		a.insert("routed", 5, 32),
	}, "minimal", "logical")
}

var skippingTours = sync.OnceValue(func() map[string]*script {
	return map[string]*script{"images": skippingTour(byImages), "sync": skippingTour(bySync)}
})

func TestCrashUnderMinimal(t *testing.T) {
	for name, s := range skippingTours() {
		t.Run(name, func(t *testing.T) {
			last := s.states[len(s.states)-1]
			if slices.Max(s.codes) != "" || last["summary"].Rows != 307 || last["routed"].Rows != 55 {
				t.Fatalf("the steps ended with %q, and left %v", s.codes, last)
			}
			if points, want := survive(t, crashes(t, s, 0, scale(150, 50, 2))), scale(1, 3, 150); points < want {
				t.Errorf("only %d crash points, want %d", points, want)
			}
		})
	}
	for seed := range uint64(scale(0, 0, 2)) {
		steps := slices.Insert(ramble(seed+10, 50), 0, run("SET wal_skip_threshold = '64kB'"))
		survive(t, crashes(t, rehearse(steps, "minimal"), seed, 60))
	}
}

// A crash just after a commit is the one that a missing sync cannot survive, so no
// step's end is left to chance.
func TestPowerCutAfterEachStepUnderMinimal(t *testing.T) {
	if testing.Short() {
		t.Skip("recovers after every step")
	}
	for name, s := range skippingTours() {
		if step, err := cutAfterEachStep(t, s, func(disk vfs.FS) vfs.FS { return disk }); err != nil {
			t.Errorf("%s, after %s: %v", name, step, err)
		}
	}
}

// cutAfterEachStep returns the first step whose effects a power cut harms.
func cutAfterEachStep(t *testing.T, s *script, through func(vfs.FS) vfs.FS) (step, error) {
	mem := vfs.NewMem()
	p := &player{script: s, fs: through(mem)}
	defer p.stop()
	for i, step := range s.steps {
		if err := p.perform(t.Context(), step); err != nil {
			t.Fatal(err)
		}
		if err := verifyDisk(mem.Crash(0, nil), s.states[i+1:i+2], rand.New(rand.NewPCG(0, 7)), 0); err != nil {
			return step, err
		}
	}
	return step{}, nil
}

// On a disk that ignores the syncs of tables, a load is lost only where nothing else has it.
func TestMinimalNeedsItsSync(t *testing.T) {
	for _, c := range []struct {
		level     string
		threshold step
		lost      bool
	}{{"minimal", bySync, true}, {"minimal", byImages, false}, {"replica", bySync, false}} {
		load := together("COMMIT", create("t", "heap", true, false), newAuthor(0).insert("t", 500, 64))
		s := rehearse([]step{c.threshold, load}, c.level)
		if _, err := cutAfterEachStep(t, s, func(disk vfs.FS) vfs.FS { return tablesUnsynced{disk} }); (err != nil) != c.lost {
			t.Errorf("under %s, after %s: %v", c.level, c.threshold, err)
		}
	}
}

type tablesUnsynced struct{ vfs.FS }

type unsynced struct{ vfs.File }

func (unsynced) Sync() error { return nil }

func (d tablesUnsynced) Create(name string) (vfs.File, error) { return d.open(d.FS.Create, name) }

func (d tablesUnsynced) OpenReadWrite(name string) (vfs.File, error) {
	return d.open(d.FS.OpenReadWrite, name)
}

func (tablesUnsynced) open(open func(string) (vfs.File, error), name string) (vfs.File, error) {
	f, err := open(name)
	if err == nil && strings.Contains(name, "base") {
		return unsynced{f}, nil
	}
	return f, err
}

func TestFaultUnderMinimal(t *testing.T) {
	if testing.Short() {
		t.Skip("plays a tour for each fault")
	}
	for i, f := range faults {
		for name, s := range skippingTours() {
			if scale(0, 0, 1) > 0 || (name == "sync") == (i%2 == 0) {
				t.Run(f.name+"/"+name, func(t *testing.T) { strike(t, s, f, uint64(i), scale(0, 1, 15)) })
			}
		}
	}
}
