package wire

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

const (
	chunkBytes = 64 << 10
	// checkInterval is how soon a statement learns that its client has hung up.
	checkInterval = 200 * time.Millisecond
)

var errClientLost = pgerr.New(pgerr.ConnectionFailure, "connection to client lost")

// link is a socket whose reads and writes give up when a context ends.
type link struct {
	net.Conn
	life context.Context // the connection's, whose end is watched once for all of them
	end  context.CancelCauseFunc
}

// interruptible makes reads or writes give up when ctx ends, until done is called.
func (l *link) interruptible(ctx context.Context, setDeadline func(net.Conn, time.Time) error) (done func()) {
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = setDeadline(l.Conn, time.Now()) // it fails only on a closed socket, as all else then does
		close(interrupted)
	})
	return func() {
		if !stop() {
			<-interrupted
			_ = setDeadline(l.Conn, time.Time{})
		}
	}
}

// inbox is the reading side. A Read can be called off without losing a byte.
type inbox struct {
	socket *link
	ctx    context.Context // ends a Read; may be replaced between reads

	mu     sync.Mutex
	buffer *bufio.Reader
}

// ready reports whether a Read would find bytes without waiting.
func (in *inbox) ready() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.buffer.Buffered() > 0
}

func (in *inbox) Read(p []byte) (int, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.buffer.Buffered() == 0 {
		if err := in.readMore(in.ctx); err != nil {
			return 0, err
		}
	}
	return in.buffer.Read(p)
}

func (in *inbox) readMore(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if ctx != in.socket.life {
		defer in.socket.interruptible(ctx, net.Conn.SetReadDeadline)()
	}
	switch _, err := in.buffer.Peek(in.buffer.Buffered() + 1); {
	case err == nil, errors.Is(err, bufio.ErrBufferFull):
		return nil
	case errors.Is(err, os.ErrDeadlineExceeded):
		return cmp.Or(context.Cause(ctx), context.Cause(in.socket.life))
	}
	in.socket.end(errClientLost)
	return errClientLost
}

// checkClient reads now and then, unless the session is reading, until ctx ends. A
// goroutine that read all the time would have to hand each message over, which costs
// more than a short statement does. PostgreSQL: client_connection_check_interval.
func (in *inbox) checkClient(ctx context.Context) {
	for ctx.Err() == nil {
		time.Sleep(checkInterval)
		if in.mu.TryLock() {
			briefly, cancel := context.WithTimeout(ctx, time.Millisecond)
			_ = in.readMore(briefly) // only a hang-up matters
			cancel()
			in.mu.Unlock()
		}
	}
}

// outbox is the writing side. A write can be called off without losing a byte:
// what the socket has not taken stays pending. Any other failure stays for good.
type outbox struct {
	socket *link

	mu      sync.Mutex      // COPY may write on a goroutine of its own
	ctx     context.Context // ends a write
	pending []byte
	err     error
}

func (out *outbox) watch(ctx context.Context) {
	out.mu.Lock()
	defer out.mu.Unlock()
	out.ctx = ctx
}

// queue adds messages to what is pending, and never waits.
func (out *outbox) queue(messages ...pgproto3.BackendMessage) error {
	out.mu.Lock()
	defer out.mu.Unlock()
	for _, msg := range messages {
		pending, err := msg.Encode(out.pending)
		if err != nil {
			return pgerr.New(pgerr.ProgramLimitExceeded, "row is too large to send: %w", err)
		}
		out.pending = pending
	}
	return out.err
}

// send is queue for the kinds of message of which there may be no end.
func (out *outbox) send(msg pgproto3.BackendMessage) error {
	if err := out.queue(msg); err != nil {
		return err
	}
	return out.writeIfFull()
}

// flush queues the messages, and waits for the socket to take all that is pending.
func (out *outbox) flush(messages ...pgproto3.BackendMessage) error {
	if err := out.queue(messages...); err != nil {
		return err
	}
	return out.writeAtLeast(1)
}

func (out *outbox) writeIfFull() error { return out.writeAtLeast(chunkBytes) }

// writeAtLeast writes what is pending, unless that is less than size.
func (out *outbox) writeAtLeast(size int) error {
	out.mu.Lock()
	defer out.mu.Unlock()
	if out.err != nil || len(out.pending) < size {
		return out.err
	}
	if err := out.ctx.Err(); err != nil {
		return err
	}
	if out.ctx != out.socket.life {
		defer out.socket.interruptible(out.ctx, net.Conn.SetWriteDeadline)()
	}
	n, err := out.socket.Write(out.pending)
	out.pending = slices.Delete(out.pending, 0, n)
	if len(out.pending) == 0 && cap(out.pending) > 4*chunkBytes {
		out.pending = nil // one huge row's
	}
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return cmp.Or(out.ctx.Err(), out.socket.life.Err())
	case err != nil:
		out.err = errClientLost
	}
	return out.err
}

// splitter passes a client's messages on, with a long CopyData cut into several.
// COPY sees the same stream, and a client may send a whole file as one message
// without our holding it. Like the inbox, it loses no byte if a Read is called off.
type splitter struct {
	in     io.Reader
	header [5]byte // the type, and the length, which counts itself
	got    int     // bytes of the client's header, while it is being read
	unsent []byte  // of the header that is passed on
	piece  int     // bytes of the body that are to follow it
	rest   int     // bytes of the body beyond those
}

func (s *splitter) Read(p []byte) (int, error) {
	if len(s.unsent) == 0 && s.piece == 0 {
		if err := s.beginPiece(); err != nil {
			return 0, err
		}
	}
	if len(s.unsent) > 0 {
		n := copy(p, s.unsent)
		s.unsent = s.unsent[n:]
		return n, nil
	}
	n, err := s.in.Read(p[:min(len(p), s.piece)])
	s.piece -= n
	return n, err
}

func (s *splitter) beginPiece() error {
	length := s.header[1:]
	if s.rest == 0 {
		n, err := io.ReadFull(s.in, s.header[s.got:])
		s.got = (s.got + n) % len(s.header)
		if err != nil {
			return err
		}
		s.rest = max(0, int(int32(binary.BigEndian.Uint32(length)))-len(length))
	}
	s.piece, s.unsent = s.rest, s.header[:]
	if s.header[0] == 'd' && s.rest > 0 {
		s.piece = min(s.rest, chunkBytes)
		binary.BigEndian.PutUint32(length, uint32(s.piece+len(length)))
	}
	s.rest -= s.piece
	return nil
}
