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
// The lessons and all that is said of a step are in text files. A live page carries
// this package and the engine as WebAssembly, and calls [Rerun].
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
	"encoding/json"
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
	// Engine, if not nil, makes the page live, with a lesson for any SQL.
	Engine *Engine
	// Errors gets the errors and notices of statements.
	Errors io.Writer
}

// A Script runs statements. It is called once for each design.
type Script func(context.Context, *psql.Shell) error

func textScript(text string) Script {
	return func(ctx context.Context, shell *psql.Shell) error {
		return shell.Script(ctx, "", strings.NewReader(strings.Trim(text, "\n")))
	}
}

// Lessons records the built-in lessons.
func Lessons(ctx context.Context, cfg Config) (*Recording, error) {
	r := newRecording(cfg.Engine)
	for _, l := range lessons() {
		if l.Name == yours && cfg.Engine == nil {
			continue
		}
		if err := r.record(ctx, cfg, l, divide(l.Script)); err != nil {
			return nil, fmt.Errorf("lesson %s: %w", l.Name, err)
		}
	}
	return r, nil
}

// Statements records the reader's own statements and, if asked, a crash after
// them. A statement that fails ends the script and is part of the recording,
// which then comes with [psql.ErrFailed].
func Statements(ctx context.Context, cfg Config, script Script, crash bool) (*Recording, error) {
	all := lessons()
	l, a := all[len(all)-1], acts{setup: textScript(""), recorded: script}
	l.Script = strings.TrimSpace(transcribe(ctx, script).text.String())
	if crash {
		l.Script, a.recovered = l.Script+"\n\n"+crashMark, textScript("")
	}
	r := newRecording(cfg.Engine)
	err := r.record(ctx, cfg, l, a)
	if r.Lessons == nil {
		return nil, err
	}
	return r, err
}

// Rerun records a lesson as the reader of a live page has changed it. The change,
// which page/change.js declares too, and the recording are in JSON. A statement
// that fails is part of the recording, and no error.
func Rerun(ctx context.Context, options []tamsim.Option, request string) (recording string, err error) {
	var change struct {
		Lesson, Script string
		Designs        [2]string
		Settings       []string
	}
	if err := json.Unmarshal([]byte(request), &change); err != nil {
		return "", err
	}
	all := lessons()
	i := slices.IndexFunc(all, func(l *lesson) bool { return l.Name == change.Lesson })
	if i < 0 {
		return "", fmt.Errorf("there is no lesson %q", change.Lesson)
	}
	l, a := all[i], divide(change.Script)
	if l.Name != yours && (change.Script != l.Script || !slices.Equal(change.Settings, l.Settings)) {
		l.Opening = "You have changed this lesson. Step through it, and see what comes of that."
		l.Aside = "This answer is about the lesson as it was. The counts are those of your run."
	}
	if change.Script != l.Script && !l.race {
		l.Views = nil // its statements may do what the lesson's did not
	}
	l.Script, l.Settings = change.Script, nil
	cfg := Config{Designs: change.Designs, Settings: change.Settings, Options: options, Errors: io.Discard}
	if err := cfg.Check(a.recovered != nil); err != nil {
		return "", err
	}
	r := newRecording(cfg.Engine)
	if err := r.record(ctx, cfg, l, a); r.Lessons == nil {
		return "", err
	}
	return string(marshal(r)), nil
}

// Check refuses settings that would make a recording mislead.
func (cfg Config) Check(crash bool) error {
	given := strings.Join(slices.Concat(cfg.Settings, cfg.Designs[:]), "+")
	for setting := range strings.SplitSeq(given, "+") {
		name, _, _ := strings.Cut(setting, "=")
		switch name = strings.ToLower(strings.TrimSpace(name)); {
		case name == "tamsim.design":
			return errors.New("choose the designs with --designs")
		case name == "fsync" && crash:
			return errors.New("a crash needs fsync as it is: without it, nothing is known to be on disk")
		}
	}
	return nil
}

