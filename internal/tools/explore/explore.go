// Package explore records the engine at work, and writes a page on which a
// reader steps through the recording, with two designs side by side.
//
// A trace says that a page changed. To learn what that means, one has to see
// which bytes did, and what the other design did instead.
//
//	events ──recorder──▶ moments ──align, fold──▶ frames ──drawer──▶ steps ──▶ page/*.js
//
// Each design runs on a database of its own, in memory. The recorder keeps the
// scene after each event. The two runs are then aligned by row, and repeats are
// folded. Scenes have their bytes cut into named fields, those within folds last.
//
// A live page carries this package and the engine as WebAssembly, and calls [Rerun].
//
// # Invariant
//
// Every byte on the page comes from the run, and every field is decoded here.
// The script only draws, and takes all text as text.
//
// PostgreSQL's counterparts are pageinspect and pg_walinspect.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

// Config is what all recordings share.
type Config struct {
	// Designs are the two to compare, each a design's name with any number of
	// +setting=value after it. If they are empty, each lesson has its own.
	Designs [2]string
	// Settings are for both designs, each as name=value.
	Settings []string
	// Options open each database. They come after the design's own name, and
	// before any setting.
	Options []tamsim.Option
	// Live adds a lesson in which the reader of a live page can write anything.
	Live bool
	// Errors gets the errors and notices of statements.
	Errors io.Writer
}

// A Script runs statements. It is called once for each design.
type Script func(context.Context, *psql.Shell) error

// plan is a lesson before it is recorded.
type plan struct {
	name, title               string
	question, opening, answer string
	aside                     string // why the answer may not fit the counts
	designs, about            [2]string
	settings                  []string // of both designs
	knobs                     []string // the settings that a live page offers to change
	views                     []view   // nil for all that have something to show
	gauges                    []gauge
	race                      bool // each design takes a step in every frame, whatever its row

	setup, script string // the second is recorded
	own           Script // in place of script
	crash         bool
	afterCrash    string
}

// Lessons records the built-in lessons.
func Lessons(ctx context.Context, cfg Config) (*Recording, error) {
	r := new(Recording)
	plans := lessons()
	if cfg.Live {
		plans = append(plans, yours())
	}
	for _, p := range plans {
		if err := r.record(ctx, cfg, p); err != nil {
			return nil, fmt.Errorf("lesson %s: %w", p.name, err)
		}
	}
	return r, nil
}

// Statements records the reader's own statements and, if asked, a crash after
// them. A statement that fails ends the script and is part of the recording,
// which then comes with [psql.ErrFailed].
func Statements(ctx context.Context, cfg Config, script Script, crash bool) (*Recording, error) {
	p := yours()
	p.own, p.crash = script, crash
	return p.recordAlone(ctx, cfg)
}

func (p plan) recordAlone(ctx context.Context, cfg Config) (*Recording, error) {
	r := new(Recording)
	err := r.record(ctx, cfg, p)
	if err != nil && !errors.Is(err, psql.ErrFailed) {
		return nil, err
	}
	return r, err
}

// Stopped says why the recording ends before its statements do, or is "".
func (r *Recording) Stopped() string { return r.Lessons[len(r.Lessons)-1].Stopped }

