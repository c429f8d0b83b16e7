package wire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"golang.org/x/sync/errgroup"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// The limits on clients.
const (
	MaxSessions     = 100
	MaxMessageBytes = 64 << 20 // of any but CopyData
	// Sockets beyond the sessions are for those still starting, and for cancel
	// requests, which must get through to a full server.
	maxSockets     = 2 * MaxSessions
	startupTimeout = 10 * time.Second
	acceptPause    = 100 * time.Millisecond
	// goodbyeTimeout is how long a client that does not read can hold up its end.
	goodbyeTimeout = time.Second
)

type server struct {
	db *tamsim.DB

	mu       sync.Mutex
	sessions map[uint32]*conn // by what clients take for a process id
	lastID   uint32
}

// Serve accepts connections until ctx ends. Then it closes the listener, ends
// every session, and returns nil.
func Serve(ctx context.Context, listener net.Listener, db *tamsim.DB) error {
	s := &server{db: db, sessions: make(map[uint32]*conn)}
	var running errgroup.Group
	running.SetLimit(maxSockets)
	clients, dismiss := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := sync.OnceFunc(func() {
		_ = listener.Close()
		dismiss(pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command"))
	})
	defer context.AfterFunc(ctx, stop)()
	for {
		switch socket, err := listener.Accept(); {
		case err == nil:
			running.Go(func() error { return s.serve(clients, socket) })
		case errors.Is(err, net.ErrClosed):
			stop()
			_ = running.Wait() // a socket that would not close is of no more use either
			if ctx.Err() != nil {
				return nil
			}
			return err
		default: // perhaps we are out of descriptors, until a session ends
			time.Sleep(acceptPause)
		}
	}
}

// admit gives c its place among the sessions, and its key.
func (s *server) admit(c *conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= MaxSessions {
		return pgerr.New(pgerr.TooManyConnections, "sorry, too many clients already").
			WithDetail("The limit is %d.", MaxSessions)
	}
	s.lastID++
	c.key = pgproto3.BackendKeyData{ProcessID: s.lastID, SecretKey: make([]byte, 4)}
	_, _ = rand.Read(c.key.SecretKey) // it never fails
	s.sessions[s.lastID] = c
	return nil
}

func (s *server) release(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, c.key.ProcessID)
}

// cancel ends the query that a session is running, if it is running one.
func (s *server) cancel(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.sessions[request.ProcessID]; c != nil && subtle.ConstantTimeCompare(c.key.SecretKey, request.SecretKey) == 1 {
		if cancel := c.cancelQuery.Load(); cancel != nil {
			(*cancel)()
		}
	}
}

// Listen opens the socket that PostgreSQL's clients look for when given dir as
// the host. Only its owner can connect. Closing the listener removes it.
func Listen(dir string, port int) (net.Listener, error) {
	// Clients take a host for a directory only if it is absolute.
	path, err := filepath.Abs(filepath.Join(dir, fmt.Sprint(".s.PGSQL.", port)))
	if err != nil {
		return nil, err
	}
	longest := 107
	if runtime.GOOS == "darwin" {
		longest = 103
	}
	if len(path) > longest {
		return nil, fmt.Errorf("the socket's path %q is longer than the system's limit of %d bytes: give a shorter --socket-dir", path, longest)
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	defer makeNewFilesPrivate()()
	return net.Listen("unix", path)
}

// removeStale removes the socket that a killed server left, and nothing else.
func removeStale(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil // listening will say what is wrong, if anything is
	}
	if info.Mode()&fs.ModeSocket == 0 {
		return fmt.Errorf("%q is in the way of the socket", path)
	}
	c, err := net.Dial("unix", path)
	switch {
	case err == nil:
		_ = c.Close() // nothing was written
		return fmt.Errorf("another server is listening on %q: give another --port", path)
	case !errors.Is(err, errRefused):
		return err
	}
	return os.Remove(path)
}
