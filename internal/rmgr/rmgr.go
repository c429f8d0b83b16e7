// Package rmgr is the table of resource managers: for each number that a WAL
// record may carry, a name, how to redo the record and how to describe it.
//
// Recovery and every viewer of the log read this one table, so the records of an
// outside access method are replayed and shown like ours.
//
// PostgreSQL's counterparts are rmgrlist.h and RegisterCustomRmgr.
package rmgr

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// Table is a database's resource managers. It is a [wal.Describer] of any record.
type Table map[wal.RmgrID]*Manager

// Manager is one of them.
type Manager struct {
	Name    string
	Redo    func(*wal.Record) error // nil if only PostgreSQL writes its records
	Records wal.Describer           // or nil

	ofTables bool // it is an access method's
}

// postgres names PostgreSQL 18's resource managers, in order of number.
var postgres = strings.Fields(`XLOG Transaction Storage CLOG Database Tablespace MultiXact RelMap
	Standby Heap2 Heap Btree Hash Gin Gist Sequence SPGist BRIN CommitTs ReplicationOrigin Generic LogicalMessage`)

// New returns the table of a database without access methods. Redo gets the
// records of package walrec.
func New(pool *bufmgr.Pool, redo func(*wal.Record) error) Table {
	t := Table{walrec.Own: {Name: "custom128"}}
	for id, name := range postgres {
		t[wal.RmgrID(id)] = &Manager{Name: name}
	}
	for id := range walrec.Kinds {
		t[id].Records = walrec.Records{}
	}
	t[walrec.PageImages.Rmgr].Redo = pool.RedoImages
	t[walrec.Commit.Rmgr].Redo, t[walrec.Own].Redo = redo, redo
	t[btree.Rmgr].Redo = func(rec *wal.Record) error { return btree.Redo(pool, rec) }
	t[btree.Rmgr].Records = btree.Records{}
	return t
}

// AddAM enters the resource managers that an access method claims. One with a
// number of its own is named after it.
func (t Table) AddAM(name string, am tam.AM) error {
	redoer, ok := am.(tam.Redoer)
	if !ok {
		return nil
	}
	var records wal.Describer
	if d, ok := am.(tam.RecordDescriber); ok {
		records = d.Records()
	}
	for _, id := range redoer.ResourceManagers() {
		switch m := t[id]; {
		case m == nil:
			t[id] = &Manager{name, redoer.Redo, records, true}
		case m.Redo == nil:
			m.Redo, m.Records, m.ofTables = redoer.Redo, records, true
		case m.ofTables && sameFormat(id, m.Records, records):
			// A heap and its wrappers each get every record: to repeat one does no harm.
			first := m.Redo
			m.Redo = func(rec *wal.Record) error { return errors.Join(first(rec), redoer.Redo(rec)) }
			m.Records = cmp.Or(m.Records, records)
		default:
			return pgerr.New(pgerr.ObjectInUse, "access method %q claims resource manager %d, which is taken", name, id).
				WithHint("An access method with records of its own needs numbers of its own, from 129 up.")
		}
	}
	return nil
}

// sameFormat tells a wrapper of an access method from a copy, which may have
// changed the records: the copy's describer is of another type.
func sameFormat(id wal.RmgrID, a, b wal.Describer) bool {
	if a == nil || b == nil {
		return id < walrec.Own
	}
	return reflect.TypeOf(a) == reflect.TypeOf(b)
}

// Redo hands a record to its resource manager.
func (t Table) Redo(rec *wal.Record) error {
	if m := t[rec.Rmgr]; m != nil && m.Redo != nil {
		return m.Redo(rec)
	}
	return pgerr.New(pgerr.UndefinedObject, "the WAL record at %v belongs to unknown resource manager %d", rec.LSN, rec.Rmgr).
		WithHint("Recover the database with the program whose access method wrote it.")
}

// Kind returns a name such as "Heap2/MULTI_INSERT+INIT", as pg_waldump's statistics have it.
func (t Table) Kind(rec *wal.Record) string {
	m, kind := t[rec.Rmgr], ""
	if m == nil {
		m = &Manager{Name: fmt.Sprintf("custom%03d", rec.Rmgr)}
	} else if m.Records != nil {
		kind = m.Records.Kind(rec)
	}
	return m.Name + "/" + cmp.Or(kind, fmt.Sprintf("0x%02X", rec.Info&0xF0))
}

// Label is Kind for a statement's trace, where a table's own records need no prefix.
func (t Table) Label(rec *wal.Record) string {
	manager, kind, _ := strings.Cut(t.Kind(rec), "/")
	if m := t[rec.Rmgr]; m != nil && m.ofTables {
		return kind
	}
	return manager + " " + kind
}

// Describe returns nothing for a record that nobody can describe.
func (t Table) Describe(rec *wal.Record) (wal.Description, error) {
	if m := t[rec.Rmgr]; m != nil && m.Records != nil {
		return m.Records.Describe(rec)
	}
	return wal.Description{}, nil
}
