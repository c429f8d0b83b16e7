package rig

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// remote is a session with a server that speaks PostgreSQL's protocol, so that
// a script runs there as it does in this process. It reports no counters, and
// drops the columns and rows that a query returns.
type remote struct {
	conn    *pgconn.PgConn
	release func(*pgconn.PgConn) // takes the connection back at Close
}

func (s remote) Close() { s.release(s.conn) }

func (s remote) Status() tamsim.TxStatus { return tamsim.TxStatus(s.conn.TxStatus()) }

func (s remote) Run(ctx context.Context, text string, c tamsim.Client) error {
	// A cancelled run has no further use for the connection.
	defer context.AfterFunc(ctx, func() { _ = s.conn.Conn().Close() })()
	err := s.exchange(text, c)
	return cmp.Or(ctx.Err(), err)
}

// exchange sends a query and reads the answer to its end, also after a failure.
func (s remote) exchange(text string, c tamsim.Client) (failure error) {
	if err := s.send(&pgproto3.Query{String: text}); err != nil {
		return err
	}
	out := io.Discard
	for {
		message, err := s.conn.ReceiveMessage(context.Background())
		if err != nil {
			return err
		}
		switch m := message.(type) {
		case *pgproto3.RowDescription:
			if c.Columns != nil {
				err = c.Columns(nil)
			}
		case *pgproto3.CopyInResponse:
			err = s.copyIn(c, tamsim.CopyInfo{Binary: m.OverallFormat == 1, Columns: len(m.ColumnFormatCodes)})
		case *pgproto3.CopyOutResponse:
			out, err = c.CopyOut(tamsim.CopyInfo{Binary: m.OverallFormat == 1, Columns: len(m.ColumnFormatCodes)})
		case *pgproto3.CopyData:
			if failure == nil {
				_, err = out.Write(m.Data)
			}
		case *pgproto3.CommandComplete:
			if c.Done != nil {
				err = c.Done(tamsim.Result{Tag: string(m.CommandTag)})
			}
		case *pgproto3.ErrorResponse:
			e := pgerr.New(pgerr.Code(m.Code), "%s", m.Message)
			e.Detail, e.Hint, e.Context, e.Position = m.Detail, m.Hint, m.Where, int(m.Position)
			err = e
		case *pgproto3.ReadyForQuery:
			return failure
		}
		failure = cmp.Or(failure, err)
	}
}

func (s remote) copyIn(c tamsim.Client, info tamsim.CopyInfo) error {
	data, err := c.CopyIn(info)
	if err == nil {
		_, err = io.Copy(copyData{s}, data)
	}
	if err != nil {
		return errors.Join(err, s.send(&pgproto3.CopyFail{Message: err.Error()}))
	}
	return s.send(&pgproto3.CopyDone{})
}

// copyData sends what is written to it as the data of a COPY.
type copyData struct{ remote }

func (c copyData) Write(p []byte) (int, error) { return len(p), c.send(&pgproto3.CopyData{Data: p}) }

func (s remote) send(m pgproto3.FrontendMessage) error {
	s.conn.Frontend().Send(m)
	return s.conn.Frontend().Flush()
}

func hangUp(conn *pgconn.PgConn) {
	_ = conn.Close(context.Background()) // nothing that matters is left to fail
}
