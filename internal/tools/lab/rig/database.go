package rig

import (
	"context"
	"errors"
	"os"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/wire"
)

// Open makes a database in dir, in this process, with a fixture.
func Open(ctx context.Context, dir string, fixture Script, options ...tamsim.Option) (*Engine, error) {
	db, err := tamsim.Open(dir, options...)
	if err != nil {
		return nil, err
	}
	return inProcess(db).with(ctx, fixture)
}

func inProcess(db *tamsim.DB) *Engine {
	connect := func(context.Context) (Session, error) { return db.Session(), nil }
	return &Engine{admin: db.Session(), connect: connect, catalog: ourCatalog, close: db.Close}
}

// OpenListening is [Open] with a socket, as `tamsim serve` has, for a [Work]'s Client.
func OpenListening(ctx context.Context, dir string, fixture Script, options ...tamsim.Option) (*Engine, error) {
	db, err := tamsim.Open(dir, options...)
	if err != nil {
		return nil, err
	}
	e := inProcess(db)
	// A socket's path may have only about 100 bytes, which dir can exceed.
	e.socketDir, err = os.MkdirTemp("", "tamsim")
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	listener, err := wire.Listen(e.socketDir, 5432)
	if err != nil {
		return nil, errors.Join(err, db.Close(), os.Remove(e.socketDir))
	}
	serving, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- wire.Serve(serving, listener, db) }()
	e.close = func() error {
		stop()
		return errors.Join(<-stopped, db.Close(), os.RemoveAll(e.socketDir))
	}
	return e.with(ctx, fixture)
}
