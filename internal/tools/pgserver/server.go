// Package pgserver runs a scratch PostgreSQL server, the judge that tamsim is
// compared with.
//
// The server lives in a private temporary directory, listens on a Unix socket
// in it and nowhere else, and is deleted by [Server.Close]. PostgreSQL refuses
// to run as root, so root runs it as the user nobody.
package pgserver

import (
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

// defaults make runs repeatable: nothing but the statement under study
// touches a table.
var defaults = []string{"timezone=UTC", "autovacuum=off"}

const startTimeout = time.Minute

// Server is one cluster. Its superuser and its database are both "postgres".
type Server struct {
	bin      string
	dir      string
	settings []string
	owner    owner

	process *os.Process // nil while stopped
	exited  chan error
}

// Start creates a cluster with the programs in bin, and starts it. Each
// setting has the form "name=value".
func Start(ctx context.Context, bin string, settings ...string) (*Server, error) {
	return StartIn(ctx, "", bin, settings...)
}

// StartIn is like [Start], with the cluster under the directory parent, which
// the server's user must be able to reach.
func StartIn(ctx context.Context, parent, bin string, settings ...string) (*Server, error) {
	bin, err := checkBin(bin)
	if err != nil {
		return nil, err
	}
	s := &Server{bin: bin, settings: slices.Concat(defaults, settings)}
	s.owner, err = findOwner()
	if err != nil {
		return nil, err
	}
	s.dir, err = os.MkdirTemp(parent, "tamsim-pg")
	if err != nil {
		return nil, err
	}
	if err := s.create(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func checkBin(bin string) (absolute string, err error) {
	bin, err = filepath.Abs(bin)
	if err != nil {
		return "", err
	}
	if _, err := exec.LookPath(filepath.Join(bin, "initdb")); err != nil {
		return "", fmt.Errorf("%s is not PostgreSQL's bin directory: %w", bin, err)
	}
	return bin, nil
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

func (s *Server) create(ctx context.Context) (err error) {
	s.dir, err = filepath.Abs(s.dir)
	if err != nil {
		return err
	}
	if err := s.Own(s.dir); err != nil {
		return err
	}
	initdb := s.Command(ctx, "initdb", "-D", s.DataDir(), "-U", "postgres", "-A", "trust",
		"-E", "UTF8", "--locale=C", "--no-sync", "--no-instructions", "--data-checksums",
		"--wal-segsize", strings.TrimSuffix(s.take("wal_segment_size", "16MB"), "MB"))
	if out, err := initdb.CombinedOutput(); errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("the server's user must be able to reach %s and %s (see TMPDIR): %w", s.bin, s.dir, err)
	} else if err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, out)
	}
	// The versions' initdb have no option in common that leaves checksums out.
	if s.take("data_checksums", "on") == "off" {
		if out, err := s.Command(ctx, "pg_checksums", "--disable", "--no-sync", "-D", s.DataDir()).CombinedOutput(); err != nil {
			return fmt.Errorf("pg_checksums: %w\n%s", err, out)
		}
	}
	return s.Restart(ctx)
}

// Dir returns the scratch directory. It holds the socket, and is the place for
// files that the server must read or write.
func (s *Server) Dir() string { return s.dir }

// DataDir returns the cluster's data directory.
func (s *Server) DataDir() string { return filepath.Join(s.dir, "data") }

// Pid returns the number of the running server's first process.
func (s *Server) Pid() int { return s.process.Pid }

// Own gives a file to the server's user.
func (s *Server) Own(path string) error { return s.owner.own(path) }

// Command prepares one of PostgreSQL's programs, to run as the server's user.
// Clients such as psql find this server without options.
func (s *Server) Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	cmd.Env = append(Environ(s.dir), "HOME="+s.dir)
	cmd.SysProcAttr = s.owner.attributes()
	return cmd
}

// Environ returns the environment in which a client finds the socket in dir.
func Environ(dir string) []string {
	// The caller's PGDATA, PGHOST and the like are meant for another server.
	env := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "PG") })
	return append(env, "PGHOST="+dir, "PGPORT=5432", "PGUSER=postgres", "PGDATABASE=postgres")
}

// Connect opens a session.
func (s *Server) Connect(ctx context.Context) (*pgconn.PgConn, error) {
	return s.ConnectWithNotices(ctx, nil)
}

// ConnectWithNotices opens a session whose notices go to onNotice.
func (s *Server) ConnectWithNotices(ctx context.Context, onNotice pgconn.NoticeHandler) (*pgconn.PgConn, error) {
	return Dial(ctx, s.dir, onNotice)
}

// Dial opens a session with the server whose socket is in dir.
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
func (s *Server) Restart(ctx context.Context) error {
	if err := s.Stop(); err != nil {
		return err
	}
	log, err := os.Create(s.logPath())
	if err != nil {
		return err
	}
	args := []string{"-D", s.DataDir()}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	args = append(args, "-k", s.dir, "-p", "5432", "-c", "listen_addresses=")
	// Stop ends the server in good order; a cancelled context would kill it.
	cmd := s.Command(context.WithoutCancel(ctx), "postgres", args...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	s.process, s.exited = cmd.Process, make(chan error, 1)
	go func() { s.exited <- cmd.Wait() }()
	return s.awaitReady(ctx)
}

func (s *Server) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := s.Connect(ctx)
		if err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-s.exited:
			s.process = nil
			return fmt.Errorf("postgres did not start:\n%s", s.log())
		case <-ctx.Done():
			return fmt.Errorf("waiting for postgres: %w\n%s", ctx.Err(), s.log())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop shuts the server down cleanly, so that its files are complete.
func (s *Server) Stop() error {
	if err := s.signal("INT"); err != nil {
		return fmt.Errorf("stopping postgres: %w\n%s", err, s.log())
	}
	return nil
}

// Close stops the server at once and deletes the cluster.
func (s *Server) Close() error {
	return errors.Join(s.signal("QUIT"), os.RemoveAll(s.dir))
}

// signal asks the server to exit, and waits until it has. Windows has no signals,
// but pg_ctl knows how the server imitates them.
func (s *Server) signal(name string) error {
	if s.process == nil {
		return nil
	}
	pid := strconv.Itoa(s.process.Pid)
	s.process = nil
	select {
	case err := <-s.exited: // already, so its number may be another process's by now
		return err
	default:
	}
	out, err := s.Command(context.Background(), "pg_ctl", "kill", name, pid).CombinedOutput()
	if err == nil {
		return <-s.exited
	}
	select {
	case err := <-s.exited: // of its own accord, as after Ctrl-C
		return err
	case <-time.After(time.Second):
		return fmt.Errorf("pg_ctl: %w\n%s", err, out)
	}
}

func (s *Server) logPath() string { return filepath.Join(s.dir, "server.log") }

// log returns what the server has printed, to explain a failure.
func (s *Server) log() string {
	text, err := os.ReadFile(s.logPath())
	if err != nil {
		return err.Error()
	}
	return string(text)
}
