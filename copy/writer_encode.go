package copy

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/copy/internal/escape"
	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// encoder turns rows into bytes. It belongs to one goroutine at a time.
type encoder struct {
	options   Options
	charset   charset.Charset
	zone      *time.Location
	escaper   *escape.Escaper
	fields    []outputField
	whole     bool         // the fields are the table's columns, in order
	chosen    []slot.Datum // otherwise, their values
	shortEnds []byte       // see [integerEnds]
	scratch   []byte
	counters  counter.Set
}

// outputField is how one column is written, decided once for the statement.
type outputField struct {
	position   int // in the slot
	name       string
	typ        slot.Type
	route      route
	forceQuote bool
	after      byte // the delimiter, or the end of the line
}

// route is the way that a value takes from its datum to the output.
type route uint8

const (
	integer  route = iota // formatted in place, without asking its type how
	verbatim              // formatted in place, since it cannot need escaping
	stored                // its bytes are its text: escaped straight from the tuple
	staged                // formatted aside, then escaped, as in CopyOneRowTo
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
	e.options, e.zone = o, cmp.Or(cfg.Zone, time.UTC)
	if o.Format == CSV {
		e.escaper = escape.NewCSV(how, o.Delimiter, o.Quote, o.Escape)
	} else {
		e.escaper = escape.NewText(how, o.Delimiter)
	}
	e.charset, err = charset.Lookup(o.Encoding)
	forced, forceErr := o.ForceQuote.resolve("force_quote", cfg.Table, cfg.Desc, columns)
	if err := cmp.Or(err, forceErr); err != nil {
		return err
	}
	e.whole = len(columns) == cfg.Desc.Len() && slices.IsSorted(columns)
	for i, position := range columns {
		c, after := cfg.Desc.Column(position), o.Delimiter
		if i == len(columns)-1 {
			after = '\n'
		}
		f := outputField{position: position, name: c.Name, typ: c.Type, route: staged, forceQuote: forced[i], after: after}
		if cfg.Convert != "row" {
			f.route = e.route(c.Type.Base(), forced[i])
		}
		e.fields = append(e.fields, f)
	}
	e.shortEnds = integerEnds(e.fields)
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
		line = append(e.appendValue(line, []byte(f.name), false), f.after)
	}
	return e.endLine(line, 0)
}

// appendRows appends rows whose values lie one row after another. With an
// error, it has appended the rows before the bad one.
func (e *encoder) appendRows(buf []byte, values []slot.Datum, rows int) (_ []byte, err error) {
	values, width := e.choose(values, rows), len(e.fields)
	if e.options.Format != Binary && e.charset == charset.UTF8 && width > 0 {
		return e.appendFields(buf, values), nil // no line has work left for its end
	}
	for i := 0; i < rows && err == nil; i++ {
		if row := values[i*width:][:width]; e.options.Format == Binary {
			buf = e.appendBinaryRow(buf, row)
		} else {
			buf, err = e.endLine(e.appendFields(buf, row), len(buf))
		}
	}
	return buf, err
}

// choose returns the values that are to be written, in the order of the fields.
func (e *encoder) choose(values []slot.Datum, rows int) []slot.Datum {
	if e.whole {
		return values
	}
	e.chosen = e.chosen[:0]
	for i := range rows {
		row := values[i*(len(values)/rows):]
		for k := range e.fields {
			e.chosen = append(e.chosen, row[e.fields[k].position])
		}
	}
	return e.chosen
}

func (e *encoder) appendBinaryRow(buf []byte, values []slot.Datum) []byte {
	be := binary.BigEndian
	buf = be.AppendUint16(buf, uint16(len(values)))
	for i, d := range values {
		buf = append(buf, 0xFF, 0xFF, 0xFF, 0xFF) // the length of a NULL
		if start := len(buf); !d.IsNull() {
			buf = e.fields[i].typ.AppendBinary(buf, d)
			be.PutUint32(buf[start-4:], uint32(len(buf)-start))
		}
	}
	return buf
}

// endLine finishes the line at buf[start:], or with an error takes it back.
func (e *encoder) endLine(buf []byte, start int) ([]byte, error) {
	if len(e.fields) == 0 {
		buf = append(buf, '\n')
	}
	if e.charset == charset.UTF8 {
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

// appendFields appends the fields of whole rows, each with the byte after it.
func (e *encoder) appendFields(buf []byte, values []slot.Datum) []byte {
	for i, field := 0, 0; i < len(values); {
		f, d := &e.fields[field], values[i]
		switch {
		case d.IsNull():
			buf = append(buf, e.options.Null...)
		case e.shortEnds[field] != 0 && e.shortEnds[field+1] != 0 && isShort(d):
			var n int
			buf, n = appendShortIntegers(buf, values[i:], e.shortEnds[field:])
			i, field = i+n, field+n
			if field >= len(e.fields) {
				field %= len(e.fields)
			}
			continue
		case f.route == integer:
			buf = pgtype.AppendInt(buf, d.Int())
		case f.route == verbatim:
			buf = f.typ.AppendTextIn(buf, d, e.zone)
		case f.route == stored:
			buf = e.appendValue(buf, d.Bytes(), f.forceQuote)
		default:
			e.scratch = f.typ.AppendTextIn(e.scratch[:0], d, e.zone)
			buf = e.appendValue(buf, e.scratch, f.forceQuote)
		}
		buf = append(buf, f.after)
		i, field = i+1, field+1
		if field == len(e.fields) {
			field = 0
		}
	}
	return buf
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
