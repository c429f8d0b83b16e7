package rig

import (
	"cmp"
	"context"
	_ "embed" // for the extension's source
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/sql"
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
	e.Close = func() error {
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

//go:embed extension/buffers.c
var buffersSource string

// ErrNoExtension says that this machine lacks what it takes to build the buffers.
var ErrNoExtension = errors.New("the server's buffers cannot be built")

// AddBuffers compiles the extension, with $CC or cc, for all later sessions.
func (p *Postgres) AddBuffers(ctx context.Context) error {
	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	if _, err := exec.LookPath(compiler[0]); err != nil {
		return fmt.Errorf("%w: there is no C compiler %q", ErrNoExtension, compiler[0])
	}
	flags, err := p.compilerFlags(ctx)
	if err != nil {
		return err
	}
	// A RAM disk often forbids programs, and the server's user may not reach TMPDIR.
	if err := p.addBuffersIn(ctx, p.Dir(), append(compiler, flags...)); !errors.Is(err, errNotLoaded) {
		return err
	}
	return p.addBuffersIn(ctx, os.TempDir(), append(compiler, flags...))
}

var errNotLoaded = fmt.Errorf("%w where the server may run them, in --dir or TMPDIR", ErrNoExtension)

func (p *Postgres) addBuffersIn(ctx context.Context, parent string, compiler []string) (err error) {
	p.extensionDir, err = os.MkdirTemp(parent, "tamsim-buffers")
	if err != nil {
		return err
	}
	// A server built against a glibc before 2.26 asks for a header that is gone since.
	if err := os.WriteFile(filepath.Join(p.extensionDir, "xlocale.h"), []byte("#include <locale.h>\n"), 0o600); err != nil {
		return err
	}
	library := filepath.Join(p.extensionDir, "buffers.so")
	cmd := exec.CommandContext(ctx, compiler[0], slices.Concat(compiler[1:], []string{"-idirafter", p.extensionDir, "-o", library, "-x", "c", "-"})...)
	cmd.Stdin = strings.NewReader(buffersSource)
	if out, err := cmd.CombinedOutput(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w: %s: %w: %.300s", ErrNoExtension, compiler[0], err, out))
	}
	if err := errors.Join(p.Own(p.extensionDir), p.Own(library)); err != nil {
		return err
	}
	if err := p.admin.Run(ctx, "LOAD "+sql.QuoteLiteral(library), discard); err != nil {
		return cmp.Or(ctx.Err(), errNotLoaded)
	}
	return p.admin.Run(ctx, "ALTER ROLE postgres SET session_preload_libraries = "+sql.QuoteLiteral(library), discard)
}

// compilerFlags says how to build a library for the server, and where its headers
// are. Those include other packages' headers, which the server's cppflags find.
func (p *Postgres) compilerFlags(ctx context.Context) ([]string, error) {
	out, err := p.Command(ctx, "pg_config", "--includedir-server", "--includedir", "--cppflags").Output()
	answers := strings.Split(strings.ReplaceAll(string(out), "\r", ""), "\n")
	if err != nil || len(answers) < 3 {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: pg_config does not tell where the server's headers are", ErrNoExtension))
	}
	if _, err := os.Stat(filepath.Join(answers[0], "postgres.h")); err != nil {
		return nil, fmt.Errorf("%w: the server's headers are not in %s", ErrNoExtension, answers[0])
	}
	flags := []string{"-O2", "-fPIC", "-shared", "-fno-strict-aliasing", "-fwrapv", "-I", answers[0], "-I", answers[1]}
	if runtime.GOOS == "darwin" {
		flags = append(flags, "-undefined", "dynamic_lookup") // the server supplies them
	}
	return append(flags, strings.Fields(answers[2])...), nil
}
