package pgserver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Daemon is a server's first process: PostgreSQL's, or that of `tamsim serve`.
type Daemon struct {
	*os.Process
	log    string
	exited chan struct{}
	status error // may be read once it has exited
}

// Launch starts a server whose socket is to be in dir, and waits until it takes
// a connection. If the wait fails, the caller must still stop the daemon.
func Launch(ctx context.Context, cmd *exec.Cmd, dir string) (*Daemon, error) {
	log, err := os.Create(filepath.Join(dir, "server.log"))
	if err != nil {
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return nil, err
	}
	d := &Daemon{Process: cmd.Process, log: log.Name(), exited: make(chan struct{})}
	go func() {
		d.status = cmd.Wait()
		close(d.exited)
	}()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		if conn, err := Dial(ctx, dir, nil); err == nil {
			return d, conn.Close(ctx)
		}
		if d.exitsWithin(20 * time.Millisecond) {
			return nil, d.explain(fmt.Errorf("%s did not start", cmd.Path))
		}
	}
	return d, d.explain(fmt.Errorf("waiting for %s: %w", cmd.Path, ctx.Err()))
}

func (d *Daemon) exitsWithin(wait time.Duration) bool {
	select {
	case <-d.exited:
		return true
	case <-time.After(wait):
		return false
	}
}

// Stop asks the server to exit, and returns how it did. It does nothing to a nil daemon.
func (d *Daemon) Stop(ask func(*os.Process) error) error {
	if d == nil {
		return nil
	}
	// Once it has exited, its number may be another process's.
	if !d.exitsWithin(time.Millisecond) {
		if err := ask(d.Process); err != nil && !d.exitsWithin(time.Second) { // of its own accord, as after Ctrl-C
			return err
		}
	}
	<-d.exited
	return d.explain(d.status)
}

// explain adds to an error what the server has printed.
func (d *Daemon) explain(err error) error {
	if err == nil {
		return nil
	}
	text, readErr := os.ReadFile(d.log)
	return errors.Join(fmt.Errorf("%w\n%s", err, text), readErr)
}
