package wire

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"net"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// conn is one client's connection.
type conn struct {
	ctx     context.Context // ends with the connection; its cause is the last thing sent
	end     context.CancelCauseFunc
	in      *inbox
	decoder *pgproto3.Backend
	out     outbox

	key         pgproto3.BackendKeyData
	session     *session.Session
	client      *exec.Client
	reported    *settings.State // as the client knows them
	skipping    bool            // after an error, the extended protocol drops all until Sync
	queryCtx    context.Context // serves one message after another, until it is canceled
	cancelQuery atomic.Pointer[context.CancelFunc]

	completed  bool // some statement has, since the answer began
	copyingOut bool
	dataRow    pgproto3.DataRow
}

// serve talks to one client until either side ends it.
func (s *server) serve(ctx context.Context, socket net.Conn) error {
	c := new(conn)
	c.ctx, c.end = context.WithCancelCause(ctx)
	l := &link{socket, c.ctx, c.end}
	stopInterrupting := l.interruptible(c.ctx, net.Conn.SetDeadline)
	c.in, c.out.socket = &inbox{socket: l, buffer: bufio.NewReaderSize(socket, 2*chunkBytes)}, l
	c.watch(c.ctx)
	c.client = &exec.Client{
		Columns: c.columns, Row: c.row, Done: c.done, Notice: c.notice,
		CopyIn: c.copyIn, CopyOut: c.copyOut, CopyRowPerWrite: true, Watch: c.watch,
	}
	c.decoder = pgproto3.NewBackend(&splitter{in: c.in}, nil)
	c.decoder.SetMaxBodyLen(MaxMessageBytes)
	go c.in.checkClient(c.ctx)

	err := s.converse(c)
	c.end(err)
	stopInterrupting()
	// Nobody is left to hear of a failure from here on.
	if err != nil {
		goodbye, cancel := context.WithTimeout(context.WithoutCancel(ctx), goodbyeTimeout)
		defer cancel()
		c.out.watch(goodbye)
		_ = c.out.flush(errorResponse(pgerr.From(err), "FATAL"))
	}
	return socket.Close()
}

func (s *server) converse(c *conn) error {
	first, err := c.firstMessage()
	switch first := first.(type) {
	case *pgproto3.CancelRequest:
		s.cancel(first)
	case *pgproto3.StartupMessage:
		if err := s.admit(c); err != nil {
			return err
		}
		defer s.release(c)
		c.session = (*session.Session)(s.db.Session())
		defer c.session.Close()
		if err := c.start(first); err != nil {
			return err
		}
		return c.loop()
	}
	return err
}

// watch makes reads and writes give up when ctx ends.
func (c *conn) watch(ctx context.Context) {
	c.in.ctx = ctx
	c.out.watch(ctx)
}

// loop answers messages until the client says goodbye.
func (c *conn) loop() error {
	for c.ctx.Err() == nil {
		msg, err := c.receive()
		if _, goodbye := msg.(*pgproto3.Terminate); goodbye || err != nil {
			return err
		}
		if err := c.handle(msg); err != nil && c.ctx.Err() == nil {
			return err
		}
	}
	return context.Cause(c.ctx)
}

// handle answers one message. An error that it returns ends the connection.
func (c *conn) handle(msg pgproto3.FrontendMessage) error {
	if _, sync := msg.(*pgproto3.Sync); c.skipping && !sync {
		return nil
	}
	switch msg := msg.(type) {
	case *pgproto3.Query:
		return c.ready(c.cancelable(func(ctx context.Context) error { return c.query(ctx, msg.String) }))
	case *pgproto3.Parse, *pgproto3.Bind, *pgproto3.Describe, *pgproto3.Execute, *pgproto3.Close, *pgproto3.Flush:
		err := c.cancelable(func(ctx context.Context) error { return c.extended(ctx, msg) })
		if err == nil {
			return nil
		}
		c.skipping = true
		return cmp.Or(c.fail(err), c.out.flush())
	case *pgproto3.Sync:
		c.skipping = false
		return c.ready(c.session.Sync(c.ctx, c.client))
	case *pgproto3.FunctionCall:
		return c.ready(pgerr.Unsupported("the function call protocol"))
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail: // the rest of a COPY that failed
		return nil
	}
	return pgerr.New(pgerr.ProtocolViolation, "unexpected message from the client")
}

