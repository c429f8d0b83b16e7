package exec

import (
	"context"
	"io"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Client is the other end of a session. Only Observer and Watch may be nil. The root
// package documents the fields.
type Client struct {
	Columns         func([]slot.Column) error
	Row             func(fields [][]byte) error
	Done            func(tag string, counters tam.Counters) error
	Notice          func(*pgerr.Error)
	Observer        tam.Observer
	CopyIn          func(binary bool, columns int) (io.Reader, error)
	CopyOut         func(binary bool, columns int) (io.Writer, error)
	CopyRowPerWrite bool

	// Watch is given the context of each statement, which has its timeout. A
	// client that can block must give up when that ends, or the statement would
	// keep its locks.
	Watch func(context.Context)
}

// SetContext tells the client which context it must give up with.
func (c *Client) SetContext(ctx context.Context) {
	if c.Watch != nil {
		c.Watch(ctx)
	}
}
