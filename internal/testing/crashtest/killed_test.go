package crashtest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/disk"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

// kill plays steps, and returns the disk as kill -9 leaves it and the tables that it must hold.
func kill(t *testing.T, steps ...step) (*vfs.Mem, state) {
	mem := vfs.NewMem()
	p := &player{fs: mem, script: rehearse(steps)}
	defer p.stop()
	if err := p.play(t.Context()); err != nil {
		t.Fatal(err)
	}
	return copyOf(mem), p.states[len(p.steps)]
}

func copyOf(mem *vfs.Mem) *vfs.Mem { return mem.Crash(100, rand.New(rand.NewPCG(0, 0))) }

// allRowsOrCorruption reports whether a damaged database was refused. If it was not, it must
// be whole. It looks twice, since the first look must not destroy the evidence.
func allRowsOrCorruption(t *testing.T, damaged *vfs.Mem, want state, what string) (refused bool) {
	t.Helper()
	for range 2 {
		db, err := open(damaged)
		if err == nil {
			var got state
			got, err = observe(db)
			if err == nil && !maps.Equal(got, want) {
				t.Errorf("%s: the tables are %v, want %v", what, got, want)
			}
			if err != nil && len(must(db.Check(t.Context()))) == 0 {
				t.Errorf("%s: check finds nothing, but reading fails: %v", what, err)
			}
			must(0, db.Close())
		}
		if err == nil {
			return false
		}
		if codeOf(err) != pgerr.DataCorrupted {
			t.Errorf("%s: got %v, want SQLSTATE %s", what, err, pgerr.DataCorrupted)
		}
	}
	return true
}

func TestDamageAfterAKillLosesNothingSilently(t *testing.T) {
	a := newAuthor(0)
	steps := []step{
		create("t", "heap", true, false), create("l", "lsm", false, false), a.insert("l", 100, 32),
		run("SELECT pg_relation_size('l')"), // which makes an sstable
		aside(run("BEGIN; INSERT INTO t VALUES (-1, 'open at the checkpoint')")), a.insert("t", 300, 32), checkpoint,
	}
	for range 10 {
		steps = append(steps, together("COMMIT", a.insert("t", 3, 32), a.insert("l", 3, 32)))
	}
	sound, want := kill(t, steps...)
	rng, refusals := rand.New(rand.NewPCG(1, 7)), map[string]int{}
	for _, dir := range []string{"pg_wal", "pg_xact", "pebble"} {
		for _, name := range sorted(sound, dir) {
			name = dir + "/" + name
			data := must(disk.ReadFile(sound, dataDir+"/"+name))
			used := len(data)
			for used > 0 && data[used-1] == 0 {
				used--
			}
			harms := map[string]func(*vfs.Mem){
				"removed":    func(m *vfs.Mem) { must(0, m.Remove(dataDir+"/"+name)) },
				"cut in two": func(m *vfs.Mem) { rewrite(m, name, func(b []byte) []byte { return b[:used/2] }) },
			}
			for i := range min(scale(2, 3, 40), used) {
				at := used - 1 - min(i, 1)*rng.IntN(used) // the last byte, and then any
				harms[fmt.Sprint("flipped at ", at)] = func(m *vfs.Mem) { tamper(m, name, func(b []byte) { b[at] ^= 1 }) }
			}
			for what, harm := range harms {
				damaged := copyOf(sound)
				harm(damaged)
				if allRowsOrCorruption(t, damaged, want, name+" "+what) {
					refusals[dir]++
				}
			}
		}
		if refusals[dir] == 0 {
			t.Errorf("no harm to %s mattered", dir)
		}
	}
}

func sorted(fs vfs.FS, dir string) []string {
	return slices.Sorted(slices.Values(must(fs.List(dataDir + "/" + dir))))
}

func TestEveryFateAfterAnOpenTransactionIsKept(t *testing.T) {
	a := newAuthor(0)
	sound, want := kill(t, create("t", "heap", false, false), aside(run("BEGIN; INSERT INTO t VALUES (-1, '')")),
		a.insert("t", 5, 32), a.insert("t", 5, 32), a.insert("t", 5, 32), checkpoint)
	for bit := range 8 * must(sound.Size(dataDir+"/pg_xact/0000")) {
		damaged := copyOf(sound)
		tamper(damaged, "pg_xact/0000", func(data []byte) { data[bit/8] ^= 1 << (bit % 8) })
		allRowsOrCorruption(t, damaged, want, fmt.Sprint("bit ", bit))
	}
}

func TestZeroedPageLosesNothingSilently(t *testing.T) {
	a := newAuthor(0)
	// COPY extends the table by more pages than it fills, and those are rightly all zero.
	steps := []step{create("t", "heap", false, false), a.copy("t", 1100, 32, ""), checkpoint, a.insert("t", 200, 32)}
	killed, want := kill(t, steps...)
	closed, _ := build(t, steps...)
	for name, sound := range map[string]*vfs.Mem{"killed": killed, "closed": closed} {
		refusals, blocks := 0, int(must(sound.Size(dataDir+"/"+heapFile))/page.Size)
		for block := range blocks {
			damaged := copyOf(sound)
			tamper(damaged, heapFile, func(data []byte) { clear(data[block*page.Size:][:page.Size]) })
			if allRowsOrCorruption(t, damaged, want, fmt.Sprint(name, ", block ", block)) {
				refusals++
			}
		}
		if refusals == 0 || refusals == blocks {
			t.Errorf("%s: %d of %d blocks mattered", name, refusals, blocks)
		}
	}
}
