package decode

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/slot"
)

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
	return abbreviate(t.AppendText(nil, value)) + note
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

// abbreviate cuts a value short, and quotes one that could be taken for
// something else or would upset a terminal.
func abbreviate(value []byte) string {
	cut := min(len(value), shownBytes)
	for cut > 0 && cut < len(value) && !utf8.RuneStart(value[cut]) {
		cut--
	}
	text := string(value[:cut])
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
