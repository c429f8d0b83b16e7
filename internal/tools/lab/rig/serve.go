package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
)

// Serve is [Open] for any build of tamsim: it starts `executable serve` on dir,
// with the settings that are fixed at start.
func Serve(ctx context.Context, executable, dir string, fixture Script, fixed []settings.Assignment) (*Engine, error) {
	// A socket's path may have only about 100 bytes, which dir can exceed.
	sockets, err := os.MkdirTemp("", "tamsim")
	if err != nil {
		return nil, err
	}
	s := &server{sockets: sockets, exited: make(chan struct{})}
	s.cmd = exec.Command(executable, append([]string{"serve", "-D", dir, "--socket-dir", sockets}, setFlags(fixed)...)...)
	s.cmd.Stderr = &s.log
	if err := s.cmd.Start(); err != nil {
		return nil, errors.Join(err, os.Remove(sockets))
	}
	go func() {
		_ = s.cmd.Wait() // it is killed in the end, and an early exit shows in its log
		close(s.exited)
	}()

	e := &Engine{connect: s.session, close: s.stop, socketDir: sockets, catalog: ourCatalog, pid: s.cmd.Process.Pid}
	e.admin, err = s.firstSession(ctx)
	if err != nil {
		return nil, errors.Join(err, e.Close())
	}
	return e.with(ctx, fixture)
}

// server is a running `tamsim serve`.
type server struct {
	cmd     *exec.Cmd
	sockets string
	log     bytes.Buffer // may be read once the process has exited
	exited  chan struct{}
}

func (s *server) session(ctx context.Context) (Session, error) {
	conn, err := pgserver.Dial(ctx, s.sockets, nil)
	return remote{conn, hangUp}, err
}

// firstSession waits until the server listens.
func (s *server) firstSession(ctx context.Context) (Session, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		if session, err := s.session(ctx); err == nil {
			return session, nil
		}
		select {
		case <-s.exited:
			return nil, fmt.Errorf("%s serve did not start: %s\n%s", s.cmd.Path, s.cmd.ProcessState, bytes.TrimSpace(s.log.Bytes()))
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %s serve: %w", s.cmd.Path, ctx.Err())
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// stop kills the server, whose data is of no further use.
func (s *server) stop() error {
	if err := s.cmd.Process.Kill(); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	<-s.exited
	return os.RemoveAll(s.sockets)
}
