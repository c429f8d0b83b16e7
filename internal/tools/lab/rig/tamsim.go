package rig

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"golang.org/x/sync/errgroup"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
	"github.com/tamsim/tamsim/internal/tools/wire"
)

// Open makes a database in dir, in this process, with a fixture. Unless socketDir is
// "", it also listens there, as `tamsim serve` does, for a [Work]'s Client.
func Open(ctx context.Context, dir, socketDir string, fixture Script, options ...tamsim.Option) (*Engine, error) {
	db, err := tamsim.Open(dir, options...)
	if err != nil {
		return nil, err
	}
	var server errgroup.Group
	serving, stop := context.WithCancel(ctx)
	e := &Engine{socketDir: socketDir, catalog: ourCatalog}
	e.connect = func(context.Context) (Session, error) { return db.Session(), nil }
	e.close = func() error {
		stop()
		return errors.Join(server.Wait(), db.Close())
	}
	if socketDir == "" {
		return e.with(ctx, fixture, nil)
	}
	listener, err := wire.Listen(socketDir, 5432)
	if err == nil {
		server.Go(func() error { return wire.Serve(serving, listener, db) })
	}
	return e.with(ctx, fixture, err)
}

// Serve is [Open] for any build of tamsim: it starts `executable serve`, with the
// settings that are fixed at start.
func Serve(ctx context.Context, executable, dir, socketDir string, fixture Script, fixed []settings.Assignment) (*Engine, error) {
	cmd := exec.Command(executable, append([]string{"serve", "-D", dir, "--socket-dir", socketDir}, setFlags(fixed)...)...)
	daemon, err := pgserver.Launch(ctx, cmd, socketDir)
	if daemon == nil {
		return nil, err
	}
	e := &Engine{socketDir: socketDir, catalog: ourCatalog, pid: daemon.Pid}
	e.connect = func(ctx context.Context) (Session, error) {
		conn, err := pgserver.Dial(ctx, socketDir, nil)
		return remote{conn, hangUp}, err
	}
	e.close = func() error {
		_ = daemon.Stop((*os.Process).Kill) // which reports the kill; its data is of no further use
		return nil
	}
	return e.with(ctx, fixture, err)
}
