package crosscheck

import (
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
	shared := slices.Concat(sharedSettings, settings)
	server, err := pgserver.Start(ctx, "", bin, slices.Concat(shared, serverSettings)...)
	if err != nil {
		return nil, err
	}
	j := &Judge{Server: server, shared: shared}
	conn, err := server.Connect(ctx)
	if err == nil {
		j.Version, err = conn.ParameterStatus("server_version"), conn.Close(ctx)
	}
	if err == nil && !strings.HasPrefix(j.Version, "18") {
		err = fmt.Errorf("%s holds PostgreSQL %s, and tamsim models 18", bin, j.Version)
	}
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return j, nil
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
	defer func() { err = errors.Join(err, t.close(ctx)) }()
	if err := t.play(ctx, script); err != nil || t.stopped != nil {
		return Verdict{Refused: t.refused, Stopped: t.stopped}, err
	}
	v.Refused = t.refused
	if slices.ContainsFunc(t.db.Tables(), func(info tamsim.TableInfo) bool { return info.Unlogged }) {
		if err := j.restart(ctx, t); err != nil {
			return v, err
		}
	}
	v.Tables, err = t.compareTables(ctx)
	if err != nil {
		return v, err
	}
	sequences, err := t.compareLooseSequences(ctx)
	if err != nil {
		return v, err
	}
	v.Tables = append(v.Tables, sequences...)
	if len(v.Tables) == 0 {
		return v, errors.New("the script left no table to compare")
	}
	return v, nil
}

// compareTables compares the tables that store rows, and then the partitioned ones.
func (t *twins) compareTables(ctx context.Context) (tables []Table, err error) {
	for _, partitioned := range []bool{false, true} {
		for _, info := range t.db.Tables() {
			var table Table
			switch {
			case info.Partitioned != partitioned:
				continue
			case partitioned:
				table, err = t.comparePartitioned(ctx, info, tables)
			default:
				table, err = t.compareTable(ctx, info)
			}
			if err != nil {
				return nil, fmt.Errorf("comparing table %q: %w", info.Name, err)
			}
			tables = append(tables, table)
		}
	}
	return tables, nil
}

// restart makes the server write its unlogged tables, which no checkpoint does.
func (j *Judge) restart(ctx context.Context, t *twins) (err error) {
	err = errors.Join(t.conn.Close(ctx), j.Restart(ctx))
	if err == nil {
		t.conn, err = j.Connect(ctx)
		t.theirs.session = connOf{t.conn}
	}
	return err
}

// twins is a session on each side.
type twins struct {
	scratch string
	db      *tamsim.DB
	session *tamsim.Session
	conn    *pgconn.PgConn

	ours, theirs cluster

	refused []string
	stopped *Difference
	failure error // that ended the script, and is neither side's verdict
}

func (j *Judge) openTwins(ctx context.Context, options []tamsim.Option) (*twins, error) {
	scratch, err := os.MkdirTemp("", "tamsim-crosscheck")
	if err != nil {
		return nil, err
	}
	t := &twins{scratch: scratch}
	t.ours.dir, t.theirs.dir = filepath.Join(scratch, "data"), j.DataDir()
	defaults := []tamsim.Option{tamsim.WithSetting("tamsim.design", "pg18")}
	for _, setting := range j.shared {
		name, value, _ := strings.Cut(setting, "=")
		defaults = append(defaults, tamsim.WithSetting(name, value))
	}
	t.db, err = tamsim.Open(t.ours.dir, append(defaults, options...)...)
	if err == nil {
		t.session, t.ours.describer = t.db.Session(), t.db.Records()
		t.theirs.describer, err = decode.Records() // the options may have replaced the heap
	}
	if err == nil {
		t.conn, err = j.Connect(ctx)
	}
	if err == nil {
		t.ours.session, t.theirs.session = sessionOf{t.session}, connOf{t.conn}
		err = t.conn.Exec(ctx, "DROP SCHEMA public CASCADE; CREATE SCHEMA public").Close()
	}
	if err != nil {
		return nil, errors.Join(err, t.close(ctx))
	}
	return t, nil
}

func (t *twins) close(ctx context.Context) (err error) {
	if t.conn != nil {
		_ = t.conn.Close(ctx) // the server is scratch, and a cancelled context fails this
	}
	if t.db != nil {
		t.session.Close()
		err = t.db.Close()
	}
	return errors.Join(err, os.RemoveAll(t.scratch))
}

// play runs the script, and leaves both sides' files complete.
func (t *twins) play(ctx context.Context, script io.Reader) (err error) {
	for _, c := range []*cluster{&t.ours, &t.theirs} {
		c.start, err = c.insertLSN(ctx)
		if err != nil {
			return err
		}
	}
	var complaint strings.Builder
	err = psql.New(t, psql.Options{}, io.Discard, &complaint).Script(ctx, "", script)
	switch {
	case t.failure != nil || t.stopped != nil:
		return t.failure
	case errors.Is(err, psql.ErrFailed):
		return errors.New(strings.TrimSpace(strings.TrimPrefix(complaint.String(), "ERROR:")))
	case err != nil && !errors.Is(err, psql.ErrQuit):
		return err
	case t.Status() != tamsim.TxIdle:
		return errors.New("the script ends inside a transaction")
	}
	// A dump empties search_path, which would hide its tables from us.
	if _, err := t.session.Exec(ctx, "RESET ALL"); err != nil {
		return err
	}
	if err := t.conn.Exec(ctx, "RESET ALL").Close(); err != nil {
		return err
	}
	return errors.Join(t.ours.finish(ctx), t.theirs.finish(ctx))
}