// Stopped says why the recording ends before its statements do, or is "".
func (r *Recording) Stopped() string { return r.Lessons[len(r.Lessons)-1].Stopped }

// record runs a lesson under both designs. It adds the lesson unless the error is
// another than that of a recorded statement.
func (r *Recording) record(ctx context.Context, cfg Config, l *lesson, a acts) (failed error) {
	if own := [2]string{l.Runs[0].Design, l.Runs[1].Design}; cfg.Designs[0] != "" && cfg.Designs != own {
		l.Runs = [2]run{{Design: cfg.Designs[0]}, {Design: cfg.Designs[1]}}
		if l.Name != yours {
			l.Aside = cmp.Or(l.Aside, fmt.Sprintf("This answer is about %s and %s. The counts are those of the designs that you chose.", own[0], own[1]))
		}
	}
	l.Settings = slices.Concat(cfg.Settings, l.Settings)
	var recorders [2]*recorder
	var moments [2][]*moment
	var told string
	for side := range l.Runs {
		run := &l.Runs[side]
		rec, err := l.run(ctx, a, run.Design, cfg.Options)
		if err != nil && !errors.Is(err, psql.ErrFailed) {
			return err
		}
		if messages := rec.messages.String(); messages != told {
			fmt.Fprint(cfg.Errors, messages)
			told = messages
		}
		run.Label, run.Knobs, run.Totals = label(run.Design), rec.knobs, rec.counts.of(l.Counters)
		run.Failed, run.Outcome = rec.failures != nil, rec.outcome()
		recorders[side], moments[side], failed = rec, l.shown(rec.moments), cmp.Or(failed, err)
	}
	if len(l.Views) == 0 {
		l.Views = viewsOf(slices.Concat(moments[:]...))
	}

	counted := "The counts are those of the whole run."
	for side, rec := range recorders {
		if rec.full() {
			l.Stopped = fmt.Sprintf("A recording holds at most %s of a design, or %d MB of its rows, pages and records.", plural(maxMoments, "step"), maxKeptBytes>>20)
			counted = l.countEqualWork(level(recorders[0].moments, recorders[1].moments))
			moments[1-side] = slices.DeleteFunc(moments[1-side], func(m *moment) bool { return m.compare(rec.place) > 0 })
		}
	}
	if !r.drawFrames(l, moments) {
		l.Stopped = "A recording may take at most 5 MB, and a live page 10 MB with its engine."
	}
	if l.Stopped != "" {
		l.Stopped += " What came after is not shown. " + counted
	}
	r.Lessons = append(r.Lessons, l)
	return failed
}

// countEqualWork takes the totals of a run that was stopped from the moments that
// [level] found, and says which those are.
func (l *lesson) countEqualWork(a, b *moment) string {
	if a == nil {
		l.Runs[0].Totals, l.Runs[1].Totals = nil, nil
		return "The designs were never at the same row with none waiting, so there are no counts to compare."
	}
	l.Runs[0].Totals, l.Runs[1].Totals = a.counts.of(l.Counters), b.counts.of(l.Counters)
	where := fmt.Sprint("statement ", a.statement+1)
	if a.kind != statementEnds {
		where = fmt.Sprintf("row %s of %s", commas(a.number), where)
	}
	return fmt.Sprintf("The counts are those after %s, the last point at which both designs had stored the same rows.", where)
}

// shown leaves out the moments that are about a view which the lesson lacks.
// A record that is left out becomes part of the change that it describes.
func (l *lesson) shown(moments []*moment) (kept []*moment) {
	for i, m := range moments {
		if l.race {
			m.row, m.number = 0, 0
		}
		switch {
		case len(l.Views) == 0 || m.View == "" || slices.Contains(l.Views, m.View):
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

// viewsOf returns the views that some moment is about.
func viewsOf(moments []*moment) []string {
	return slices.DeleteFunc([]string{"input", "slot", "page", "wal", "index", "crash"}, func(view string) bool {
		return !slices.ContainsFunc(moments, func(m *moment) bool { return m.View == view })
	})
}
