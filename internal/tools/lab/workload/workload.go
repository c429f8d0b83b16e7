// Package workload generates the tables that the experiments load.
//
// A workload is a pure function of the row number, so a run needs no data
// files and every machine loads the same bytes. Those bytes are exactly what
// COPY TO prints for the table, which makes each workload a round-trip test
// as well. The package imports nothing of the engine: any test can use it.
package workload

import (
	"bufio"
	"bytes"
	"io"
	"math"
	"strconv"
	"strings"
)

// Format is a COPY format, spelled as in its FORMAT option.
type Format string

// The formats that workloads are written in.
const (
	Text Format = "text"
	CSV  Format = "csv"
)

// Column is a column of a workload's table, with its type as SQL spells it.
type Column struct{ Name, Type string }

// Workload is a table and the rows that fill it.
type Workload struct {
	Name     string
	About    string
	Columns  []Column
	Rows     int
	Keyed    bool // by its first column
	Unlogged bool

	fill func(r *row, g int) // adds the fields of row g, counted from 1
}

// WithRows returns the workload cut, or extended, to n rows.
func (w Workload) WithRows(n int) Workload {
	w.Rows = n
	return w
}

// Scaled returns the workload with its rows multiplied by scale, and at least one.
func (w Workload) Scaled(scale float64) Workload {
	return w.WithRows(max(1, int(math.Round(float64(w.Rows)*scale))))
}

// CreateTable returns the statement that creates the workload's table.
func (w Workload) CreateTable(name string) string {
	var defs []string
	for _, c := range w.Columns {
		defs = append(defs, c.Name+" "+c.Type)
	}
	if w.Keyed {
		defs[0] += " PRIMARY KEY"
	}
	if w.Unlogged {
		return "CREATE UNLOGGED TABLE " + name + " (" + strings.Join(defs, ", ") + ")"
	}
	return "CREATE TABLE " + name + " (" + strings.Join(defs, ", ") + ")"
}

// Write writes every row to dst.
func (w Workload) Write(dst io.Writer, format Format) error {
	out, r := bufio.NewWriterSize(dst, 256<<10), row{format: format}
	for g := 1; g <= w.Rows; g++ {
		if _, err := out.Write(w.line(&r, g)); err != nil {
			return err
		}
	}
	return out.Flush()
}

// line returns row g with its line end. It stays valid until r makes the next.
func (w Workload) line(r *row, g int) []byte {
	r.buf, r.stream = r.buf[:0], stream(g)
	w.fill(r, g)
	r.buf[len(r.buf)-1] = '\n'
	return r.buf
}

// Values returns a VALUES list of the rows from first to last, counted from 1. It
// is for workloads that have no special characters.
func (w Workload) Values(first, last int) string {
	var rows []string
	for g := first; g <= last; g++ {
		fields := strings.Split(strings.TrimSuffix(string(w.line(&row{format: Text}, g)), "\n"), "\t")
		for i, c := range w.Columns {
			if !strings.HasPrefix(c.Type, "int") && !strings.HasPrefix(c.Type, "numeric") {
				fields[i] = "'" + fields[i] + "'"
			}
		}
		rows = append(rows, "("+strings.Join(fields, ", ")+")")
	}
	return "VALUES " + strings.Join(rows, ", ")
}

// Bytes returns every row.
func (w Workload) Bytes(format Format) []byte {
	var b bytes.Buffer
	_ = w.Write(&b, format) // a Buffer does not fail
	return b.Bytes()
}

// row appends fields to a buffer as COPY TO would. Each is followed by a delimiter.
type row struct {
	format Format
	buf    []byte
	stream // of its random numbers
}

func (r *row) delimit() {
	if r.format == CSV {
		r.buf = append(r.buf, ',')
	} else {
		r.buf = append(r.buf, '\t')
	}
}

func (r *row) int(n int) {
	r.buf = strconv.AppendInt(r.buf, int64(n), 10)
	r.delimit()
}

// raw adds a field that is already escaped, or needs no escaping.
func (r *row) raw(field string) {
	r.buf = append(r.buf, field...)
	r.delimit()
}

func (r *row) hex(digits int) {
	var bits uint64
	for i := range digits {
		if i%16 == 0 {
			bits = r.next()
		}
		r.buf = append(r.buf, "0123456789abcdef"[bits&15])
		bits >>= 4
	}
	r.delimit()
}

// text adds a value that is not empty, and has no control characters.
func (r *row) text(value string) {
	if r.format == Text {
		value = strings.ReplaceAll(value, `\`, `\\`)
	} else if strings.ContainsAny(value, `",`) {
		value = `"` + strings.ReplaceAll(value, `"`, `""`) + `"`
	}
	r.raw(value)
}

// stream is the SplitMix64 generator. Seeding it costs nothing, so each row
// has its own, and a prefix of a workload is the workload at a smaller scale.
type stream uint64

func (s *stream) next() uint64 {
	*s += 0x9E3779B97F4A7C15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xBF58476D1CE4E5B9
	z = (z ^ z>>27) * 0x94D049BB133111EB
	return z ^ z>>31
}

func (s *stream) below(n int) int { return int(s.next() % uint64(n)) }
