package copy

import (
	"strings"

	"github.com/tamsim/tamsim/internal/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// outputField is how one column is written, decided once for the statement.
type outputField struct {
	column     int
	typ        slot.Type
	route      route
	forceQuote bool
}

// route is the way that a value takes from its datum to the output.
type route uint8

const (
	integer  route = iota // formatted in place, without asking its type how
	verbatim              // formatted in place, since it cannot need escaping
	stored                // its bytes are its text: escaped straight from the tuple
	staged                // formatted aside, then escaped
)

// alphabets holds every character that a type's output can contain.
var alphabets = map[slot.Type]string{
	slot.Bool: "tf", slot.UUID: digits + "abcdef-",
	slot.Int2: digits + "-", slot.Int4: digits + "-", slot.Int8: digits + "-",
	slot.Float4: fractional, slot.Float8: fractional, slot.Numeric: fractional,
	slot.Date: calendar, slot.Timestamp: calendar, slot.TimestampTZ: calendar,
}

const (
	digits     = "0123456789"
	fractional = digits + "+-.e" + "NaN" + "Infinity"
	calendar   = digits + "+-.: " + "BC" + "infinity"
)

func (w *Writer) planFields(cfg WriterConfig) error {
	columns, err := resolveColumns(cfg.Table, cfg.Desc, cfg.Columns)
	if err != nil {
		return err
	}
	forced, err := w.options.ForceQuote.resolve("force_quote", cfg.Table, cfg.Desc, columns)
	if err != nil {
		return err
	}
	for i, column := range columns {
		typ := cfg.Desc.Column(column).Type
		w.fields = append(w.fields, outputField{column, typ, w.route(typ.Base(), forced[i]), forced[i]})
	}
	return nil
}

func (w *Writer) route(base slot.Type, forceQuote bool) route {
	switch {
	case base == slot.Text, base == slot.Varchar, base == slot.Char, base == slot.JSON:
		return stored
	case forceQuote || !w.neverEscapes(base):
		return staged
	case base == slot.Int2, base == slot.Int4, base == slot.Int8:
		return integer
	}
	return verbatim
}

// neverEscapes reports whether all of a type's values are written as they are.
// It depends on the options: a timestamp is not, with DELIMITER ':', nor an
// integer in CSV with NULL '0'.
func (w *Writer) neverEscapes(base slot.Type) bool {
	alphabet, known := alphabets[base]
	null := w.options.Null
	mayLookNull := w.options.Format == CSV && null != "" && strings.Trim(null, alphabet) == ""
	return known && !mayLookNull && w.escaper.Leaves(alphabet)
}

// appendFields appends each field, and a delimiter after it.
func (w *Writer) appendFields(buf []byte, values []slot.Datum) []byte {
	delimiter := w.options.Delimiter
	for i := range w.fields {
		f := &w.fields[i]
		switch d := values[f.column]; {
		case d.IsNull():
			buf = append(buf, w.options.Null...)
		case f.route == integer:
			buf = pgtype.AppendInt(buf, d.Int())
		case f.route == verbatim:
			buf = f.typ.AppendText(buf, d)
		case f.route == stored:
			buf = w.appendValue(buf, d.Bytes(), f.forceQuote)
		default:
			w.scratch = f.typ.AppendText(w.scratch[:0], d)
			buf = w.appendValue(buf, w.scratch, f.forceQuote)
		}
		buf = append(buf, delimiter)
	}
	return buf
}

// appendValue appends text that is not NULL. CSV also quotes what a reader
// would take for NULL, or an older one for the end of the data.
func (w *Writer) appendValue(buf, text []byte, forceQuote bool) []byte {
	switch {
	case w.options.Format == Text:
		return w.escaper.AppendEscaped(buf, text)
	case forceQuote, string(text) == w.options.Null, len(w.fields) == 1 && string(text) == `\.`:
		return w.escaper.AppendQuoted(buf, text)
	}
	return w.escaper.AppendField(buf, text)
}
