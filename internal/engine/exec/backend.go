package exec

import (
	"context"
	"io"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Backend is what a session keeps from one statement to the next.
type Backend struct {
	Engine   *Engine
	Tx       *Transaction // nil between transactions
	Settings *settings.State
	Portals  map[*State]bool // the queries that are bound, and not yet closed

	temp         *catalog.Schema
	targetBlocks map[tam.FileNumber]uint32
	sequences    map[tam.FileNumber]*sequence.Memory // by ID
	parsed       map[string]sql.Expr                 // defaults and checks, by their text
}

// NewBackend returns the state of a new session.
func (e *Engine) NewBackend() *Backend {
	return &Backend{
		Engine: e, Settings: e.Settings, Portals: map[*State]bool{}, temp: new(catalog.Schema),
		targetBlocks: map[tam.FileNumber]uint32{}, sequences: map[tam.FileNumber]*sequence.Memory{}, parsed: map[string]sql.Expr{},
	}
}

// Now returns when the transaction began, in the session's time zone.
func (b *Backend) Now() time.Time {
	b.Begin()
	return b.Tx.began.In(b.Settings.Zone)
}

// ForgetSequences drops the numbers that the session has cached, and its currvals.
func (b *Backend) ForgetSequences() {
	for _, m := range b.sequences {
		*m = sequence.Memory{} // in place, since plans refer to it
	}
}

// assignXID lets the transaction write.
func (b *Backend) assignXID() (tam.XID, error) {
	if err := b.Engine.FS.Err(); err != nil {
		return 0, err
	}
	return b.Tx.AssignXID()
}

// HoldsNothing reports whether there is neither a transaction nor a temporary table.
func (b *Backend) HoldsNothing() bool { return b.Tx == nil && b.temp.Empty() }

// Notify sends the client a notice, unless client_min_messages holds it back.
func (b *Backend) Notify(client *Client, n *pgerr.Error) {
	if least := b.Settings.MinMessages; least != "error" && (least != "warning" || n.Severity != pgerr.SeverityNotice) {
		client.Notice(n)
	}
}

// DropTemp removes the temporary tables of a session that is ending.
func (b *Backend) DropTemp() {
	var storage []catalog.Storage
	for _, t := range b.temp.Tables() {
		storage = append(storage, t.Storages()...)
	}
	b.Engine.tempSchemas.Delete(b.temp)
	b.temp = new(catalog.Schema)
	_ = b.removeStrays(storage) // nobody is left to tell, and the next start tries again
}

func (b *Backend) removeStrays(strays []catalog.Storage) error {
	for _, stray := range strays {
		delete(b.targetBlocks, stray.File)
	}
	return b.Engine.RemoveStrays(strays)
}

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
