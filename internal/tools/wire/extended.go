package wire

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/session"
)

// extended answers one step of an extended query. The answer waits in the outbox
// for a Sync or a Flush, so a pipeline of many steps costs few writes.
func (c *conn) extended(ctx context.Context, msg pgproto3.FrontendMessage) error {
	if err := c.out.writeIfFull(); err != nil {
		return err
	}
	switch msg := msg.(type) {
	case *pgproto3.Parse:
		return c.confirm(&pgproto3.ParseComplete{}, c.session.Prepare(ctx, msg.Name, msg.Query, msg.ParameterOIDs, c.client))
	case *pgproto3.Bind:
		return c.confirm(&pgproto3.BindComplete{}, c.bind(ctx, msg))
	case *pgproto3.Describe:
		return c.describe(msg)
	case *pgproto3.Execute:
		return c.execute(ctx, msg)
	case *pgproto3.Close:
		return c.close(msg)
	}
	return c.out.flush()
}

// confirm says that a step is complete, unless its outcome is an error.
func (c *conn) confirm(complete pgproto3.BackendMessage, outcome error) error {
	if outcome != nil {
		return outcome
	}
	return c.out.queue(complete)
}

func (c *conn) bind(ctx context.Context, msg *pgproto3.Bind) error {
	prepared, err := c.session.Prepared(msg.PreparedStatement)
	if err != nil {
		return err
	}
	paramFormats, err := binaryFormats(msg.ParameterFormatCodes, len(msg.Parameters),
		"bind message has %d parameter formats but %d parameters")
	if err != nil {
		return err
	}
	if len(msg.Parameters) != len(prepared.ParamOIDs) {
		return pgerr.New(pgerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(msg.Parameters), msg.PreparedStatement, len(prepared.ParamOIDs))
	}
	args := make([]query.Argument, len(msg.Parameters))
	for i, data := range msg.Parameters {
		args[i] = query.Argument{Data: data, Binary: paramFormats[i]}
	}
	var resultFormats []bool
	if prepared.ReturnsRows {
		resultFormats, err = binaryFormats(msg.ResultFormatCodes, len(prepared.Columns),
			"bind message has %d result formats but query has %d columns")
		if err != nil {
			return err
		}
	}
	return c.session.Bind(ctx, msg.DestinationPortal, prepared, args, resultFormats, c.client)
}

// binaryFormats tells which of n values are binary. A client gives a code for
// each, or one for all, or none for text.
func binaryFormats(codes []int16, n int, mismatch string) ([]bool, error) {
	if len(codes) == 1 {
		codes = slices.Repeat(codes, n)
	}
	if len(codes) != 0 && len(codes) != n {
		return nil, pgerr.New(pgerr.ProtocolViolation, mismatch, len(codes), n)
	}
	binary := make([]bool, n)
	for i, code := range codes {
		if code != pgproto3.TextFormat && code != pgproto3.BinaryFormat {
			return nil, pgerr.New(pgerr.InvalidParameterValue, "unsupported format code: %d", code)
		}
		binary[i] = code == pgproto3.BinaryFormat
	}
	return binary, nil
}

// What Describe and Close are about.
const (
	aStatement = 'S'
	aPortal    = 'P'
)

func (c *conn) describe(msg *pgproto3.Describe) error {
	switch msg.ObjectType {
	case aStatement:
		prepared, err := c.session.Prepared(msg.Name)
		if err != nil {
			return err
		}
		return c.out.queue(&pgproto3.ParameterDescription{ParameterOIDs: prepared.ParamOIDs}, describeRows(prepared, nil))
	case aPortal:
		portal, err := c.session.Portal(msg.Name)
		if err != nil {
			return err
		}
		return c.out.queue(describeRows(portal.Prepared, portal.Binary))
	}
	return pgerr.New(pgerr.ProtocolViolation, "invalid DESCRIBE message subtype %d", msg.ObjectType)
}

func describeRows(prepared *session.Prepared, binary []bool) pgproto3.BackendMessage {
	if !prepared.ReturnsRows {
		return &pgproto3.NoData{}
	}
	return rowDescription(prepared.Columns, binary)
}

func (c *conn) execute(ctx context.Context, msg *pgproto3.Execute) error {
	c.beginAnswer()
	suspended, err := c.session.Execute(ctx, msg.Portal, int(int32(msg.MaxRows)), c.client)
	if err == nil && suspended {
		return c.out.queue(&pgproto3.PortalSuspended{})
	}
	return c.endAnswer(err)
}

func (c *conn) close(msg *pgproto3.Close) error {
	switch msg.ObjectType {
	case aStatement:
		c.session.ClosePrepared(msg.Name)
	case aPortal:
		c.session.ClosePortal(msg.Name)
	default:
		return pgerr.New(pgerr.ProtocolViolation, "invalid CLOSE message subtype %d", msg.ObjectType)
	}
	return c.out.queue(&pgproto3.CloseComplete{})
}
