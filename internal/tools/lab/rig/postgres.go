package rig

import (
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
)

// MaxSessions is the most sessions that a load may have.
const MaxSessions = 200

// PostgresSettings let the server do its best. Its tables fit in its buffers,
// no checkpoint starts in mid-load, and its WAL segments are recycled.
var PostgresSettings = []string{"shared_buffers=1GB", "max_wal_size=16GB", "min_wal_size=1GB", "checkpoint_timeout=1d"}

// Postgres is a scratch PostgreSQL server. It serves one [Engine] after another.
type Postgres struct {
	*pgserver.Server
	admin        Session
	extensionDir string
	// A new backend must fault in every page of the pool that it touches, so
	// a round's sessions are reset and kept for the next.
	sessions, idle []*pgconn.PgConn
}

// StartPostgres makes a cluster under dir with the programs in bin. The given
// settings override [PostgresSettings].
func StartPostgres(ctx context.Context, dir, bin string, own []settings.Assignment) (*Postgres, error) {
	// The server may run as another user, who has to pass through.
	if err := os.Chmod(dir, 0o711); err != nil {
		return nil, err
	}
	// Without senders, wal_level may be minimal.
	all := append(slices.Clone(PostgresSettings), "max_connections="+strconv.Itoa(MaxSessions+2), "max_wal_senders=0")
	if runtime.GOOS == "darwin" {
		// Go's fsync flushes the drive's cache there, and only thus does the server's.
		all = append(all, "wal_sync_method=fsync_writethrough")
	}
	for _, a := range own {
		all = append(all, a.Name+"="+a.Value)
	}
	server, err := pgserver.Start(ctx, dir, bin, all...)
	if err != nil {
		return nil, err
	}
	conn, err := server.Connect(ctx)
	if err != nil {
		return nil, errors.Join(err, server.Close())
	}
	return &Postgres{Server: server, admin: remote{conn, hangUp}}, nil
}

// Close stops the server and deletes the cluster.
func (p *Postgres) Close() error {
	p.admin.Close()
	// A server that is not stopped cleanly can leave shared memory behind.
	return errors.Join(p.Stop(), p.Server.Close(), os.RemoveAll(p.extensionDir))
}

// Open gives the server a fixture. Closing the engine empties the server again.
func (p *Postgres) Open(ctx context.Context, fixture Script) (*Engine, error) {
	e := &Engine{connect: p.session, socketDir: p.Dir(), catalog: serversCatalog, pid: p.Pid()}
	e.close = func() error {
		// After a failure, a session may still hold locks. Nor may what the fixture has set reach the next.
		for _, conn := range p.sessions {
			hangUp(conn)
		}
		p.sessions, p.idle, e.admin, e.fixture = nil, nil, p.admin, nil
		return e.dropCreated(ctx)
	}
	// Frozen, the fixture's rows need no hint bits set by a timed scan.
	return e.with(ctx, fixture.Then(SQL("VACUUM FREEZE")), nil)
}

func (p *Postgres) session(ctx context.Context) (Session, error) {
	if len(p.idle) == 0 {
		conn, err := p.Connect(ctx)
		if err != nil {
			return nil, err
		}
		p.sessions, p.idle = append(p.sessions, conn), append(p.idle, conn)
	}
	conn := p.idle[0]
	p.idle = p.idle[1:]
	return remote{conn, p.keep}, nil
}

func (p *Postgres) keep(conn *pgconn.PgConn) {
	if err := conn.Exec(context.Background(), "DISCARD ALL").Close(); err != nil {
		hangUp(conn)
		return
	}
	p.idle = append(p.idle, conn)
}
