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
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/rmgr"
	"github.com/tamsim/tamsim/internal/tools/psql"
	"github.com/tamsim/tamsim/tam/vfs"
)

// dataDir is where a database lies in its file system.
const dataDir = "db"

// run runs a lesson under one design.
func (l *lesson) run(ctx context.Context, a acts, design string, extensions []tamsim.Option) (*recorder, error) {
	name, _, _ := strings.Cut(design, "+")
	options := append([]tamsim.Option{
		tamsim.WithSetting("wal_segment_size", "1MB"), tamsim.WithSetting("tamsim.design", name),
	}, extensions...)
	for _, setting := range slices.Concat(l.Settings, strings.Split(design, "+")[1:]) {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("%q needs name=value, as any setting does", setting)
		}
		options = append(options, tamsim.WithSetting(strings.TrimSpace(name), strings.TrimSpace(value)))
	}

	limited, stop := context.WithCancel(ctx)
	defer stop()
	rec := &recorder{
		lesson: l, stop: stop, describer: rmgr.Table{},
		relations: map[uint32]*relation{}, tables: map[string]event.InsertBegan{},
		pages: map[pageID]*version{}, lastBlock: map[uint32]uint32{},
	}
	var survivor vfs.FS
	var before map[string][]string
	disk := vfs.NewMem()
	err := withSession(disk, options, rec, func(s session) error {
		rec.knobs = s.lookUp(limited, l.knobs)
		if err := s.play(limited, a.setup); err != nil {
			return fmt.Errorf("a statement fails before the recording starts:\n%s", &rec.messages)
		}
		rec.locked(rec.start)
		err := s.play(limited, a.recorded)
		rec.locked(func() { rec.deaf, rec.uncommitted = true, s.Status() == tamsim.TxOpen })
		if a.recovered == nil || rec.full() {
			return err
		}
		survivor = disk.Crash(0, nil)
		rec.locked(func() { rec.crash(disk, survivor) })
		var readErr error
		before, readErr = s.readTables(ctx) // this database runs on, and still has what was lost
		return cmp.Or(readErr, err)
	})
	if survivor != nil && limited.Err() == nil {
		err = cmp.Or(withSession(survivor, options, rec, func(s session) error {
			rec.locked(func() { rec.deaf = true })
			after, err := s.readTables(ctx)
			rec.locked(func() { rec.recovered(survivors(before, after)) })
			return cmp.Or(err, s.play(limited, a.recovered))
		}), err)
	}
	if rec.full() && rec.failures == nil {
		err = nil // it was stopped on purpose
		rec.messages.Reset()
	}
	return rec, cmp.Or(ctx.Err(), err)
}

// session tells the recorder of the text and the outcome of each statement.
type session struct {
	*tamsim.Session
	rec *recorder
}

// withSession opens the database on a disk, and lets the recorder watch it until
// use returns.
func withSession(disk vfs.FS, options []tamsim.Option, rec *recorder, use func(session) error) error {
	rec.locked(func() { rec.deaf = false })
	db, err := tamsim.Open(dataDir, append(slices.Clip(options), tamsim.WithFS(disk), tamsim.WithObserver(rec.observe))...)
	if err != nil {
		return err
	}
	rec.locked(func() { rec.describer = db.Records() })
	err = use(session{db.Session(), rec})
	rec.locked(func() { rec.deaf = true })
	return cmp.Or(err, db.Close())
}

// play runs a script. One that fails outside any statement, as a wrong
// meta-command does, has only the shell's message to show for it.
func (s session) play(ctx context.Context, script Script) error {
	r := s.rec
	earlier, first := len(r.failures), len(r.statements)
	err := script(ctx, psql.New(s, psql.Options{Quiet: true}, io.Discard, &r.messages))
	if errors.Is(err, psql.ErrFailed) && len(r.failures) == earlier && ctx.Err() == nil {
		told := r.messages.String()
		r.locked(func() {
			r.place, r.text = place{statement: len(r.statements)}, ""
			r.statementFailed(told[max(strings.LastIndex(told, "ERROR:"), 0):], "statement fails: between")
		})
	}
	if len(r.failures) > earlier {
		if all, ran := transcribe(ctx, script).statements, len(r.statements)-first; ran < len(all) {
			r.failures = append(r.failures, finding{"What came after it never ran.", some(all[ran:], "\n"), true})
		}
	}
	return err
}

// Run tells of each statement in the text by itself.
func (s session) Run(ctx context.Context, text string, c tamsim.Client) error {
	r := s.rec
	waiting, _ := split(text)
	var firstRow, notices string
	next := func() {
		if len(waiting) > 0 {
			r.statementBegins(waiting[0])
			waiting, firstRow, notices = waiting[1:], "", ""
		}
	}
	r.locked(next)
	tell := c.Notice
	c.Notice = func(e *tamsim.Error) {
		notices = clip(notices + e.Verbose())
		tell(e)
	}
	c.Columns = nil
	c.Row = func(fields [][]byte) error {
		if firstRow == "" {
			firstRow = ", and its first row is " + rowText(fields)
		}
		return nil
	}
	c.Done = func(result tamsim.Result) error {
		r.locked(func() {
			m := r.endStatement(notices, "statement ends: done", result.Tag, firstRow)
			m.variant = strings.TrimRight(result.Tag, " 0123456789") + notices // it repeats only the same command and notices
			next()
		})
		return nil
	}
	err := s.Session.Run(ctx, text, c)
	if err != nil {
		e := pgerr.From(err)
		r.locked(func() { r.statementFailed(notices+e.Verbose(), "statement fails: error", e.Message) })
	}
	return err
}

// lookUp returns some settings as they stand. The hint with which the engine
// refuses a value lists those that it would take, a program's own among them.
func (s session) lookUp(ctx context.Context, names []string) (knobs []knob) {
	for _, name := range slices.Concat([]string{"tamsim.design"}, names) {
		shown, err := s.Exec(ctx, "SHOW "+name)
		if err != nil {
			continue
		}
		k := knob{Name: name, Value: shown.Rows[0][0]}
		if _, err := s.Exec(ctx, "SET "+name+" = '?'"); err != nil {
			k.Hint = pgerr.From(err).Hint
		}
		knobs = append(knobs, k)
	}
	return knobs
}
