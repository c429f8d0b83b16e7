package copy

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/copy/internal/escape"
	"github.com/tamsim/tamsim/internal/counter"
	"github.com/tamsim/tamsim/internal/pgerr"
	"github.com/tamsim/tamsim/internal/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// encoder turns rows into bytes. It belongs to one goroutine at a time.
type encoder struct {
	options  Options
	charset  charset.Charset
	escaper  *escape.Escaper
	fields   []outputField
	scratch  []byte
	counters counter.Set
}

// outputField is how one column is written, decided once for the statement.
type outputField struct {
	position   int // in the slot
	name       string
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

// plan readies e for the columns at these positions.
func (e *encoder) plan(cfg WriterConfig, columns []int) (err error) {
	method, ok := escapeMethods[cmp.Or(cfg.Writer, "mask")]
	if !ok {
		return pgerr.New(pgerr.InvalidParameterValue, `COPY writer "%s" not recognized`, cfg.Writer)
	}
	o, how := cfg.Options, escape.Config{Method: method, SIMD: cfg.SIMD, Counters: &e.counters}
	if e.options = o; o.Format == CSV {
		e.escaper = escape.NewCSV(how, o.Delimiter, o.Quote, o.Escape)
	} else {
		e.escaper = escape.NewText(how, o.Delimiter)
	}
	if e.charset, err = charset.Lookup(o.Encoding); err != nil {
		return err
	}
	forced, err := o.ForceQuote.resolve("force_quote", cfg.Table, cfg.Desc, columns)
	if err != nil {
		return err
	}
	for i, position := range columns {
		c := cfg.Desc.Column(position)
		e.fields = append(e.fields, outputField{position, c.Name, c.Type, e.route(c.Type.Base(), forced[i]), forced[i]})
	}
	return nil
}

func (e *encoder) route(base slot.Type, forceQuote bool) route {
	switch {
	case base == slot.Text, base == slot.Varchar, base == slot.Char, base == slot.JSON:
		return stored
	case forceQuote || !e.neverEscapes(base):
		return staged
	case base == slot.Int2, base == slot.Int4, base == slot.Int8:
		return integer
	}
	return verbatim
}

// neverEscapes reports whether all of a type's values are written as they are.
// It depends on the options: a timestamp is not, with DELIMITER ':', nor an
// integer in CSV with NULL '0'.
func (e *encoder) neverEscapes(base slot.Type) bool {
	alphabet, known := alphabets[base]
	null := e.options.Null
	mayLookNull := e.options.Format == CSV && null != "" && strings.Trim(null, alphabet) == ""
	return known && !mayLookNull && e.escaper.Leaves(alphabet)
}

// header returns what goes before the first row, or nil.
func (e *encoder) header() (line []byte, err error) {
	switch {
	case e.options.Format == Binary:
		return []byte(binaryHeader), nil
	case e.options.Header == HeaderOff:
		return nil, nil
	}
	for _, f := range e.fields {
		line = append(e.appendValue(line, []byte(f.name), false), e.options.Delimiter)
	}
	return e.endLine(line, 0)
}

// appendRow appends a row, or with an error nothing.
func (e *encoder) appendRow(buf []byte, values []slot.Datum) ([]byte, error) {
	if e.options.Format == Binary {
		return e.appendBinaryRow(buf, values), nil
	}
	return e.endLine(e.appendFields(buf, values), len(buf))
}

func (e *encoder) appendBinaryRow(buf []byte, values []slot.Datum) []byte {
	be := binary.BigEndian
	buf = be.AppendUint16(buf, uint16(len(e.fields)))
	for _, f := range e.fields {
		buf = append(buf, 0xFF, 0xFF, 0xFF, 0xFF) // the length of a NULL
		if start, d := len(buf), values[f.position]; !d.IsNull() {
			buf = f.typ.AppendBinary(buf, d)
			be.PutUint32(buf[start-4:], uint32(len(buf)-start))
		}
	}
	return buf
}

// endLine finishes the line at buf[start:], in which a delimiter follows every
// field.
func (e *encoder) endLine(buf []byte, start int) ([]byte, error) {
	if len(e.fields) > 0 {
		buf = buf[:len(buf)-1]
	}
	if buf = append(buf, '\n'); e.charset == charset.UTF8 {
		return buf, nil
	}
	// Escapes are ASCII in every encoding, so the line is converted whole.
	e.scratch = append(e.scratch[:0], buf[start:]...)
	converted, err := e.charset.Encode(buf[:start], e.scratch)
	if err != nil {
		return buf[:start], err
	}
	return converted, nil
}

// appendFields appends each field, and a delimiter after it.
func (e *encoder) appendFields(buf []byte, values []slot.Datum) []byte {
	delimiter := e.options.Delimiter
	for i := 0; i < len(e.fields); i++ {
		if e.fields[i].route == integer {
			if buf, i = e.appendShortIntegers(buf, values, i); i == len(e.fields) {
				break
			}
		}
		f := &e.fields[i]
		switch d := values[f.position]; {
		case d.IsNull():
			buf = append(buf, e.options.Null...)
		case f.route == integer:
			buf = pgtype.AppendInt(buf, d.Int())
		case f.route == verbatim:
			buf = f.typ.AppendText(buf, d)
		case f.route == stored:
			buf = e.appendValue(buf, d.Bytes(), f.forceQuote)
		default:
			e.scratch = f.typ.AppendText(e.scratch[:0], d)
			buf = e.appendValue(buf, e.scratch, f.forceQuote)
		}
		buf = append(buf, delimiter)
	}
	return buf
}

// appendShortIntegers takes the fields from first on for as long as they are
// integers of up to eight digits, and returns the next. Its loop calls nothing,
// so it keeps everything in registers.
func (e *encoder) appendShortIntegers(buf []byte, values []slot.Datum, first int) (_ []byte, next int) {
	const room = 8 + 1
	fields, delimiter, end := e.fields, e.options.Delimiter, len(buf)
	buf = slices.Grow(buf, room*(len(fields)-first))
	for next = first; next < len(fields); next++ {
		f := &fields[next]
		d := values[f.position]
		if f.route != integer || d.IsNull() || uint64(d.Int()) >= 1e8 {
			break
		}
		digits, n := pgtype.ShortDigits(uint64(d.Int()))
		out := buf[end : end+room]
		binary.LittleEndian.PutUint64(out, digits)
		out[n] = delimiter
		end += n + 1
	}
	return buf[:end], next
}

// appendValue appends text that is not NULL. CSV also quotes what a reader
// would take for NULL, or an older one for the end of the data.
func (e *encoder) appendValue(buf, text []byte, forceQuote bool) []byte {
	switch {
	case e.options.Format == Text:
		return e.escaper.AppendEscaped(buf, text)
	case forceQuote, string(text) == e.options.Null, len(e.fields) == 1 && string(text) == `\.`:
		return e.escaper.AppendQuoted(buf, text)
	}
	return e.escaper.AppendField(buf, text)
}
