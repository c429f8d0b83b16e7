package lab

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// benchCase is one workload. It is SQL that tamsim and the server both accept,
// so the same case serves for the designs, their twins, two builds and real servers.
type benchCase struct {
	name, about  string
	sql          string // what is timed, for the report
	rows         int    // if the load's statements do not tell
	transactions int    // if their rate matters more than the time

	input    func(io.Writer) error // writes the file at [session.input]; may be nil
	fixture  rig.Script            // runs once in each database; what it makes stays to the end
	settings []setting             // for every contender; its own win
	work     rig.Work              // what it creates is compared, and dropped, after each round
	byCopy   rig.Work              // the work of a contender that copies

	// want writes the rows that a round must leave. If it is nil, contenders must agree with the first.
	want func(io.Writer) error

	reads      string      // the file that a bulk load reads, or else [rig.Source]; without it there is no floor
	contenders []contender // in a race of hosts, the plan's in the case's own way
}

// sqlCase returns the case of three scripts, written as for psql: the fixture,
// what precedes each round's load, and the load.
func sqlCase(name, about, fixture, before, load string) benchCase {
	return benchCase{name: name, about: about, sql: load, fixture: rig.Psql(fixture), work: rig.Work{Before: rig.Psql(before), Load: rig.Psql(load)}}
}

// data is a table's rows as a file: a workload in one format, or the user's own.
type data struct {
	name, about string
	rows        int
	create      func(table string) string
	write       func(io.Writer) error
	path        string // where its case has the file
	format      workload.Format
	options     string // with which COPY reads the file
	// want is write if the file is what COPY TO prints, so that a load can
	// be checked against it.
	want   func(io.Writer) error
	target string // follows the CREATE TABLE of the target: its partitions or its indexes
}

func (s *session) data(w workload.Workload, format workload.Format) data {
	w = w.WithRows(s.scaled(w.Rows))
	write := func(dst io.Writer) error { return w.Write(dst, format) }
	return data{
		name: w.Name + "/" + string(format), about: w.About, rows: w.Rows, create: w.CreateTable,
		write: write, want: write, path: s.input(), format: format, options: "(FORMAT " + string(format) + ")",
	}
}

func (d data) named(name string) data {
	d.name = name
	return d
}

// copyInto returns the statement that fills a table from the file.
func (d data) copyInto(table string) string {
	return "COPY " + table + " FROM " + sql.QuoteLiteral(d.path) + " " + d.options
}

// source returns the script that puts the rows in the table [rig.Source].
func (d data) source() rig.Script { return rig.SQL(d.create(rig.Source), d.copyInto(rig.Source)) }

// statement is a way to move a table's rows.
type statement string

const copyIn, copyOut, insertSelect statement = "copy-from", "copy-to", "insert"

// on returns the case that runs the statement on the data. Unless it is COPY FROM,
// the rows are first put in the table [rig.Source].
func (st statement) on(d data, settings ...setting) benchCase {
	c := benchCase{name: d.name, about: d.about, rows: d.rows, input: d.write, want: d.want, fixture: d.source(), reads: rig.Source, settings: settings}
	c.work = rig.Work{Before: rig.SQL(d.create(rig.Target) + d.target), Format: string(d.format)}
	switch st {
	case copyIn:
		c.sql, c.fixture, c.reads = d.copyInto(rig.Target), nil, d.path
	case copyOut:
		c.work = rig.Work{Output: filepath.Join(filepath.Dir(d.path), "output")}
		c.sql = "COPY source TO " + sql.QuoteLiteral(c.work.Output) + " (FORMAT " + string(d.format) + ")"
	case insertSelect:
		c.sql = "INSERT INTO target SELECT * FROM source"
	}
	c.work.Load = rig.SQL(c.sql)
	return c
}

// series is a load of narrow rows that need no table, in statements of one size.
type series struct {
	rows       int  // of a statement
	values     bool // they are a VALUES list, and do not come from generate_series
	statements int  // of a session
	// sessions is how many run at once, each statement a transaction. With
	// none, one session runs them all in one transaction.
	sessions int
}

func (s series) named(name string) benchCase {
	narrow := workload.Narrow().WithRows(s.rows)
	query, from := fmt.Sprintf("SELECT g, g %% 1000 FROM generate_series(1, %d) g", s.rows), " from generate_series"
	if s.values {
		query, from = narrow.Values(1, s.rows), " from VALUES"
	}
	insert := "INSERT INTO " + rig.Target + " " + query
	statements := slices.Repeat([]string{insert}, s.statements)
	if s.sessions == 0 && s.statements > 1 {
		statements = slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
	}
	return benchCase{
		name: name, about: narrow.About + from, sql: insert, transactions: s.sessions * s.statements,
		work: rig.Work{Before: rig.SQL(narrow.CreateTable(rig.Target)), Load: rig.SQL(statements...), Sessions: s.sessions},
		want: func(w io.Writer) (err error) {
			for i := 0; i < s.statements*max(1, s.sessions) && err == nil; i++ {
				err = narrow.Write(w, workload.Text)
			}
			return err
		},
	}
}
