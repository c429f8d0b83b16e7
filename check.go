package tamsim

import (
	"context"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/control"
	"github.com/tamsim/tamsim/wal"
)

// Finding is one fault that [DB.Check] found.
type Finding struct {
	Table   string // "" if it is not in a table
	Message string // names the place: a file, a block, a key
}

func (f Finding) String() string {
	if f.Table == "" {
		return f.Message
	}
	return f.Table + ": " + f.Message
}

// Check verifies the control file, the WAL since the last checkpoint, each
// table's storage, and each index against its table. It goes on past a fault,
// and returns an error only if it was kept from looking.
func (db *DB) Check(ctx context.Context) (findings []Finding, unchecked error) {
	if err := db.checkWAL(); err != nil {
		findings = append(findings, Finding{Message: pgerr.From(err).Message})
	}
	session := db.sessions.New(&db.engine)
	for _, t := range db.engine.Catalog.Public.Tables() {
		report := func(message string) { findings = append(findings, Finding{t.Name, message}) }
		err := session.Check(ctx, t.Name, report)
		if err == nil {
			continue
		}
		switch e := pgerr.From(err); e.Code {
		case pgerr.UndefinedTable: // dropped meanwhile
		case pgerr.UndefinedObject: // its access method, which says nothing of the table
			unchecked = pgerr.New(e.Code, "could not check table %q: %s", t.Name, e.Message).WithHint("Check it with the program that made it.")
		case pgerr.QueryCanceled, pgerr.AdminShutdown, pgerr.LockNotAvailable:
			return findings, e
		default:
			report(e.Message)
		}
	}
	return findings, unchecked
}

// checkWAL reads what recovery would read if the process died now.
func (db *DB) checkWAL() error {
	e := &db.engine
	db.checkpointer.mu.Lock() // so that no segment is recycled under the reader
	defer db.checkpointer.mu.Unlock()
	last, err := control.Read(e.FS, db.dir)
	if err != nil {
		return err
	}
	want := e.WAL.InsertLSN()
	if err := e.WAL.Flush(want); err != nil {
		return err
	}
	r, err := wal.NewReader(db.walConfig(last), last.Redo)
	if err != nil {
		return err
	}
	r.Require(want)
	for {
		if rec, err := r.Next(); err != nil || rec.End >= want {
			return err
		}
	}
}