// record runs a plan under both designs, and adds its lesson.
func (r *Recording) record(ctx context.Context, cfg Config, p plan) (failed error) {
	if cfg.Designs[0] != "" && cfg.Designs != p.designs {
		p.aside = fmt.Sprintf("This answer is about “%s” and “%s”. The counts are those of the designs that you chose.", label(p.designs[0]), label(p.designs[1]))
		p.designs, p.about = cfg.Designs, [2]string{}
	}
	if p.aside != "" && p.name != yours().name {
		p.answer += "\n\n" + p.aside
	}
	p.settings = slices.Concat(cfg.Settings, p.settings)
	var recorders [2]*recorder
	var told string
	for side, design := range p.designs {
		rec, err := p.run(ctx, cfg, design)
		if err != nil && !errors.Is(err, psql.ErrFailed) {
			return err
		}
		if messages := rec.messages.String(); messages != told {
			fmt.Fprint(cfg.Errors, messages)
			told = messages
		}
		recorders[side], failed = rec, cmp.Or(failed, err)
	}

	script := transcribe(ctx, p.recorded())
	if p.own != nil {
		p.script = strings.TrimSpace(script.text.String())
	}
	l := &lesson{Name: p.name, Title: p.title, Question: p.question, Opening: p.opening, Answer: p.answer, Script: p.listing(), Settings: p.settings, Views: p.views}
	for _, g := range p.gauges {
		l.Counters = append(l.Counters, g.name)
	}
	var moments [2][]*moment
	for side, rec := range recorders {
		design := p.designs[side]
		l.Runs[side] = run{label(design), design, p.about[side], rec.knobs, rec.counts, rec.failure != nil, rec.outcome(script.statements)}
		moments[side] = p.shown(rec.moments)
	}
	if l.Views == nil {
		l.Views = viewsOf(slices.Concat(moments[:]...))
	}

	counted := "The counts are those of the whole run."
	for side, rec := range recorders {
		if rec.full() {
			l.Stopped = fmt.Sprintf("A recording holds at most %s of a design, or %d MB of its rows, pages and records.", plural(maxMoments, "step"), maxKeptBytes>>20)
			counted = l.countEqualWork(level([2][]*moment{recorders[0].moments, recorders[1].moments}))
			moments = cutAt(moments, side)
		}
	}
	if !r.drawFrames(l, moments) {
		l.Stopped = "The page may take at most 5 MB."
	}
	if l.Stopped != "" {
		l.Stopped += " What came after is not shown. " + counted
	}
	r.Lessons = append(r.Lessons, l)
	return failed
}

// countEqualWork takes the totals of a run that was stopped from the moments that
// [level] found, and says which those are.
func (l *lesson) countEqualWork(moments []*moment) string {
	l.Runs[0].Totals, l.Runs[1].Totals = nil, nil
	if moments == nil {
		return "The designs were never at the same row with none waiting, so there are no counts to compare."
	}
	l.Runs[0].Totals, l.Runs[1].Totals = moments[0].counts, moments[1].counts
	where := fmt.Sprint("statement ", moments[0].statement+1)
	if moments[0].kind != statementEnds {
		where = fmt.Sprintf("row %s of %s", commas(moments[0].row), where)
	}
	return fmt.Sprintf("The counts are those after %s, the last point at which both designs had stored the same rows.", where)
}

// shown leaves out the moments that are about a view which the lesson lacks.
// A record that is left out becomes part of the change that it describes.
func (p *plan) shown(moments []*moment) (kept []*moment) {
	for i, m := range moments {
		if p.race {
			m.row = 0
		}
		switch {
		case p.views == nil || m.View == "" || slices.Contains(p.views, m.View):
			kept = append(kept, m)
		case m.kind == recordIsLogged && i > 0 && moments[i-1].page != nil:
			change, stamped := moments[i-1], *m.page
			stamped.before = change.page.before
			change.counts, change.log, change.current, change.page = m.counts, m.log, m.current, &stamped
		}
	}
	return kept
}

// label is a design as the reader sees it: pg18+tamsim.simd=off is "pg18, simd = off".
func label(design string) string {
	return strings.NewReplacer("+tamsim.", ", ", "+", ", ", "=", " = ").Replace(design)
}

// These comments divide a listing.
const (
	startMark = "-- The recording starts here."
	crashMark = "-- The power fails, and the database starts again."
)

// listing returns a lesson's SQL, as its opening shows it.
func (p *plan) listing() string {
	text := p.script
	if p.setup != "" {
		text = fmt.Sprintf("%s\n\n%s\n%s", p.setup, startMark, text)
	}
	if p.crash {
		text += fmt.Sprintf("\n\n%s\n%s", crashMark, p.afterCrash)
	}
	return text
}

// viewsOf returns the views that some moment is about.
func viewsOf(moments []*moment) []view {
	return slices.DeleteFunc([]view{inputView, slotView, bytesView, logView, indexView, crashView}, func(v view) bool {
		return !slices.ContainsFunc(moments, func(m *moment) bool { return m.View == v })
	})
}

// cutAt ends both runs at the row where one was stopped.
func cutAt(moments [2][]*moment, stopped int) [2][]*moment {
	if len(moments[stopped]) == 0 {
		return moments
	}
	last := moments[stopped][len(moments[stopped])-1].place
	other := &moments[1-stopped]
	*other = slices.DeleteFunc(*other, func(m *moment) bool { return m.compare(last) > 0 })
	return moments
}
