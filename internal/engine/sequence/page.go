package sequence

import (
	"encoding/binary"
	"fmt"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// Rmgr is the resource manager of a sequence's one kind of record.
const Rmgr wal.RmgrID = 15

// Desc describes a sequence's tuple.
var Desc = slot.NewDesc(
	slot.Column{Name: "last_value", Type: slot.Int8, NotNull: true},
	slot.Column{Name: "log_cnt", Type: slot.Int8, NotNull: true},
	slot.Column{Name: "is_called", Type: slot.Bool, NotNull: true},
)

// State is the values of that tuple.
type State struct {
	Last   int64
	Spare  int64 // log_cnt: the numbers after Last that the WAL counts as gone
	Called bool  // Last has been handed out; if not, it is the next
}

// Values returns the state as a row of [Desc].
func (s State) Values() []slot.Datum {
	return []slot.Datum{slot.IntDatum(s.Last), slot.IntDatum(s.Spare), slot.BoolDatum(s.Called)}
}

const (
	magic     = 0x1717
	frozenXID = 2

	lastAt, spareAt, calledAt, tupleSize = 24, 32, 40, 41

	// A record's locator names the tablespace and database that [wal.BlockRef] does.
	tablespace, database, locatorSize = 1663, 5, 12
)

var le = binary.LittleEndian

func (s State) tuple() []byte {
	tuple := slot.Form(new(slot.Arena), Desc, s.Values())
	tuple.Stamp(frozenXID, 0, slot.TID{Offset: 1}, slot.XminFrozen|slot.XmaxInvalid)
	return tuple
}

func readState(tuple []byte) State {
	return State{int64(le.Uint64(tuple[lastAt:])), int64(le.Uint64(tuple[spareAt:])), tuple[calledAt] != 0}
}

func (s State) storeIn(tuple []byte) {
	le.PutUint64(tuple[lastAt:], uint64(s.Last))
	le.PutUint64(tuple[spareAt:], uint64(s.Spare))
	tuple[calledAt] = byte(slot.BoolDatum(s.Called).Int())
}

func initPage(p *page.Page, tuple []byte) {
	p.InitSpecial(4)
	le.PutUint32(p[p.Special():], magic)
	copy(p.Add(tupleSize), tuple)
}

// tupleOn returns a sequence's tuple, or nil if the page is not a sequence's.
func tupleOn(p *page.Page) []byte {
	const specialAt = page.Size - 8
	if p.Special() != specialAt || le.Uint32(p[specialAt:]) != magic || p.Items() != 1 {
		return nil
	}
	if tuple := p.Tuple(1); len(tuple) == tupleSize {
		return tuple
	}
	return nil
}

// Records is the [wal.Describer] of a sequence's records.
type Records struct{}

// Kind implements [wal.Describer].
func (Records) Kind(*wal.Record) string { return "LOG" }

// Describe implements [wal.Describer].
func (Records) Describe(rec *wal.Record) (d wal.Description, _ error) {
	if len(rec.Blocks) != 1 || len(rec.Main) != locatorSize+tupleSize {
		return d, pgerr.New(pgerr.DataCorrupted, "invalid sequence record at %v", rec.LSN)
	}
	d.Summary = fmt.Sprint("last_value: ", readState(rec.Main[locatorSize:]).Last)
	d.Main = []wal.Field{
		{Name: "locator", Size: locatorSize, Form: wal.Local, Note: "The sequence's tablespace, database and file."},
		{Name: "tuple header", Size: lastAt, Note: "The record holds the page's only tuple, whole."},
		{Name: "last_value", Size: 8, Note: "Where the sequence resumes after a crash."},
		{Name: "log_cnt", Size: 8, Note: "How many numbers may follow without a record."},
		{Name: "is_called", Size: 1, Note: "Whether last_value has been handed out."},
	}
	return d, nil
}

// Redo applies a record after a crash.
func Redo(pool *bufmgr.Pool, rec *wal.Record) error {
	if _, err := (Records{}).Describe(rec); err != nil {
		return err
	}
	return pool.Redo(rec, &rec.Blocks[0], func(b *bufmgr.Buffer) error {
		initPage(b.Page, rec.Main[locatorSize:])
		return nil
	})
}
