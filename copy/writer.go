package copy

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/copy/internal/escape"
	"github.com/tamsim/tamsim/copy/internal/spool"
	"github.com/tamsim/tamsim/internal/counter"
	"github.com/tamsim/tamsim/internal/pgerr"
	"github.com/tamsim/tamsim/internal/simd"
	"github.com/tamsim/tamsim/slot"
)

// WriterKind names a way of escaping values. All give the same bytes.
type WriterKind string

var escapeMethods = map[WriterKind]escape.Method{"scalar": escape.Scalar, "v4": escape.Skip, "mask": escape.Mask}

// WriterKinds lists the kinds: "scalar" is PostgreSQL 18's loop over bytes,
// "v4" skips to the next special with 16-byte vectors, and "mask" vectorises
// the escaping itself.
func WriterKinds() []WriterKind { return []WriterKind{"scalar", "v4", "mask"} }

// WriterConfig says what a [Writer] writes, and how.
type WriterConfig struct {
	Table   string // for messages; "" for a query
	Desc    *slot.Desc
	Columns []string // none means all
	Options Options

	Writer   WriterKind // "" means "mask"
	SIMD     simd.Level
	Counters *counter.Set // may be nil

	// RowPerWrite gives the destination each row in a call of its own, on the
	// caller's goroutine, as the protocol's CopyData messages need.
	RowPerWrite bool
}

// Writer is COPY TO. It gathers rows into large writes, which it makes on
// another goroutine while it formats the next rows. So its user must end with
// [Writer.Close], or after a failure with [Writer.Flush], before it touches the
// destination again.
type Writer struct {
	out     *spool.Spool
	options Options
	charset charset.Charset
	escaper *escape.Escaper
	fields  []outputField
	scratch []byte
}

const (
	writeSize = 256 << 10 // large enough to hide a system call, small enough to stay in the cache

	// binaryHeader is the signature, no flags and no extension.
	binaryHeader = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
)

// NewWriter returns a Writer to dst. It does not write to dst itself.
func NewWriter(dst io.Writer, cfg WriterConfig) (*Writer, error) {
	method, ok := escapeMethods[cmp.Or(cfg.Writer, "mask")]
	if !ok {
		return nil, pgerr.New(pgerr.InvalidParameterValue, `COPY writer "%s" not recognized`, cfg.Writer)
	}
	o := cfg.Options
	encoding, err := charset.Lookup(o.Encoding)
	if err != nil {
		return nil, err
	}
	w := &Writer{out: spool.New(dst, writeSize), options: o, charset: encoding}
	if cfg.RowPerWrite {
		w.out = spool.New(dst, 0)
	}
	how := escape.Config{Method: method, SIMD: cfg.SIMD, Counters: cmp.Or(cfg.Counters, new(counter.Set))}
	if o.Format == CSV {
		w.escaper = escape.NewCSV(how, o.Delimiter, o.Quote, o.Escape)
	} else {
		w.escaper = escape.NewText(how, o.Delimiter)
	}
	if err := w.planFields(cfg); err != nil {
		return nil, err
	}
	return w, w.queueHeader(cfg.Desc)
}

func (w *Writer) queueHeader(desc *slot.Desc) error {
	switch {
	case w.options.Format == Binary:
		w.out.Hold(append(w.out.Buffer(), binaryHeader...))
	case w.options.Header != HeaderOff:
		var line []byte
		for _, f := range w.fields {
			line = w.appendValue(line, []byte(desc.Column(f.column).Name), false)
			line = append(line, w.options.Delimiter)
		}
		line, err := w.endLine(line, 0)
		if err != nil {
			return err
		}
		w.out.HoldAlone(line)
	}
	return nil
}

// Write writes the slot's row. A row that fails leaves no bytes.
func (w *Writer) Write(s *slot.Slot) error {
	values, err := s.Values()
	if err != nil {
		return err
	}
	buf := w.out.Buffer()
	if w.options.Format == Binary {
		return w.out.Commit(w.appendBinaryRow(buf, values))
	}
	if buf, err = w.endLine(w.appendFields(buf, values), len(buf)); err != nil {
		return err
	}
	return w.out.Commit(buf)
}

// endLine finishes the line at buf[start:], in which a delimiter follows every
// field. Escapes are ASCII in every encoding, so it converts the line whole.
func (w *Writer) endLine(buf []byte, start int) (_ []byte, err error) {
	if len(w.fields) > 0 {
		buf = buf[:len(buf)-1]
	}
	buf = append(buf, '\n')
	if w.charset != charset.UTF8 {
		w.scratch = append(w.scratch[:0], buf[start:]...)
		buf, err = w.charset.Encode(buf[:start], w.scratch)
	}
	return buf, err
}

func (w *Writer) appendBinaryRow(buf []byte, values []slot.Datum) []byte {
	be := binary.BigEndian
	buf = be.AppendUint16(buf, uint16(len(w.fields)))
	for _, f := range w.fields {
		buf = append(buf, 0xFF, 0xFF, 0xFF, 0xFF) // the length of a NULL
		if d := values[f.column]; !d.IsNull() {
			start := len(buf)
			buf = f.typ.AppendBinary(buf, d)
			be.PutUint32(buf[start-4:], uint32(len(buf)-start))
		}
	}
	return buf
}

// Flush returns once the destination has every row written so far.
func (w *Writer) Flush() error { return w.out.Flush() }

// Close marks the data as complete, and flushes. The destination stays open.
func (w *Writer) Close() error {
	if w.options.Format == Binary {
		w.out.Hold(append(w.out.Buffer(), 0xFF, 0xFF))
	}
	return w.Flush()
}
