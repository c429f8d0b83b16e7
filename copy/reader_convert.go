package copy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/copy/internal/column"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// inputColumn is a column of the table, and how it gets its values.
type inputColumn struct {
	slot.Column
	position                int // in the table
	forceNull, forceNotNull bool
	byDefault               func() (slot.Datum, error) // may be nil
	input                   inputFunction
}

func (r *Reader) planColumns() error {
	cfg := &r.cfg
	positions, err := resolveColumns(cfg.Table, cfg.Desc, cfg.Columns)
	if err != nil {
		return err
	}
	forceNotNull, notNullErr := cfg.Options.ForceNotNull.resolve("force_not_null", cfg.Table, cfg.Desc, positions)
	forceNull, nullErr := cfg.Options.ForceNull.resolve("force_null", cfg.Table, cfg.Desc, positions)
	if err := cmp.Or(notNullErr, nullErr); err != nil {
		return err
	}
	r.columns = make([]inputColumn, len(positions))
	for p := range cfg.Desc.Len() {
		c := inputColumn{Column: cfg.Desc.Column(p), position: p}
		if p < len(cfg.Defaults) {
			c.byDefault = cfg.Defaults[p]
		}
		i := slices.Index(positions, p)
		if i < 0 {
			r.omitted = append(r.omitted, c)
			continue
		}
		c.forceNull, c.forceNotNull = forceNull[i], forceNotNull[i]
		switch {
		case cfg.Options.Format == Binary:
			c.input = c.Type.Receive
		case cfg.Convert == "row":
			c.input = serverInput(c.Type, cfg.Now)
		default:
			c.input = func(text []byte, a *slot.Arena) (slot.Datum, error) { return c.Type.ParseAt(text, a, cfg.Now) }
		}
		r.columns[i] = c
	}
	return nil
}

// convert gives values to the rows of b from first on, whose fields are r.fields.
func (r *Reader) convert(b *Batch, first int) error {
	rows := b.rows[first:]
	if len(rows) == 0 {
		return nil
	}
	kept, err := r.convertByColumn(b, rows)
	b.rows, b.Sizes = b.rows[:first+kept], slices.Grow(b.Sizes, kept)[:first+kept]
	sizes := b.Sizes[first:]
	for i, row := range rows[:len(sizes)] {
		sizes[i] = row.Len
	}
	return err
}

// convertByRow adds values to b a row at a time, as PostgreSQL does, up to the
// first error. It closes the gaps that rejected rows leave in rows, and returns
// how many it kept.
func (r *Reader) convertByRow(b *Batch, rows []scan.Row) (kept int, err error) {
	values := b.extend(len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		var ok bool
		ok, err = r.convertRow(b, values[kept*b.Desc.Len():], rows[i], r.fields[i*len(r.columns):])
		if ok {
			rows[kept] = rows[i]
			kept++
		}
	}
	b.retract(len(rows) - kept)
	return kept, err
}

// convertRow is NextCopyFrom. It reports false for a row that ON_ERROR skips.
func (r *Reader) convertRow(b *Batch, values []slot.Datum, row scan.Row, fields []scan.Field) (ok bool, err error) {
	r.lastReject.column, ok = "", true
	for i := range r.columns {
		c := &r.columns[i]
		var text []byte
		values[c.position], text, err = r.convertField(b, c, fields[i])
		if err == nil {
			continue
		}
		at := place{row: row, whole: !r.scanner.Binary, column: c.Name, value: text}
		switch {
		case fields[i].Len == scan.Missing && r.scanner.Binary:
			err = r.scanner.Broken
		case fields[i].Len == scan.Missing:
			at.column = ""
		case fields[i].Len == scan.Default:
		case r.cfg.Options.IgnoreErrors && isBadValue(err):
			err = r.reject(at)
		}
		if err != nil {
			return false, r.locate(err, at)
		}
		ok = false
		break
	}
	// As in PostgreSQL, a row that is skipped takes its defaults too, and so leaves
	// a gap in a serial column.
	if err := r.fillOmitted(b, values); err != nil {
		return false, r.locate(err, place{row: row, whole: !r.scanner.Binary})
	}
	return ok, nil
}

