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
