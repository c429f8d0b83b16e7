// Package pgserver runs a scratch PostgreSQL server, the judge that tamsim is
// compared with.
//
// The server lives in a private temporary directory, listens on a Unix socket
// in it and nowhere else, and is deleted by [Server.Close]. PostgreSQL refuses
// to run as root, so root runs it as the user nobody.
package pgserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// Server is one cluster. Its superuser and its database are both "postgres".
type Server struct {
	bin      string
	dir      string
	settings []string
	owner
	daemon *Daemon // nil while stopped
}

// Start creates a cluster with the programs in bin, and starts it. The cluster is
// under parent, which the server's user must be able to reach, or if that is "", under
// the temporary directory. Each setting has the form "name=value".
func Start(ctx context.Context, parent, bin string, settings ...string) (*Server, error) {
	bin, binErr := checkBin(bin)
	parent, pathErr := filepath.Abs(cmp.Or(parent, os.TempDir()))
	owner, ownerErr := findOwner()
	if err := cmp.Or(binErr, pathErr, ownerErr); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "tamsim-pg")
	if err != nil {
		return nil, err
	}
	// Runs are repeatable if nothing but the statement under study touches a table.
	s := &Server{bin: bin, dir: dir, owner: owner, settings: append([]string{"timezone=UTC", "autovacuum=off"}, settings...)}
	if err := s.create(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func checkBin(bin string) (absolute string, err error) {
	bin, err = filepath.Abs(bin)
	if _, lookErr := exec.LookPath(filepath.Join(bin, "initdb")); lookErr != nil {
		err = fmt.Errorf("%s is not PostgreSQL's bin directory: %w", bin, lookErr)
	}
	return bin, err
}

// Version returns the version of the server in bin, such as "18.1" or "19devel".
func Version(ctx context.Context, bin string) (string, error) {
	bin, err := checkBin(bin)
	if err != nil {
		return "", err
	}
	out, err := exec.CommandContext(ctx, filepath.Join(bin, "postgres"), "--version").Output()
	if err != nil {
		return "", fmt.Errorf("postgres --version in %s: %w", bin, err)
	}
	return strings.TrimSpace(strings.TrimPrefix(string(out), "postgres (PostgreSQL)")), nil
}

// take removes a setting that only the making of a cluster can choose, and returns its value.
func (s *Server) take(name, otherwise string) string {
	s.settings = slices.DeleteFunc(s.settings, func(setting string) bool {
		value, found := strings.CutPrefix(setting, name+"=")
		if found {
			otherwise = value
		}
		return found
	})
	return otherwise
}

func (s *Server) create(ctx context.Context) error {
	if err := s.Own(s.dir); err != nil {
		return err
	}
	err := s.run(ctx, "initdb", "-D", s.DataDir(), "-U", "postgres", "-A", "trust",
		"-E", "UTF8", "--locale=C", "--no-sync", "--no-instructions", "--data-checksums",
		"--wal-segsize", strings.TrimSuffix(s.take("wal_segment_size", "16MB"), "MB"))
	// The versions' initdb have no option in common that leaves checksums out.
	if err == nil && s.take("data_checksums", "on") == "off" {
		err = s.run(ctx, "pg_checksums", "--disable", "--no-sync", "-D", s.DataDir())
	}
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("the server's user must be able to reach %s and %s (see TMPDIR): %w", s.bin, s.dir, err)
	} else if err != nil {
		return err
	}
	return s.Restart(ctx)
}

func (s *Server) run(ctx context.Context, program string, args ...string) error {
	if out, err := s.Command(ctx, program, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, out)
	}
	return nil
}

// Dir returns the scratch directory. It holds the socket, and is the place for
// files that the server must read or write.
func (s *Server) Dir() string { return s.dir }

// DataDir returns the cluster's data directory.
func (s *Server) DataDir() string { return filepath.Join(s.dir, "data") }

// Pid returns the number of the running server's first process.
func (s *Server) Pid() int { return s.daemon.Pid }

// Command prepares one of PostgreSQL's programs, to run as the server's user.
// Clients such as psql find this server without options.
func (s *Server) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	cmd.Env = append(Environ(s.dir), "HOME="+s.dir)
	cmd.SysProcAttr = s.attributes()
	return cmd
}

// Environ returns the environment in which a client finds the socket in dir.
func Environ(dir string) []string {
	// The caller's PGDATA, PGHOST and the like are meant for another server.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	return append(env, "PGHOST="+dir, "PGPORT=5432", "PGUSER=postgres", "PGDATABASE=postgres")
}

// Connect opens a session.
func (s *Server) Connect(ctx context.Context) (*pgconn.PgConn, error) { return Dial(ctx, s.dir, nil) }

// Dial opens a session with the server whose socket is in dir. onNotice may be nil.
func Dial(ctx context.Context, dir string, onNotice pgconn.NoticeHandler) (*pgconn.PgConn, error) {
	config, err := pgconn.ParseConfig("user=postgres dbname=postgres port=5432 sslmode=disable")
	if err != nil {
		return nil, err
	}
	config.Host, config.Fallbacks, config.OnNotice = dir, nil, onNotice
	clear(config.RuntimeParams) // from PGOPTIONS, PGTZ and the like
	return pgconn.ConnectConfig(ctx, config)
}

// Restart starts the server, after stopping it if it runs.
func (s *Server) Restart(ctx context.Context) (err error) {
	if err := s.Stop(); err != nil {
		return err
	}
	args := []string{"-D", s.DataDir()}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	args = append(args, "-k", s.dir, "-p", "5432", "-c", "listen_addresses=")
	// Stop ends the server in good order; a cancelled context would kill it.
	s.daemon, err = Launch(ctx, s.Command(context.WithoutCancel(ctx), "postgres", args...), s.dir)
	return err
}

// Stop shuts the server down cleanly, so that its files are complete.
func (s *Server) Stop() error { return s.signal("INT") }

// Close stops the server at once and deletes the cluster.
func (s *Server) Close() error { return errors.Join(s.signal("QUIT"), os.RemoveAll(s.dir)) }

// signal stops the server. Windows has no signals, but pg_ctl knows how the server imitates them.
func (s *Server) signal(name string) error {
	daemon := s.daemon
	s.daemon = nil
	return daemon.Stop(func(p *os.Process) error {
		return s.run(context.Background(), "pg_ctl", "kill", name, strconv.Itoa(p.Pid))
	})
}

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
