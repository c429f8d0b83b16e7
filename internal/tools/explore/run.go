package explore

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/tools/psql"
	"github.com/tamsim/tamsim/tam/vfs"
)

// dataDir is where a database lies in its file system.
const dataDir = "db"

// run runs the plan under one design.
func (p *plan) run(ctx context.Context, cfg Config, design string) (*recorder, error) {
	name, _, _ := strings.Cut(design, "+")
	options := append([]tamsim.Option{
		tamsim.WithSetting("wal_segment_size", "1MB"), tamsim.WithSetting("tamsim.design", name),
	}, cfg.Options...)
	for _, setting := range slices.Concat(p.settings, strings.Split(design, "+")[1:]) {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("design %q needs name=value after each +", design)
		}
		options = append(options, tamsim.WithSetting(name, value))
	}

	limited, stop := context.WithCancel(ctx)
	defer stop()
	rec := newRecorder(p.gauges, stop)
	var survivor vfs.FS
	disk := vfs.NewMem()
	err := withShell(disk, options, rec, func(shell *psql.Shell) error {
		if err := shell.Script(limited, "", strings.NewReader(p.setup)); err != nil {
			return err
		}
		rec.locked(rec.start)
		err := p.runScript(limited, shell)
		if p.crash {
			rec.locked(func() {
				survivor = disk.Crash(0, nil)
				rec.crash(survivor)
				rec.deaf = true
			})
		}
		return err
	})
	if survivor != nil && limited.Err() == nil {
		err = cmp.Or(withShell(survivor, options, rec, func(shell *psql.Shell) error {
			return shell.Script(limited, "", strings.NewReader(p.afterCrash))
		}), err)
	}
	if rec.full() {
		err = nil // it was stopped on purpose
		rec.messages.Reset()
	}
	return rec, cmp.Or(ctx.Err(), err)
}

func (p *plan) runScript(ctx context.Context, shell *psql.Shell) error {
	if p.own != nil {
		return p.own(ctx, shell)
	}
	return shell.Script(ctx, "", strings.NewReader(p.script))
}

// withShell opens the database on a disk, and lets the recorder watch it until
// use returns.
func withShell(disk vfs.FS, options []tamsim.Option, rec *recorder, use func(*psql.Shell) error) error {
	rec.locked(func() { rec.deaf = false })
	db, err := tamsim.Open(dataDir, append(slices.Clip(options), tamsim.WithFS(disk), tamsim.WithObserver(rec.observe))...)
	if err != nil {
		return err
	}
	rec.locked(func() { rec.describer = db.Records() })
	err = use(psql.New(session{db.Session(), rec}, psql.Options{Quiet: true}, io.Discard, &rec.messages))
	rec.locked(func() { rec.deaf = true })
	return cmp.Or(err, db.Close())
}

// session tells the recorder of the text and the outcome of each statement.
type session struct {
	*tamsim.Session
	rec *recorder
}

// longestSQL is how much of a statement is kept, in characters.
const longestSQL = 2000

func (s session) Run(ctx context.Context, sql string, c tamsim.Client) error {
	r := s.rec
	r.locked(func() {
		r.place = place{statement: len(r.statements)}
		r.statements = append(r.statements, fmt.Sprintf("%.*s", longestSQL, sql))
	})
	var tag, firstRow string
	c.Columns = nil
	c.Row = func(fields [][]byte) error {
		firstRow = cmp.Or(firstRow, fmt.Sprintf(", and its first row is %.80s", bytes.Join(fields, []byte(" | "))))
		return nil
	}
	c.Done = func(result tamsim.Result) error {
		tag = result.Tag
		return nil
	}
	err := s.Session.Run(ctx, sql, c)
	says := fmt.Sprintf("The statement is done, with the tag %s%s.", tag, firstRow)
	if err != nil {
		says = fmt.Sprintf("The statement fails: %.300s.", pgerr.From(err).Message)
	}
	r.locked(func() {
		r.count()
		r.endFlushes()
		r.total = nil
		r.add(statementEnds, "", caption{Says: says, Go: "tamsim.Session.Run", Postgres: "exec_simple_query"})
		r.held, r.buffers = nil, nil
	})
	return err
}
