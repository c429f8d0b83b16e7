package exec

import (
	"context"
	"errors"
	"strconv"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/trigger"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// State is one statement under way, as EState is in PostgreSQL.
type State struct {
	tam.Statement
	Engine   *Engine
	Backend  *Backend
	Settings *settings.State // as they were when it began
	Client   *Client
	Params   *query.Params // of its portal, if it has one
	Binary   []bool        // likewise, the formats of its columns

	Verb            string           // of DDL that must not change a table under an open portal, or ""
	Reads           []*catalog.Table // the relations that its query names
	RunsStoredQuery bool             // that of a view

	events    trigger.Queue // of its AFTER ROW triggers
	caller    *State        // of a function's statement; otherwise nil
	depth     int           // how many callers it has
	inserting *inserting    // or nil
	variables *query.Variables
	generic   genericPlan

	atEnd        []func() error // closes what it has opened to read
	sequences    map[tam.FileNumber]*sequence.Sequence
	usesSequence bool // itself, or in a function
}

// Plan is a statement that has its locks and has changed nothing yet.
type Plan struct {
	Writes  bool
	Desc    *slot.Desc // of the rows that it sends, or nil
	Run     func() (tag string, err error)
	Explain func() []string // nil unless the statement can be explained
}

// NewState begins a statement.
func (b *Backend) NewState(ctx context.Context, client *Client) *State {
	st := &State{
		Statement: tam.Statement{
			Context: ctx, Counters: new(tam.Counters), TargetBlocks: b.targetBlocks,
			Settings: b.Settings, SIMD: b.Settings.SIMD,
			Observer: event.Both(b.Engine.Observer, client.Observer),
		},
		Engine: b.Engine, Backend: b, Settings: b.Settings, Client: client,
	}
	if st.Observer != nil {
		st.Trace = func(line string) { st.Observer(event.Note{Text: line}) }
	}
	return st
}

// Run gives the statement its snapshot, and carries out its plan.
func (st *State) Run(p Plan) (tag string, err error) {
	if err := st.Start(p.Writes); err != nil {
		return "", err
	}
	tag, err = p.Run()
	if err := errors.Join(err, st.EndCommand()); err != nil || !p.Writes {
		return tag, err
	}
	return tag, st.CheckForInterrupts()
}

// EndCommand closes what the statement reads, and lets later ones see what it wrote. One
// that writes and then sends rows calls it in between, since its portal may stop there.
func (st *State) EndCommand() error {
	st.Backend.Tx.NextCommand()
	return st.closeReads()
}

func (st *State) closeReads() (err error) {
	for _, closeOne := range st.atEnd {
		err = errors.Join(err, closeOne())
	}
	st.atEnd = nil
	return err
}

// Done is the plan of a statement that turns out to have nothing to do.
func Done(tag string) Plan { return Plan{Run: func() (string, error) { return tag, nil }} }

// CountTag returns a command tag such as "COPY 3".
func CountTag(verb string, rows int64) string { return verb + " " + strconv.FormatInt(rows, 10) }

// Start gives the statement its snapshot and, if it writes, its transaction id.
func (st *State) Start(writes bool) error {
	tx := st.Backend.Tx
	if writes {
		if _, err := st.Backend.assignXID(); err != nil {
			return err
		}
		tx.UseCID()
	}
	st.XID, st.CID, st.Snapshot = tx.XID(), tx.CID(), tx.Snapshot()
	return nil
}

// CheckForInterrupts ends a statement that was cancelled, and runs a checkpoint
// that is due. The caller must hold no page lock.
func (st *State) CheckForInterrupts() error {
	if err := st.Context.Err(); err != nil {
		return err
	}
	return st.Engine.Checkpointer.CheckpointIfDue(&st.Statement)
}

// Warn sends the client a warning.
func (st *State) Warn(code pgerr.Code, format string, args ...any) {
	st.Notify(pgerr.Notice(pgerr.SeverityWarning, code, format, args...))
}

// Notice sends the client a notice.
func (st *State) Notice(code pgerr.Code, format string, args ...any) {
	st.Notify(pgerr.Notice(pgerr.SeverityNotice, code, format, args...))
}

// Notify sends the client a notice or a warning, unless client_min_messages holds it back.
func (st *State) Notify(n *pgerr.Error) { st.Backend.Notify(st.Client, n) }
