package sniff

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// File is a file whose dialect and columns are known, ready to be read.
type File struct {
	// Columns are the columns that Read yields, in order.
	Columns []slot.Column
	// Findings says what was detected, a line each, with the flag that overrides it.
	Findings []string
	// Warnings are the guesses that no value could confirm.
	Warnings []*pgerr.Error

	options Options
	source  source
	limit   int64 // the bytes that guesses come from
	dialect dialect
	skip    int64    // lines above the data
	header  []string // nil if there is none
	trim    bool
	null    string

	fields     []*column // for each field of a record; nil where it must be empty
	minFields  int       // that a record must have
	columns    []*column // those that are loaded
	delimiter  byte      // of the output
	mayBeClean bool      // the output's dialect and fields are the file's

	splitter *splitter
	out      []byte
	sent     int // of out
	err      error
	lines    lineMap
	lastRow  []byte // its start, as it was output

	blankLines, repeatedHeaders int64
}

// Detect judges a stream by its first megabyte.
func Detect(r io.Reader, options Options) (*File, error) {
	return open(replay(r), options, sampleBytes)
}

// Survey judges a file by all of it, so that no later value breaks a guess.
func Survey(r io.ReadSeeker, options Options) (*File, error) {
	return open(func(bool) (io.Reader, error) {
		_, err := r.Seek(0, io.SeekStart)
		return r, err
	}, options, math.MaxInt64)
}

func open(rewind func(bool) (io.Reader, error), options Options, limit int64) (f *File, err error) {
	if err := options.Check(); err != nil {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "%w", err)
	}
	f = &File{options: options, source: source{rewind: rewind}, limit: limit}
	f.source.encoding, _ = lookupEncoding(options.Encoding) // Check has seen to the name
	for _, step := range []func() error{f.source.identify, f.detectTable, f.learn, f.settle} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	f.splitter, err = newSplitter(&f.source, f.dialect, f.skip, true)
	return f, err
}

func (f *File) detectTable() error {
	o := &f.options
	if o.Skip != nil {
		f.skip = int64(*o.Skip)
	}
	s, err := f.detectDialect()
	if err != nil {
		return err
	}
	if len(s.rows) == 0 {
		return pgerr.New(pgerr.BadCopyFileFormat, "the file has no rows")
	}
	l := newLayout(s)
	first, hasHeader, err := f.locateTable(l)
	if err != nil {
		return err
	}
	rows := s.rows[first:]
	f.dialect, f.skip = s.dialect, rows[0].line-1
	switch {
	case hasHeader && l.isRule(l.next(first)):
		f.header, f.skip = rows[0].cells, l.next(first).lastLine
	case hasHeader:
		f.header, f.skip = rows[0].cells, rows[0].lastLine
		if err := l.checkUnderHeader(first); err != nil && o.Skip == nil {
			return err
		}
	}
	f.detectPaddingAndNull(rows)
	f.noteTable(s.rows[:first], rows[0])
	f.warnOfGuesses(l, first)
	if err := f.planColumns(s, rows); err != nil {
		return err
	}
	for _, c := range f.columns {
		c.exact = o.Target != nil && !o.Round
		c.start(o.styles())
	}
	// COPY refuses some characters as delimiters, and numbers contain others.
	f.delimiter = f.dialect.delimiter
	if !strings.ContainsRune("\t;|", rune(f.delimiter)) {
		f.delimiter = ','
	}
	f.mayBeClean = !f.trim && len(f.columns) == len(f.fields) &&
		f.dialect == dialect{f.dialect.delimiter, '"', '"'} && (f.dialect.delimiter == f.delimiter || f.dialect.delimiter == none)
	return nil
}

// emptyQuotes is NULL in a file that quotes everything, and so has no other way
// to write it.
const emptyQuotes = `""`

func (f *File) detectPaddingAndNull(rows []row) {
	if o := &f.options; o.Trim != nil {
		f.trim = *o.Trim
	} else {
		f.trim = f.header != nil && rows[0].padded > rows[0].filled()/2 || !slices.ContainsFunc(rows, func(r row) bool { return !r.spaced })
	}
	if o := &f.options; o.Null != nil {
		f.null = *o.Null
	} else if slices.ContainsFunc(rows, func(r row) bool { return slices.Contains(r.cells, `\N`) }) {
		f.null = `\N`
	} else if !slices.ContainsFunc(rows, func(r row) bool { return !r.quoted }) {
		f.null = emptyQuotes
	}
}

// learn reads rows for what they tell about the columns, and throws them away.
func (f *File) learn() error {
	s, err := newSplitter(&f.source, f.dialect, f.skip, false)
	for err == nil && s.consumed() < f.limit {
		err = f.advance(s)
		f.out = f.out[:0]
	}
	f.lines, f.blankLines, f.repeatedHeaders = lineMap{}, 0, 0
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// settle fixes each column's type, by its own values alone.
func (f *File) settle() error {
	for _, c := range f.columns {
		if c.loadedAs() == slot.Text {
			c.becomeText(c.code)
		}
		if c.inDoubt() {
			if err := f.resolveDoubt(c); err != nil {
				return err
			}
		}
		c.settled, c.nulls = c.typ(), 0
		f.Columns = append(f.Columns, slot.Column{Name: c.name, Type: cmp.Or(c.given, c.settled)})
	}
	f.noteColumns()
	return nil
}

// CreateTable returns the statement that makes a table for the file.
func (f *File) CreateTable(table string) string {
	var lines []string
	for _, c := range f.Columns {
		lines = append(lines, fmt.Sprintf("    %s %s", sql.QuoteIdent(c.Name), c.Type))
	}
	return fmt.Sprintf("CREATE TABLE %s (\n%s\n)", sql.QuoteIdent(table), strings.Join(lines, ",\n"))
}

// CopyOptions returns the options under which COPY reads what Read yields.
func (f *File) CopyOptions() string {
	return fmt.Sprintf("(FORMAT csv, DELIMITER %s)", sql.QuoteLiteral(string(f.delimiter)))
}

// Copy returns the statement that loads what Read yields into a table.
func (f *File) Copy(table string) string {
	var names []string
	for _, c := range f.Columns {
		names = append(names, sql.QuoteIdent(c.Name))
	}
	return fmt.Sprintf("COPY %s (%s) FROM STDIN %s", sql.QuoteIdent(table), strings.Join(names, ", "), f.CopyOptions())
}

// Explain restates an error of that COPY in terms of the file: with the file's
// line, and with flags in place of hints about COPY's options.
func (f *File) Explain(err error) error {
	if err == nil {
		return nil
	}
	if own, ok := errors.AsType[fileFault](err); ok {
		return own.err
	}
	e := *pgerr.From(err)
	if e.Line == 0 {
		return err
	}
	line := f.lines.fileLine(e.Line)
	i := slices.IndexFunc(f.columns, func(c *column) bool { return c.name == e.Column })
	if i < 0 || strings.Contains(e.Hint, "NULL") || strings.Contains(e.Hint, "tamsim load") {
		e.Hint = "" // only a hint about the value itself holds here
	}
	switch {
	case errors.Is(err, pgerr.BadBytes("\x00")):
		e.Hint = nulHint
	case e.Code == pgerr.CharacterNotInRepertoire:
		e.Hint = encodingHint
	case i >= 0 && f.options.Target == nil:
		e.Hint = fmt.Sprintf("To keep such values, use %s.", f.columns[i].typeFlag(slot.Text))
	}
	if i >= 0 {
		return f.columns[i].at(line, &e)
	}
	return atLine(line, &e)
}
