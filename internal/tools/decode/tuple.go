package decode

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/slot"
)

// Tuple names every byte of a heap tuple that is on no page.
func Tuple(tuple slot.Tuple, desc *slot.Desc) Part {
	c := &cutter{bytes: tuple}
	c.begin("tuple")
	c.tuple(len(tuple), desc)
	return c.parts[0]
}

// tuple cuts a heap tuple that ends at the given offset.
func (c *cutter) tuple(end int, desc *slot.Desc) {
	tuple := slot.Tuple(c.bytes[c.at:end])
	if len(tuple) <= slot.TupleHeaderSize {
		c.until(Meaning{"item", Data, "It is too short for a heap tuple."}, end)
		return
	}
	c.number(Meaning{"xmin", Header, "The transaction that inserted the row. The row is visible once that has committed."}, 4)
	c.number(Meaning{"xmax", Header, "The transaction that last locked the row, or 0. In PostgreSQL, also one that deleted it."}, 4)
	c.number(Meaning{"cid", Header, "Which command of its transaction inserted the row."}, 4)
	c.tid(Meaning{"ctid", Header, "The row's own address: its block and its line pointer."})
	c.tupleBody(tuple, desc)
}

// tupleBody cuts a tuple from infomask2 on, which is as much as the WAL has.
func (c *cutter) tupleBody(tuple slot.Tuple, desc *slot.Desc) {
	c.number(Meaning{"infomask2", Header, "The number of columns."}, 2)
	c.bits(Meaning{"infomask", Header, "Flags. 0x1: has a NULL. 0x2: has a value of varying length. 0x800: not deleted."}, 2)
	hoff := min(c.number(Meaning{"hoff", Header, "Where in the tuple the values begin."}, 1), len(tuple))
	start := c.at - slot.TupleHeaderSize
	if tuple.Infomask()&slot.HasNulls != 0 {
		c.until(nullBitmap, start+hoff)
	}
	c.until(alignment, start+hoff)
	c.columns(tuple, desc)
	c.until(Meaning{"values", Data, "Their types are not known here."}, start+len(tuple))
}

var nullBitmap = Meaning{"null bitmap", Header, "A bit for each column, set if it has a value. A NULL takes no other space."}

// columns cuts the values of a tuple, which are the next bytes.
func (c *cutter) columns(tuple slot.Tuple, desc *slot.Desc) {
	stored, texts, _ := Values(tuple, desc) // if they do not fit desc, they stay uncut
	start := c.at
	for i, datum := range stored {
		if datum.IsNull() {
			continue
		}
		column := desc.Column(i)
		size, first := column.Type.Len(), c.peek(1)
		if short := size < 0 && first&1 != 0; !short {
			c.take(alignment, -(c.at-start)&(column.Type.Align()-1), "")
		}
		if size < 0 {
			size = len(datum.Bytes())
			c.varlenaHeader(datum)
		}
		c.take(Meaning{column.Name, Data, "A column of type " + column.Type.String() + "."}, size, texts[i])
	}
}

func (c *cutter) varlenaHeader(datum slot.Datum) {
	size := 4
	switch {
	case datum.Toast() == slot.External:
		size = 2
	case c.peek(1)&1 != 0:
		size = 1
	}
	c.take(Meaning{"length", Header, "A value of varying length opens with its size and its form."}, size, bytesText(len(datum.Bytes())))
}

// Values returns a tuple's values as they are stored, and as text that is cut short
// if it is long. Without a desc it returns none.
func Values(tuple slot.Tuple, desc *slot.Desc) (datums []slot.Datum, texts []string, err error) {
	if desc == nil {
		return nil, nil, nil
	}
	// PostgreSQL adds a column to a table without adding it to the old rows.
	const columnBits = 0x07FF
	if n := int(tuple.Infomask2() & columnBits); n < desc.Len() {
		desc = slot.NewDesc(desc.Columns()[:n]...)
	}
	row := slot.New(desc, nil)
	row.StoreHeap(tuple)
	stored, err := row.Stored()
	if err != nil {
		return nil, nil, err
	}
	for i, datum := range slices.Clone(stored) { // since reading a value expands it in the slot
		datums, texts = append(datums, datum), append(texts, valueText(row, i, datum))
	}
	return datums, texts, nil
}

func bytesText(n int) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprint(n, " bytes")
}

// shownBytes is how much of a long value is shown.
const shownBytes = 48

// valueText returns a column of the slot as text, cut short if it is long.
// Stored is the column as [slot.Slot.Stored] gave it.
func valueText(s *slot.Slot, column int, stored slot.Datum) string {
	if stored.IsNull() {
		return "NULL"
	}
	t, note := s.Desc().Column(column).Type, ""
	if t.Len() < 0 {
		switch stored.Toast() {
		case slot.External:
			return describePointer(stored.Bytes())
		case slot.Compressed:
			note = fmt.Sprintf(" (compressed to %d)", len(stored.Bytes()))
		}
	}
	value, err := s.Value(column)
	if err != nil {
		return fmt.Sprintf("(%s)", pgerr.From(err).Message)
	}
	if t.Base() == slot.Numeric && !numeric.Numeric(value.Bytes()).Valid() {
		return Hex(value.Bytes()) + " (not a numeric)"
	}
	return Abbreviate(string(t.AppendText(nil, value)), shownBytes) + note
}

func describePointer(pointer []byte) string {
	const (
		varlenaHeader = 4
		sizeBits      = 1<<30 - 1
	)
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint32(pointer[4*i:])) }
	return fmt.Sprintf("(%d bytes, stored in %d as value %d of TOAST relation %d)",
		field(0)-varlenaHeader, field(1)&sizeBits, field(2), field(3))
}

// Abbreviate cuts a value short, and quotes one that could be taken for
// something else or would upset a terminal.
func Abbreviate(value string, most int) string {
	cut := min(len(value), most)
	for cut > 0 && cut < len(value) && !utf8.RuneStart(value[cut]) {
		cut--
	}
	text := value[:cut]
	if text == "" || text == "NULL" || text != strings.TrimSpace(text) || !utf8.ValidString(text) ||
		strings.ContainsFunc(text, func(r rune) bool { return r == '|' || !strconv.IsPrint(r) }) {
		text = strconv.Quote(text)
	}
	if cut < len(value) {
		text += fmt.Sprintf("... (%d bytes)", len(value))
	}
	return text
}

// Hex returns bytes as a bytea, cut short if they are many.
func Hex(data []byte) string {
	if len(data) > shownBytes/2 {
		return fmt.Sprintf(`\x%x... (%d bytes)`, data[:shownBytes/2], len(data))
	}
	return fmt.Sprintf(`\x%x`, data)
}
