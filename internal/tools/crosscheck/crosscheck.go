package crosscheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/internal/tools/inspect"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

// Masks tells what is left out of every comparison.
var Masks = []string{
	"each page's LSN and checksum; each tuple's xmin, cid and hint bits, and which transaction is its xmax",
	"a TOAST pointer's value id and relation; the free space map's next-slot pointers",
	"each record's LSN, transaction, CRC, file number and padding",
	"PostgreSQL's FPI_FOR_HINT records, and the images that they make needless; the init forks of unlogged relations",
	"under wal_level = minimal, the order of the relations whose pages a commit logs",
}

// Neither side may checkpoint unasked, or give up WAL before it is read.
var sharedSettings = []string{"fsync=off", "max_wal_size=512GB", "wal_keep_size=512GB"}

// With a small pool PostgreSQL extends a file by varying amounts; a parallel or
// synchronized scan gives rows in another order.
var serverSettings = []string{
	"shared_buffers=1GB", "checkpoint_timeout=1d", "wal_init_zero=off",
	"max_parallel_workers_per_gather=0", "synchronize_seqscans=off", "jit=off", "max_wal_senders=0",
}

// Judge is a scratch PostgreSQL server.
type Judge struct {
	*pgserver.Server
	Version string
	shared  []string // the settings of both sides
}

// ForBoth names the settings that a user may choose, and that both sides must share.
var ForBoth = []string{"wal_level", "wal_skip_threshold", "full_page_writes"}

// Start starts a judge with the programs in bin. Both sides get the settings,
// which are written name=value.
func Start(ctx context.Context, bin string, settings ...string) (*Judge, error) {
	version, err := pgserver.Version(ctx, bin)
	if err != nil {
		return nil, err
	}
	if !strings.HasPrefix(version, "18") {
		return nil, fmt.Errorf("%s holds PostgreSQL %s, and tamsim models 18", bin, version)
	}
	j := &Judge{Version: version, shared: slices.Concat(sharedSettings, settings)}
	j.Server, err = pgserver.Start(ctx, "", bin, slices.Concat(j.shared, serverSettings)...)
	return j, err
}

// Verdict is the outcome of one script.
type Verdict struct {
	Refused []string    // the errors of statements that failed alike on both
	Stopped *Difference // a statement that ended differently, and the script with it
	Tables  []Table
}

// Table is the outcome for one table.
type Table struct {
	Name                 string
	Rows, Pages, Records int // how many were found equal
	// Partitioned says that it has no pages, and that its records are its partitions'.
	Partitioned bool
	Parts       []Part
	Differences []Difference // the first in its rows, in each fork and part, and in its WAL
}

// Part is the outcome for one of a table's indexes or sequences. Its records are
// counted among the table's.
type Part struct {
	Name  string
	Pages int // how many were found equal
	// Skipped says why its pages and records were not compared, or is "".
	Skipped string
}

// Difference is one place where the two disagree.
type Difference struct {
	Where            string
	Tamsim, Postgres string
}

func (d Difference) String() string {
	return fmt.Sprintf("%s\n    tamsim:     %s\n    PostgreSQL: %s", d.Where, d.Tamsim, d.Postgres)
}

// Agrees reports whether no difference was found.
func (v Verdict) Agrees() bool {
	return v.Stopped == nil && !slices.ContainsFunc(v.Tables, func(t Table) bool { return len(t.Differences) > 0 })
}

// Run runs a psql script on an empty database on each side. Tamsim starts with
// the design pg18 and the given options.
func (j *Judge) Run(ctx context.Context, script io.Reader, options ...tamsim.Option) (v Verdict, err error) {
	t, err := j.openTwins(ctx, options)
	if err != nil {
		return v, err
	}
	defer func() { err = errors.Join(err, t.close()) }()
	if err := t.play(script); err != nil || t.Stopped != nil {
		return t.Verdict, err
	}
	if slices.ContainsFunc(t.db.Tables(), func(info tamsim.TableInfo) bool { return info.Unlogged }) {
		// Only a shutdown makes the server write its unlogged tables.
		if err := errors.Join(t.conn.Close(ctx), j.Restart(ctx)); err != nil {
			return v, err
		}
		if t.conn, err = j.Connect(ctx); err != nil {
			return v, err
		}
	}
	t.Tables, err = t.compareAll()
	if err == nil && len(t.Tables) == 0 {
		err = errors.New("the script left no table to compare")
	}
	return t.Verdict, err
}

// twins is a session on each side, for one script.
type twins struct {
	Verdict
	ctx     context.Context
	scratch string
	db      *tamsim.DB
	session *tamsim.Session
	conn    *pgconn.PgConn

	ours, theirs cluster
}

// err returns what went wrong that is neither side's verdict.
func (t *twins) err() error { return cmp.Or(t.ours.err, t.theirs.err) }

func (j *Judge) openTwins(ctx context.Context, options []tamsim.Option) (*twins, error) {
	scratch, err := os.MkdirTemp("", "tamsim-crosscheck")
	if err != nil {
		return nil, err
	}
	t := &twins{ctx: ctx, scratch: scratch}
	defaults := []tamsim.Option{tamsim.WithSetting("tamsim.design", "pg18")}
	for _, setting := range j.shared {
		name, value, _ := strings.Cut(setting, "=")
		defaults = append(defaults, tamsim.WithSetting(name, value))
	}
	t.db, err = tamsim.Open(filepath.Join(scratch, "data"), append(defaults, options...)...)
	if err == nil {
		t.session = t.db.Session()
		t.ours = ourCluster(ctx, t.db, t.session, filepath.Join(scratch, "data"))
		t.theirs.log.Records, err = decode.Records() // the options may have replaced the heap
	}
	if err == nil {
		t.conn, err = j.Connect(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, t.close())
	}
	t.theirs.log.Dir, t.theirs.log.Exact = j.DataDir(), true
	t.theirs.run = func(copyOut io.Writer, statement string) error {
		_, err := t.conn.CopyTo(ctx, copyOut, statement)
		return err
	}
	t.theirs.exec("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
	return t, nil
}

func ourCluster(ctx context.Context, db *tamsim.DB, session *tamsim.Session, dir string) cluster {
	return cluster{
		log: inspect.Log{Dir: dir, Exact: true, Records: db.Records()},
		run: func(copyOut io.Writer, statement string) error {
			return session.Run(ctx, statement, tamsim.Client{CopyOut: func(tamsim.CopyInfo) (io.Writer, error) { return copyOut, nil }})
		},
	}
}

func (t *twins) close() (err error) {
	if t.conn != nil {
		_ = t.conn.Close(t.ctx) // the server is scratch, and a cancelled context fails this
	}
	if t.db != nil {
		t.session.Close()
		err = t.db.Close()
	}
	return errors.Join(err, os.RemoveAll(t.scratch))
}

// play runs the script, and leaves both sides' files complete.
func (t *twins) play(script io.Reader) error {
	t.ours.log.Start, t.theirs.log.Start = t.ours.insertLSN(), t.theirs.insertLSN()
	var complaint strings.Builder
	err := psql.New(t, psql.Options{}, io.Discard, &complaint).Script(t.ctx, "", script)
	switch {
	case t.err() != nil || t.Stopped != nil:
		return t.err()
	case errors.Is(err, psql.ErrFailed):
		return errors.New(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "ERROR:")))
	case err != nil && !errors.Is(err, psql.ErrQuit):
		return err
	case t.Status() != tamsim.TxIdle:
		return errors.New("the script ends inside a transaction")
	}
	t.ours.finish()
	t.theirs.finish()
	return t.err()
}
