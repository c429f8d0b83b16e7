package heapwal

import (
	"fmt"

	"github.com/tamsim/tamsim/wal"
)

// Records is the [wal.Describer] of the heap's records.
type Records struct{}

// Kind implements [wal.Describer].
func (Records) Kind(rec *wal.Record) string { return Name(rec) }

var (
	itemField  = wal.Field{Name: "item", Size: 2, Note: "The line pointer that a tuple gets."}
	flagsField = wal.Field{Name: "flags", Size: 1, Form: wal.Bits,
		Note: "0x1: the page is no longer all-visible. 0x2: the last record of its batch. 0x8: fit for logical decoding. 0x20: all on the page is frozen."}
)

func padding(size int) wal.Field { return wal.Field{Size: size, Form: wal.Padding} }

// Describe implements [wal.Describer].
func (Records) Describe(rec *wal.Record) (d wal.Description, _ error) {
	var c Change
	if err := c.Decode(rec); err != nil {
		return d, err
	}
	switch c.Kind {
	case KindInsert:
		d.Main = []wal.Field{itemField, flagsField}
	case KindMultiInsert:
		d.Main = []wal.Field{flagsField, padding(1), {Name: "ntuples", Size: 2, Note: "How many tuples the record holds."}}
		for range len(rec.Main[4:]) / 2 {
			d.Main = append(d.Main, itemField)
		}
	case KindLock:
		d.Main = []wal.Field{
			{Name: "xmax", Size: 4, Form: wal.Local, Note: "The transaction that locks the row."},
			{Name: "item", Size: 2, Note: "The row's line pointer."},
			{Name: "infobits", Size: 1, Form: wal.Bits, Note: "0x2: xmax only locks the row. 0x8: FOR KEY SHARE."},
			{Name: "flags", Size: 1, Form: wal.Bits, Note: "0x1: the page is no longer all-frozen."},
		}
	case KindVisible:
		d.Main = []wal.Field{
			{Name: "horizon", Size: 4, Note: "The newest transaction on the page, or 0 if all is frozen."},
			{Name: "flags", Size: 1, Form: wal.Bits, Note: "0x1: everyone sees all on the page. 0x2: all is frozen."},
		}
	}
	d.Summary, d.Data = c.String(), [][]wal.Field{c.tupleFields()}
	return d, nil
}

func (c *Change) tupleFields() (fields []wal.Field) {
	odd := 0
	for i, body := range c.Bodies {
		group, tuple := fmt.Sprint("tuple ", c.Items[i]), wal.Field{Size: len(body), Form: wal.TupleBody}
		if c.Kind == KindInsert {
			tuple.Group = group
			return []wal.Field{tuple}
		}
		fields = append(fields, padding(odd), wal.Field{Group: group, Name: "datalen", Size: 2, Note: "The length of this tuple after its hoff."}, tuple)
		odd = len(body) % 2
	}
	return fields
}