// convertField knows every rule for one field. It also returns the field's text.
func (r *Reader) convertField(b *Batch, c *inputColumn, f scan.Field) (d slot.Datum, text []byte, err error) {
	switch f.Len {
	case scan.Missing:
		return d, nil, pgerr.New(pgerr.BadCopyFileFormat, `%w "%s"`, scan.ErrMissingField, c.Name)
	case scan.Default:
		d, err = c.defaultValue(b)
		return d, []byte(r.cfg.Options.Default), err
	case scan.Null:
		if !c.forceNotNull {
			return d, nil, nil
		}
		text = b.arena.Alloc(len(r.cfg.Options.Null))
		copy(text, r.cfg.Options.Null)
	default:
		text = f.In(b.input)
		if c.forceNull && string(text) == r.cfg.Options.Null {
			return d, nil, nil
		}
	}
	d, err = c.input(text, &b.arena)
	return d, text, err
}

// fillOmitted gives one row's values to the columns that the input leaves out.
func (r *Reader) fillOmitted(b *Batch, values []slot.Datum) (err error) {
	for i := range r.omitted {
		c := &r.omitted[i]
		values[c.position], err = c.defaultValue(b)
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *inputColumn) defaultValue(b *Batch) (slot.Datum, error) {
	if c.byDefault == nil {
		return slot.Datum{}, nil
	}
	d, err := c.byDefault()
	if bytes := d.Bytes(); len(bytes) > 0 { // which the next call may overwrite
		d = slot.BytesDatum(b.arena.Copy(bytes))
	}
	return d, err
}

// isBadValue tells the errors that ON_ERROR skips from a spelling that is valid
// but unsupported, or past a limit, which must not be dropped in silence.
func isBadValue(err error) bool { return strings.HasPrefix(string(pgerr.From(err).Code), "22") }

// reject counts a row that ON_ERROR skips. It fails past REJECT_LIMIT.
func (r *Reader) reject(at place) error {
	r.rejected++
	r.lastReject.column, r.lastReject.value = at.column, append(r.lastReject.value[:0], at.value...)
	if r.cfg.Options.LogVerbosity == LogVerbose {
		n := pgerr.Notice(pgerr.SeverityNotice, pgerr.SuccessfulCompletion,
			`skipping row due to data type incompatibility at line %d for column "%s"%s`, at.row.Line, at.column, quoted(at.value))
		n.Context = "COPY " + r.cfg.Table
		r.cfg.Notice(n)
	}
	if limit := r.cfg.Options.RejectLimit; limit > 0 && r.rejected > limit {
		return pgerr.New(pgerr.InvalidTextRepresentation, "skipped more than REJECT_LIMIT (%d) rows due to data type incompatibility", limit)
	}
	return nil
}

// reportRejected says, once, how many rows were skipped.
func (r *Reader) reportRejected() {
	if r.rejected == 0 || r.cfg.Options.LogVerbosity == LogSilent {
		return
	}
	rows := "rows were"
	if r.rejected == 1 {
		rows = "row was"
	}
	r.cfg.Notice(pgerr.Notice(pgerr.SeverityNotice, pgerr.SuccessfulCompletion,
		"%d %s skipped due to data type incompatibility", r.rejected, rows))
	r.rejected = 0
}

// newColumnConverter returns nil if none is wanted, if there is no column to go down, or if
// one has a FORCE option, so that its every value needs a closer look.
func (r *Reader) newColumnConverter() *column.Converter {
	var positions []int
	for _, c := range r.columns {
		if c.forceNull || c.forceNotNull {
			return nil
		}
		positions = append(positions, c.position)
	}
	if r.cfg.Convert == "row" || len(positions) == 0 {
		return nil
	}
	return column.New(r.cfg.Desc, positions, r.scanner.Binary, r.cfg.SIMD, r.cfg.Now)
}

// ConvertsByColumn reports whether the options let the Reader do so, if asked.
func (r *Reader) ConvertsByColumn() bool { return r.byColumn != nil }

// convertByColumn is [Reader.convertByRow], to which it leaves any chunk that has
// an error or a DEFAULT marker, and every chunk if the Reader has no converter.
func (r *Reader) convertByColumn(b *Batch, rows []scan.Row) (kept int, err error) {
	if r.byColumn == nil || !r.byColumn.Convert(r.fields, b.input) {
		return r.convertByRow(b, rows)
	}
	r.lastReject.column = ""
	if b.Shape == slot.AsTuples && r.byColumn.CanForm() {
		b.Tuples = r.byColumn.Form(b.Tuples, &b.arena)
		return len(rows), nil
	}
	values := b.extend(len(rows))
	r.byColumn.Values(values, &b.arena)
	for i := 0; i < len(rows) && len(r.omitted) > 0; i++ {
		if err := r.fillOmitted(b, values[i*b.Desc.Len():]); err != nil {
			b.retract(len(rows) - i)
			return i, r.locate(err, place{row: rows[i], whole: !r.scanner.Binary})
		}
	}
	return len(rows), nil
}
