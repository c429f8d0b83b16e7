package index

import (
	"encoding/binary"
	"fmt"
	"iter"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// stored is a primary key in Pebble. It cannot ask the table whether a row is
// alive, so each entry names its transaction. A key is the columns in the form of
// [slot.Type.AppendKey], and a value is big-endian:
//
//	0     4     8       12       14
//	| xid | cid | block | offset |
type stored struct {
	Def
	m     *Manager
	st    *tam.Statement
	store tam.Store
	wait  func(tam.XID) error

	key, value     []byte
	entries, waits int64
}

const (
	storeOffset = 2 // from the table's file number; the one between is its access method's
	valueSize   = 14
)

var be = binary.BigEndian

// DropInStore removes the [Def.InStore] key of the table with this file number.
func (m *Manager) DropInStore(table tam.FileNumber) error {
	return m.stores(table + storeOffset).Drop()
}

func (m *Manager) openStored(st *tam.Statement, def Def, wait func(tam.XID) error) *stored {
	return &stored{Def: def, m: m, st: st, store: m.stores(def.File + storeOffset), wait: wait}
}

func (s *stored) Insert(row *slot.Slot) error {
	for {
		holder, err := s.take(row)
		switch {
		case holder == 0 || err != nil:
			return err
		case holder == s.st.XID || s.m.env.Transactions.Status(holder) == tam.Committed:
			return pgerr.New(pgerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, s.Name).
				WithDetail("Key %s already exists.", s.describe(row)).WithConstraint(s.Table, s.Name)
		}
		s.waits++
		if err := s.wait(holder); err != nil {
			return err
		}
	}
}

func (s *stored) build(rows iter.Seq2[*slot.Slot, error]) error {
	for row, err := range rows {
		var holder tam.XID
		if err == nil {
			holder, err = s.take(row)
		}
		if err != nil {
			return err
		}
		if holder != 0 {
			return pgerr.New(pgerr.UniqueViolation, `could not create unique index "%s"`, s.Name).
				WithDetail("Key %s is duplicated.", s.describe(row)).WithConstraint(s.Table, s.Name)
		}
	}
	return nil
}

// take adds the row's entry, or else returns the transaction that has its key.
func (s *stored) take(row *slot.Slot) (holder tam.XID, err error) {
	s.m.storing.Lock()
	defer s.m.storing.Unlock()
	old, err := s.find(row)
	if err != nil {
		return 0, err
	}
	if old != nil && s.m.env.Transactions.Status(tam.XID(be.Uint32(old))) != tam.Aborted {
		return tam.XID(be.Uint32(old)), nil
	}
	s.entries++
	s.value = be.AppendUint32(be.AppendUint32(s.value[:0], uint32(s.st.XID)), s.st.CID)
	s.value = be.AppendUint16(be.AppendUint32(s.value, row.TID().Block), row.TID().Offset)
	return 0, s.store.Set(s.key, s.value)
}

// find sets s.key to the row's key, and returns the value that it has, or nil.
func (s *stored) find(row *slot.Slot) ([]byte, error) {
	s.key = s.key[:0]
	for _, i := range s.Columns {
		v, err := row.Value(i)
		if err != nil {
			return nil, err
		}
		column := s.Desc.Column(i)
		if v.IsNull() {
			return nil, pgerr.New(pgerr.NotNullViolation,
				`null value in column "%s" of relation "%s" violates not-null constraint`, column.Name, s.Table)
		}
		s.key = column.Type.AppendKey(s.key, v)
	}
	value, found, err := s.store.Get(s.key)
	if found && len(value) != valueSize {
		return nil, pgerr.New(pgerr.IndexCorrupted, `index "%s" has an entry of %d bytes, not %d`, s.Name, len(value), valueSize)
	}
	return value, err
}

// describe returns the key of a row that find has accepted: (a, b)=(1, x).
func (s *stored) describe(row *slot.Slot) string {
	var names, values []string
	for _, i := range s.Columns {
		v, _ := row.Value(i)
		column := s.Desc.Column(i)
		names = append(names, sql.QuoteIdent(column.Name))
		values = append(values, string(column.Type.AppendText(nil, v)))
	}
	return "(" + strings.Join(names, ", ") + ")=(" + strings.Join(values, ", ") + ")"
}

func (s *stored) Report() {
	s.st.Counters.Add("index entries", s.entries)
	s.st.Counters.Add("index waits", s.waits)
}

func (s *stored) sees(value []byte) bool {
	return len(value) == valueSize && s.st.Snapshot.Visible(tam.XID(be.Uint32(value)), be.Uint32(value[4:]))
}

// check looks up each row's key, and then counts the entries.
func (s *stored) check(rows iter.Seq2[*slot.Slot, error], report func(string)) error {
	unmatched := 0
	for row, err := range rows {
		var value []byte
		if err == nil {
			value, err = s.find(row)
		}
		if err != nil {
			return err
		}
		if !s.sees(value) {
			report(fmt.Sprintf(`index "%s" has no entry for key %s of row %v`, s.Name, s.describe(row), row.TID()))
		} else if tid := tidIn(value); tid != row.TID() {
			report(fmt.Sprintf(`index "%s" has key %s of row %v pointing to %v`, s.Name, s.describe(row), row.TID(), tid))
		} else {
			unmatched--
		}
	}
	for e, err := range s.store.Scan(nil, nil) {
		if err != nil {
			return err
		}
		if s.sees(e.Value) || len(e.Value) != valueSize {
			unmatched++
		}
	}
	if unmatched > 0 {
		report(fmt.Sprintf(`index "%s" has entries that match no row: %d`, s.Name, unmatched))
	}
	return s.st.Context.Err()
}
