package escape

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/simd"
)

// Method is a way of finding and escaping specials.
type Method uint8

// The methods; the package comment compares them.
const (
	Mask Method = iota
	Scalar
	Skip
)

// Config says how an [Escaper] does its work.
type Config struct {
	Method   Method
	SIMD     simd.Level
	Counters *counter.Set
}

// Escaper appends values in one dialect. It belongs to one goroutine.
type Escaper struct {
	Config
	vector bool // assembly may run

	escaped *set // bytes that get a prefix
	trigger *set // bytes that keep a value from being written as it is

	csv              bool
	delimiter, quote byte
}

// NewText returns an Escaper for the text format. The delimiter is ASCII.
func NewText(cfg Config, delimiter byte) *Escaper {
	s := newTextSet(delimiter)
	return &Escaper{Config: cfg, vector: cfg.SIMD.Resolve() != simd.Off, escaped: s, trigger: s, delimiter: delimiter}
}

// NewCSV returns an Escaper for CSV. The three characters are ASCII.
func NewCSV(cfg Config, delimiter, quote, escape byte) *Escaper {
	return &Escaper{
		Config: cfg, vector: cfg.SIMD.Resolve() != simd.Off, csv: true, delimiter: delimiter, quote: quote,
		escaped: newSet(escape, quote, escape), trigger: newSet(0, delimiter, quote, '\n', '\r'),
	}
}

// Leaves reports whether every value spelled with these ASCII characters is
// written as it is.
func (e *Escaper) Leaves(alphabet string) bool {
	return !slices.ContainsFunc([]byte(alphabet), e.trigger.has)
}

// slack is how far past the end of its output a kernel may store.
const slack = 64

// room returns dst with space for n bytes of which every one is special.
func room(dst []byte, n int) []byte { return slices.Grow(dst, 2*n+slack) }

// shortValue is the length below which a call into assembly costs more than
// looking at the bytes.
const shortValue = 6

// AppendEscaped appends value with a prefix before each special.
func (e *Escaper) AppendEscaped(dst, value []byte) []byte {
	dst = room(dst, len(value))
	out := dst[len(dst):cap(dst)]
	var n int
	switch {
	case e.Method == Mask && e.vector && len(value) >= shortValue:
		n = spreadVector(out, value, e.escaped)
		e.Counters.BytesScannedVector += int64(len(value))
	case e.Method == Mask:
		n = spreadPlain(out, value, e.escaped)
		e.Counters.BytesScannedScalar += int64(len(value))
	case e.Method == Skip && len(value) > skipWidth:
		n = e.escapeSkipping(out, value)
	default:
		n = e.escapeBytes(out, value)
		e.Counters.BytesScannedScalar += int64(len(value))
	}
	return dst[:len(dst)+n]
}

// AppendQuoted appends value as a CSV field in quotes.
func (e *Escaper) AppendQuoted(dst, value []byte) []byte {
	return append(e.AppendEscaped(append(dst, e.quote), value), e.quote)
}

// AppendField appends value as a CSV field, in quotes if its bytes need them.
func (e *Escaper) AppendField(dst, value []byte) []byte {
	var clean int
	switch {
	case e.Method == Mask && e.vector && len(value) >= shortValue:
		// Copy in the hope that no quotes are needed, which saves a pass.
		dst = room(dst, len(value))
		clean = copyCleanVector(dst[len(dst):cap(dst)], value, e.trigger)
		e.Counters.BytesScannedVector += int64(clean)
		if clean == len(value) {
			return dst[:len(dst)+clean]
		}
	case e.Method == Skip && len(value) > skipWidth:
		clean = e.findSkipping(value)
	default:
		clean = e.beforeQuoting(value)
		e.Counters.BytesScannedScalar += int64(clean)
	}
	if clean == len(value) {
		return append(dst, value...)
	}
	return e.AppendQuoted(dst, value)
}

// escapeSkipping is Skip: vectors while a whole one is left, then bytes.
func (e *Escaper) escapeSkipping(out, value []byte) int {
	var read, written, skipped int
	if e.vector {
		read, written = skipEscapeVector(out, value, e.escaped)
		skipped = read - (written - read) // each special was handled by itself
	} else {
		read, written = skipEscapePlain(out, value, e.escaped)
	}
	e.Counters.BytesScannedVector += int64(skipped)
	e.Counters.BytesScannedScalar += int64(len(value) - skipped)
	return written + e.escapeBytes(out[written:], value[read:])
}

// findSkipping is Skip's first pass over a CSV value.
func (e *Escaper) findSkipping(value []byte) int {
	var skipped int
	if e.vector {
		skipped = skipFindVector(value, e.trigger)
	}
	rest := e.beforeQuoting(value[skipped:])
	e.Counters.BytesScannedVector += int64(skipped)
	e.Counters.BytesScannedScalar += int64(rest)
	return skipped + rest
}
