package heapwal

import (
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/wal"
)

// Records is the [wal.Describer] of the heap's records.
type Records struct{}

var names = map[wal.RmgrID][8]string{
	Heap:  {"INSERT", "DELETE", "UPDATE", "TRUNCATE", "HOT_UPDATE", "HEAP_CONFIRM", "LOCK", "INPLACE"},
	Heap2: {"REWRITE", "PRUNE_ON_ACCESS", "PRUNE_VACUUM_SCAN", "PRUNE_VACUUM_CLEANUP", "VISIBLE", "MULTI_INSERT", "LOCK_UPDATED", "NEW_CID"},
}

// Kind returns a heap record's name as pg_waldump prints it, such as "MULTI_INSERT+INIT".
func (Records) Kind(rec *wal.Record) string {
	name := names[rec.Rmgr][kindOf(rec).Info>>4]
	if rec.Info&InitPage != 0 {
		name += "+INIT"
	}
	return name
}

var (
	itemField  = wal.Field{Name: "item", Size: 2, Note: "The line pointer that a tuple gets."}
	flagsField = wal.Field{Name: "flags", Size: 1, Form: wal.Bits,
		Note: "0x1: the page is no longer all-visible. 0x2: the last record of its batch. 0x8: fit for logical decoding. 0x20: all on the page is frozen."}
)

func padding(size int) wal.Field { return wal.Field{Size: size, Form: wal.Padding} }

// mainFields lays out each kind's main data. A MULTI_INSERT's items follow.
var mainFields = map[Kind][]wal.Field{
	Insert:      {itemField, flagsField},
	MultiInsert: {flagsField, padding(1), {Name: "ntuples", Size: 2, Note: "How many tuples the record holds."}},
	Lock: {
		{Name: "xmax", Size: 4, Form: wal.Local, Note: "The transaction that locks the row."},
		{Name: "item", Size: 2, Note: "The row's line pointer."},
		{Name: "infobits", Size: 1, Form: wal.Bits, Note: "0x2: xmax only locks the row. 0x8: FOR KEY SHARE."},
		{Name: "flags", Size: 1, Form: wal.Bits, Note: "0x1: the page is no longer all-frozen."},
	},
	Visible: {
		{Name: "horizon", Size: 4, Note: "The newest transaction on the page, or 0 if all is frozen."},
		{Name: "flags", Size: 1, Form: wal.Bits, Note: "0x1: everyone sees all on the page. 0x2: all is frozen."},
	},
}

// Describe implements [wal.Describer].
func (Records) Describe(rec *wal.Record) (wal.Description, error) {
	var c Change
	if err := c.Decode(rec); err != nil {
		return wal.Description{}, err
	}
	main := mainFields[c.Kind]
	if c.Kind == MultiInsert {
		main = slices.Concat(main, slices.Repeat([]wal.Field{itemField}, len(rec.Main[4:])/2))
	}
	return wal.Description{Summary: c.String(), Main: main, Data: [][]wal.Field{c.tupleFields()}}, nil
}

// String describes the change in pg_waldump's words.
func (c *Change) String() string {
	switch c.Kind {
	case Insert:
		return fmt.Sprintf("off: %d, flags: 0x%02X", c.Items[0], c.Flags)
	case MultiInsert:
		return fmt.Sprintf("ntuples: %d, flags: 0x%02X", len(c.Items), c.Flags)
	case Visible:
		return fmt.Sprintf("flags: 0x%02X", c.Flags)
	case Lock:
		return fmt.Sprintf("xmax: %d, off: %d, flags: 0x%02X", c.Locker, c.Items[0], c.Flags)
	}
	return ""
}

func (c *Change) tupleFields() (fields []wal.Field) {
	odd := 0
	for i, body := range c.Bodies {
		group, tuple := fmt.Sprint("tuple ", c.Items[i]), wal.Field{Size: len(body), Form: wal.TupleBody}
		if c.Kind == Insert {
			tuple.Group = group
			return []wal.Field{tuple}
		}
		fields = append(fields, padding(odd), wal.Field{Group: group, Name: "datalen", Size: 2, Note: "The length of this tuple after its hoff."}, tuple)
		odd = len(body) % 2
	}
	return fields
}
