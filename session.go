package tamsim

import (
	"context"
	"io"
	"sync"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Error is the type of every error that this package returns, and of notices.
// Its fields are those of PostgreSQL's protocol: Severity, Code (the SQLSTATE),
// Message, Detail, Hint, Context and Position; for COPY, Line and Column; and
// for a constraint, SchemaName, TableName, ColumnName and ConstraintName.
type Error = pgerr.Error

// Counters are exact counts of a statement's work: int64 fields such as Rows,
// TuplesFormed, ColumnsDeformed, BufferPins, WALRecords and WALBytes. The
// method All yields them all by name, an access method's own included.
type Counters = counter.Set

// Session is one connection to a database. It runs one statement at a time;
// for concurrency, start several.
type Session session.Session

func (s *Session) inner() *session.Session { return (*session.Session)(s) }

// Session starts a session.
func (db *DB) Session() *Session { return (*Session)(db.sessions.New(&db.engine)) }

// Close rolls back the open transaction, if any, and ends the session.
func (s *Session) Close() { s.inner().Close() }

// TxStatus is a session's transaction status, as the protocol spells it.
type TxStatus byte

// The values of TxStatus.
const (
	TxIdle   TxStatus = 'I'
	TxOpen   TxStatus = 'T' // after BEGIN
	TxFailed TxStatus = 'E' // after an error in a block, until ROLLBACK
)

// Status returns the session's transaction status.
func (s *Session) Status() TxStatus { return TxStatus(s.inner().Status()) }

// Result is the outcome of one statement.
type Result struct {
	Tag      string // the command tag, such as "COPY 3"
	Counters Counters

	// Only [Session.Exec] fills these in. A NULL is "".
	Columns []slot.Column
	Rows    [][]string
}

// Client receives what statements produce as they produce it. Any function may
// be nil. One that returns an error fails the statement, and none may call the
// session.
type Client struct {
	// Columns comes before the rows of each statement that returns some.
	Columns func([]slot.Column) error
	// Row gets each field as text, or nil for NULL, valid only during the call.
	Row func(fields [][]byte) error
	// Done ends each statement, after its commit if it has one of its own.
	Done   func(Result) error
	Notice func(*Error)
	// Observe is told of each event of the statements, and Trace gets them as
	// sentences. Neither changes what a statement does. They may be called on
	// another goroutine, but never at once with each other or with Notice.
	Observe tam.Observer
	Trace   func(line string)

	// CopyIn and CopyOut supply STDIN and STDOUT to a COPY that is about to start.
	CopyIn  func(CopyInfo) (io.Reader, error)
	CopyOut func(CopyInfo) (io.Writer, error)
	// CopyRowPerWrite asks for one Write for each row, as the protocol needs.
	CopyRowPerWrite bool
}

// CopyInfo describes the data of a COPY.
type CopyInfo struct {
	Binary  bool
	Columns int
}

// Run runs the statements in sql until one fails. Unless they say BEGIN or
// COMMIT, they are one transaction, as in PostgreSQL's simple query. Cancelling
// ctx fails the current statement.
func (s *Session) Run(ctx context.Context, sql string, c Client) error {
	return s.inner().Run(ctx, sql, c.complete())
}

// Exec is Run for small results: it returns the last statement's, with its rows.
func (s *Session) Exec(ctx context.Context, sql string) (Result, error) {
	var last, current Result
	err := s.Run(ctx, sql, Client{
		Columns: func(columns []slot.Column) error {
			current.Columns = columns
			return nil
		},
		Row: func(fields [][]byte) error {
			row := make([]string, len(fields))
			for i, f := range fields {
				row[i] = string(f)
			}
			current.Rows = append(current.Rows, row)
			return nil
		},
		Done: func(r Result) error {
			current.Tag, current.Counters = r.Tag, r.Counters
			last, current = current, Result{}
			return nil
		},
	})
	if err != nil {
		return Result{}, err
	}
	return last, nil
}

// complete fills in what the client left out.
func (c Client) complete() *exec.Client {
	turn := new(sync.Mutex)
	full := &exec.Client{
		Columns: c.Columns, Row: c.Row, CopyRowPerWrite: c.CopyRowPerWrite,
		Observer: event.Under(turn, event.Both(c.Observe, event.Tracer(c.Trace))),
		CopyIn:   copyStream(c.CopyIn, "FROM STDIN", "CopyIn"),
		CopyOut:  copyStream(c.CopyOut, "TO STDOUT", "CopyOut"),
		Done: func(tag string, counters Counters) error {
			if c.Done == nil {
				return nil
			}
			return c.Done(Result{Tag: tag, Counters: counters})
		},
	}
	if c.Columns == nil {
		full.Columns = func([]slot.Column) error { return nil }
	}
	if c.Row == nil {
		full.Row = func([][]byte) error { return nil }
	}
	full.Notice = func(notice *Error) {
		if c.Notice != nil {
			turn.Lock()
			defer turn.Unlock()
			c.Notice(notice)
		}
	}
	return full
}

func copyStream[S any](open func(CopyInfo) (S, error), clause, field string) func(bool, int) (S, error) {
	return func(binary bool, columns int) (none S, err error) {
		if open == nil {
			return none, pgerr.New(pgerr.FeatureNotSupported, "COPY %s needs Session.Run and a Client with %s", clause, field)
		}
		return open(CopyInfo{Binary: binary, Columns: columns})
	}
}
