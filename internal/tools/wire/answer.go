package wire

import (
	"context"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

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
