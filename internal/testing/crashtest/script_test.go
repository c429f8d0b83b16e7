package crashtest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/vfs"
)

const dataDir = "db"

// scale picks an amount of work: for -short, by default, or for TAMSIM_LONG.
func scale(short, usual, long int) int {
	switch {
	case testing.Short():
		return short
	case os.Getenv("TAMSIM_LONG") != "":
		return long
	}
	return usual
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// small makes everything happen early: evictions, spills, new segments,
// checkpoints and recycling.
var small = []string{"shared_buffers=128kB", "work_mem=64kB", "wal_segment_size=1MB", "max_wal_size=2MB", "wal_keep_size=0"}

func open(fsys vfs.FS, extra ...tamsim.Option) (*tamsim.DB, error) {
	options := []tamsim.Option{tamsim.WithFS(fsys)}
	for _, setting := range small {
		name, value, _ := strings.Cut(setting, "=")
		options = append(options, tamsim.WithSetting(name, value))
	}
	return tamsim.Open(dataDir, append(options, extra...)...)
}

// script is a workload with the outcomes of its undisturbed run.
type script struct {
	steps  []step
	codes  []pgerr.Code // of each step; "" for success
	states []state      // before each step, and after the last
	levels []string     // of the WAL, which the restarts take in turn; or none
}

func rehearse(steps []step, levels ...string) *script {
	s := &script{steps: slices.Concat([]step{restart}, steps), states: []state{{}}, levels: levels}
	p := &player{script: s, fs: vfs.NewMem()}
	defer p.stop()
	for _, step := range s.steps {
		s.codes = append(s.codes, codeOf(p.perform(context.Background(), step)))
		s.states = append(s.states, must(observe(p.db)))
	}
	return s
}

func codeOf(err error) pgerr.Code {
	if err == nil {
		return ""
	}
	return pgerr.From(err).Code
}

// player runs a script on a database.
type player struct {
	*script
	fs      vfs.FS
	options []tamsim.Option

	db       *tamsim.DB
	sessions map[bool]*tamsim.Session // by step.aside
	starts   int
	done     atomic.Int32 // steps acknowledged
}

// play runs the steps that are left, until one ends otherwise than rehearsed.
func (p *player) play(ctx context.Context) error {
	for i := int(p.done.Load()); i < len(p.steps); i++ {
		if err := p.perform(ctx, p.steps[i]); codeOf(err) != p.codes[i] {
			return cmp.Or(err, fmt.Errorf("step %d (%v) should have failed with %s", i, p.steps[i], p.codes[i]))
		}
		p.done.Add(1)
	}
	return nil
}

func (p *player) perform(ctx context.Context, s step) (err error) {
	if s == restart {
		return p.restart()
	}
	session := p.sessions[s.aside]
	err = session.Run(ctx, s.sql, tamsim.Client{CopyIn: func(tamsim.CopyInfo) (io.Reader, error) {
		return strings.NewReader(s.input), nil
	}})
	if session.Status() == 'E' {
		session.Close()
		p.sessions[s.aside] = p.db.Session()
	}
	return err
}

func (p *player) restart() (err error) {
	if p.db != nil {
		err, p.db = p.db.Close(), nil
	}
	if err != nil {
		return err
	}
	options := slices.Clip(p.options)
	if len(p.levels) > 0 {
		options = append(options, tamsim.WithSetting("wal_level", p.levels[p.starts%len(p.levels)]))
	}
	p.starts++
	if p.db, err = open(p.fs, options...); err != nil {
		return err
	}
	p.sessions = map[bool]*tamsim.Session{false: p.db.Session(), true: p.db.Session()}
	return nil
}

// stop releases the database. After a fault, that may well fail.
func (p *player) stop() {
	if p.db != nil {
		_ = p.db.Close()
		p.db = nil
	}
}

// possible returns the states that a crash may leave, if the given number of
// steps had been acknowledged before it began.
func (p *player) possible(done int32) []state {
	return p.states[done:min(int(p.done.Load())+2, len(p.states))]
}

func (p *player) position() string {
	i := min(int(p.done.Load()), len(p.steps)-1)
	return fmt.Sprintf("step %d (%v)", i, p.steps[i])
}