// cancelable runs work with a context that a cancel request ends.
func (c *conn) cancelable(work func(context.Context) error) error {
	if c.queryCtx == nil || c.queryCtx.Err() != nil {
		ctx, cancel := context.WithCancel(c.ctx)
		c.queryCtx = ctx
		c.cancelQuery.Store(&cancel)
	}
	c.watch(c.queryCtx)
	defer c.watch(c.ctx)
	return work(c.queryCtx)
}

// receive returns the next message, which is valid until the one after it.
func (c *conn) receive() (pgproto3.FrontendMessage, error) {
	msg, err := c.decoder.Receive()
	return msg, c.readError(err)
}

// readError ends the connection if the bytes made no message, since the start
// of the next one can then not be found.
func (c *conn) readError(err error) error {
	_, explained := errors.AsType[*pgerr.Error](err)
	if err == nil || explained || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	fatal := pgerr.New(pgerr.ProtocolViolation, "%w", err)
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		fatal = pgerr.New(pgerr.ProgramLimitExceeded, "message is longer than the limit of %d MB", MaxMessageBytes>>20)
	}
	c.end(fatal)
	return fatal
}

// fail aborts the transaction, which frees its locks whether or not the client
// is reading, and queues the error.
func (c *conn) fail(err error) error {
	if c.ctx.Err() != nil {
		return context.Cause(c.ctx) // which the client will be told instead
	}
	c.session.Fail()
	return c.out.queue(errorResponse(pgerr.From(err), "ERROR"))
}

// ready reports how a query ended, and asks for the next.
func (c *conn) ready(outcome error) error {
	if outcome != nil {
		if err := c.fail(outcome); err != nil {
			return err
		}
	}
	return c.out.flush(append(c.changes(), &pgproto3.ReadyForQuery{TxStatus: byte(c.session.Status())})...)
}

// errorResponse has the fields of a notice too.
func errorResponse(e *pgerr.Error, severity pgerr.Severity) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{
		Severity: string(severity), SeverityUnlocalized: string(severity), Code: string(e.Code),
		Message: field(e.Message), Detail: field(e.Detail), Hint: field(e.Hint), Where: field(e.Context),
		Position: int32(e.Position), SchemaName: e.SchemaName, TableName: e.TableName,
		ColumnName: e.ColumnName, ConstraintName: e.ConstraintName,
	}
}

// field makes text safe to send, though it quotes bad input: a zero byte would
// end the field early, and a client may insist on UTF-8.
func field(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// What statements produce, as messages.

// query runs a simple query, and returns the error that ended it.
func (c *conn) query(ctx context.Context, text string) error {
	c.session.ClosePrepared("")
	c.session.ClosePortal("")
	c.beginAnswer()
	err := c.session.Run(ctx, text, c.client)
	if err == nil && !c.completed {
		err = c.session.Sync(ctx, c.client) // even an empty query ends a pipeline's transaction
	}
	return c.endAnswer(err)
}

// beginAnswer and endAnswer enclose a simple query, or the execution of a portal.
func (c *conn) beginAnswer() { c.completed, c.copyingOut = false, false }

func (c *conn) endAnswer(outcome error) error {
	if outcome == nil && !c.completed {
		return c.out.queue(&pgproto3.EmptyQueryResponse{})
	}
	return outcome
}

// rowDescription takes the format of each column, or nil for text.
func rowDescription(columns []slot.Column, binary []bool) *pgproto3.RowDescription {
	fields := make([]pgproto3.FieldDescription, len(columns))
	for i, c := range columns {
		fields[i] = pgproto3.FieldDescription{
			Name: []byte(c.Name), DataTypeOID: c.Type.OID(), DataTypeSize: int16(c.Type.Len()), TypeModifier: c.Type.Mod(),
		}
		if binary != nil && binary[i] {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	return &pgproto3.RowDescription{Fields: fields}
}

func (c *conn) columns(columns []slot.Column) error {
	return c.out.send(rowDescription(columns, nil))
}

func (c *conn) row(fields [][]byte) error {
	c.dataRow.Values = fields
	return c.out.send(&c.dataRow)
}

// done does not wait for the client. The statement may have been committed, and
// a cancel request must not then make it seem to have failed.
func (c *conn) done(tag string, _ tam.Counters) error {
	c.completed = true
	msg := &pgproto3.CommandComplete{CommandTag: []byte(tag)}
	if c.copyingOut {
		c.copyingOut = false
		return c.out.queue(&pgproto3.CopyDone{}, msg)
	}
	return c.out.queue(msg)
}

// notice has no way to report a failure, which the statement will meet again.
func (c *conn) notice(n *pgerr.Error) {
	_ = c.out.send((*pgproto3.NoticeResponse)(errorResponse(n, n.Severity)))
}
