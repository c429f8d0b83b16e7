package rig

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/sync/errgroup"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
	"github.com/tamsim/tamsim/slot"
)

// Work is what a contender does in each round.
type Work struct {
	Before   Script // outside the clock, in the first session
	Load     Script
	Sessions int // how many run Load at once; 0 means 1
	// Client, if set, is psql or pgbench with its arguments. It does the load,
	// in Load's place, through the engine's socket.
	Client []string
	Output string // the file that Load writes, if it is a COPY TO
	Format string // in which the rows of the tables that a round creates are digested; "" is text
}

// Runner returns a contender that does work under the given settings.
func (e *Engine) Runner(name string, assignments []settings.Assignment, work Work) trial.Runner {
	r := &round{Engine: e, Work: work, assignments: assignments}
	return trial.Runner{Name: name, Before: r.before, Load: r.load, Rows: r.rows, After: r.after, Server: e.pid, Foreign: e.pid != 0}
}

// round is a contender's state from before a load until after it.
type round struct {
	*Engine
	Work
	assignments []settings.Assignment
	sessions    []*meter
}

func (r *round) before(ctx context.Context) error {
	r.sessions = nil
	for range max(1, r.Sessions) {
		s, err := r.connect(ctx)
		if err != nil {
			return err
		}
		r.sessions = append(r.sessions, &meter{Session: s})
		for _, a := range r.assignments {
			if err := s.Run(ctx, "SET "+sql.QuoteIdent(a.Name)+" = "+sql.QuoteLiteral(a.Value), discard); err != nil {
				return err
			}
		}
	}
	return r.Before.Then(SQL("CHECKPOINT"))(ctx, r.sessions[0], discard)
}

func (r *round) load(ctx context.Context) (cost trial.Cost, err error) {
	if r.Client != nil {
		return cost, r.runClient(ctx)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	for _, s := range r.sessions {
		s.cost = trial.Cost{} // that of the set-up
		group.Go(func() error { return r.Load(groupCtx, s, discard) })
	}
	if err := group.Wait(); err != nil {
		return cost, err
	}
	if slices.ContainsFunc(r.sessions, func(s *meter) bool { return s.Status() != tamsim.TxIdle }) {
		return cost, errors.New("the load ends inside a transaction: add COMMIT")
	}
	if r.Output == "" {
		err = r.sessions[0].Run(ctx, "CHECKPOINT", discard)
	}
	for _, s := range r.sessions {
		cost.Rows += s.cost.Rows
		cost.Inserted += s.cost.Inserted
		cost.Counters.Merge(&s.cost.Counters)
	}
	return cost, err
}

// runClient gives the client the contender's settings, and none of the user's.
func (r *round) runClient(ctx context.Context) error {
	options := "PGOPTIONS="
	for _, a := range r.assignments {
		options += " -c " + strings.NewReplacer(`\`, `\\`, " ", `\ `).Replace(a.Name+"="+a.Value)
	}
	cmd := exec.CommandContext(ctx, r.Client[0], r.Client[1:]...)
	cmd.Env = append(pgserver.Environ(r.socketDir), options)
	if _, err := run(ctx, cmd); err != nil {
		return err
	}
	return r.sessions[0].Run(ctx, "CHECKPOINT", discard)
}

// meter is a session that adds up what its statements cost.
type meter struct {
	Session
	cost      trial.Cost
	functions []object // those that it has created, which tamsim's catalog does not list
}

// Run drops the rows that a query returns, and does not count them as loaded.
func (m *meter) Run(ctx context.Context, text string, c tamsim.Client) error {
	isQuery := false
	c.Row = nil
	c.Columns = func([]slot.Column) error {
		isQuery = true
		return nil
	}
	c.Done = func(r tamsim.Result) error {
		m.cost.Counters.Merge(&r.Counters)
		switch tag := pgconn.NewCommandTag(r.Tag); {
		case tag.Insert():
			m.cost.Inserted += tag.RowsAffected()
			m.cost.Rows += tag.RowsAffected()
		case r.Tag == "CREATE FUNCTION":
			m.noteFunctions(text)
		case !isQuery:
			m.cost.Rows += tag.RowsAffected()
		}
		isQuery = false
		return nil
	}
	return m.Session.Run(ctx, text, c)
}

func (m *meter) noteFunctions(text string) {
	statements, _ := sql.Parse(text) // what only the server can parse is in its catalog
	for _, s := range statements {
		if f, ok := s.(*sql.CreateFunction); ok {
			m.functions = append(m.functions, object{kind: "FUNCTION", name: sql.QuoteIdent(f.Name.Text)})
		}
	}
}

func (r *round) rows(ctx context.Context) (trial.Digest, error) {
	if r.Output != "" {
		return trial.DigestOf(FromFile(r.Output))
	}
	return trial.DigestOf(func(w io.Writer) error {
		created, err := r.created(ctx)
		for _, t := range created {
			if t.hasRows && err == nil {
				err = r.admin.Run(ctx, "COPY (SELECT * FROM "+t.name+") TO STDOUT (FORMAT "+cmp.Or(r.Format, "text")+")", copyTo(w))
			}
		}
		return err
	})
}

func (r *round) after(ctx context.Context) error {
	var functions []object
	for _, s := range r.sessions {
		functions = append(functions, s.functions...)
		s.Close()
	}
	if r.Output != "" {
		return os.Remove(r.Output)
	}
	if err := r.dropCreated(ctx, functions...); err != nil || r.tidy == nil {
		return err
	}
	return r.tidy(ctx)
}
