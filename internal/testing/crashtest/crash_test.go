package crashtest

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

var rehearsedTour = sync.OnceValue(func() *script { return rehearse(tour()) })

// crashes plays a script and yields the image of a crash before one in every
// so many of its writing operations. The script waits while each is examined.
func crashes(t *testing.T, s *script, seed uint64, every int, options ...tamsim.Option) iter.Seq[image] {
	return func(yield func(image) bool) {
		mem, rng, images := vfs.NewMem(), rand.New(rand.NewPCG(seed, 1)), make(chan image)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		p := &player{script: s, options: options}
		p.fs = watch(mem, func(op vfs.Op) error {
			if ctx.Err() == nil && writes(op) && rng.IntN(every) == 0 {
				done := p.done.Load()
				disk := crash(mem, rng)
				images <- image{disk, p.possible(done), fmt.Sprintf("seed %d, %s, %s on %s", seed, p.position(), op.Kind, op.Path)}
			}
			return nil
		})
		go func() {
			defer close(images)
			defer p.stop()
			if err := p.play(ctx); err != nil && ctx.Err() == nil {
				t.Errorf("seed %d, %s: %v", seed, p.position(), err)
			}
		}()
		for im := range images {
			if ctx.Err() == nil && !yield(im) {
				cancel()
			}
		}
	}
}

// survive verifies each image, and returns their number.
func survive(t *testing.T, images iter.Seq[image]) (count int) {
	rng := rand.New(rand.NewPCG(0, 2))
	for im := range images {
		if err := im.verify(rng, max(rng.IntN(5)-2, 0)); err != nil {
			t.Errorf("crash at %s: %v\nThe directory is saved in %s", im.where, err, im.save())
			break
		}
		count++
	}
	return count
}

func TestTourDoesWhatItSays(t *testing.T) {
	s := rehearsedTour()
	for i, code := range s.codes {
		if (code != "") != (s.steps[i].input != "" && code == "22P02") {
			t.Errorf("%v: SQLSTATE %s", s.steps[i], code)
		}
	}
	last := s.states[len(s.states)-1]
	for table, rows := range map[string]int{"plain": 205, "summary": 205, "keyed": 9, "copied": 15, "scratch": 105, "serial": 35} {
		if last[table].Rows != rows || len(last) != 6 {
			t.Errorf("%s should have %d rows in %v", table, rows, last)
		}
	}
}

func TestCrash(t *testing.T) {
	points := 0
	for seed := range uint64(scale(1, 1, 2)) {
		points += survive(t, crashes(t, rehearsedTour(), seed, scale(60, 15, 1)))
	}
	for seed := range uint64(scale(0, 1, 4)) {
		points += survive(t, crashes(t, rehearse(ramble(seed, scale(0, 25, 60))), seed, 60))
	}
	t.Logf("%d crash points", points)
	if want := scale(3, 20, 1000); points < want {
		t.Errorf("only %d crash points, want %d", points, want)
	}
}

// A crash test that cannot fail proves nothing: without either of the log's
// two rules, some crash must do harm.
func TestCrashNeedsBothRules(t *testing.T) {
	a := newAuthor(0)
	steps := []step{create("t", "heap", false, false)}
	for range 4 {
		// The load pushes the half-filled page before it out of the pool.
		steps = append(steps, a.insert("t", 3, 32), checkpoint, a.insert("t", 200, 1024))
	}
	s := rehearse(steps)
	for name, sabotage := range map[string]tamsim.Option{
		"no full-page images": tamsim.WithSetting("full_page_writes", "off"),
		"no flush before a page is written": tamsim.WithAM("heap", func(env tam.Env) (tam.AM, error) {
			env.Pool.WAL = neverFlushed{env.WAL}
			return heap.Open(env)
		}),
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(20) {
				for im := range crashes(t, s, seed, 3, sabotage) {
					if err := im.verify(rand.New(rand.NewPCG(seed, 3)), 0); err != nil {
						t.Logf("crash at %s: %v", im.where, err)
						return
					}
				}
			}
			t.Error("every crash was survived")
		})
	}
	if scale(0, 0, 1) > 0 {
		survive(t, crashes(t, s, 0, 1)) // so the harm was the sabotage's
	}
}

func TestUnloggedTableIsEmptiedByACrashOnly(t *testing.T) {
	for _, am := range []string{"heap", "lsm"} {
		mem := vfs.NewMem()
		a := newAuthor(0)
		p := &player{fs: mem, script: rehearse([]step{
			create("t", am, true, true), a.copy("t", 10, 5000, ""), restart, a.insert("t", 1, 32), checkpoint,
		})}
		if err := p.play(t.Context()); err != nil {
			t.Fatal(err)
		}
		crashed := mem.Crash(0, nil)
		p.stop()
		for disk, want := range map[vfs.FS]int{mem: 11, crashed: 0} {
			db := must(open(disk))
			if got := must(observe(db))["t"].Rows; got != want || db.Close() != nil {
				t.Errorf("%s: %d rows, want %d", am, got, want)
			}
		}
	}
}

type neverFlushed struct{ tam.WAL }

func (neverFlushed) Flush(wal.LSN) error { return nil }
