package copy

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tamsim/tamsim/copy/internal/hint"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
)

// place is where in the input an error arose.
type place struct {
	row       scan.Row
	whole     bool   // row is a whole line of text, which CONTEXT may quote
	column    string // if the error is in one value
	value     []byte // that value's text
	quoteLine int64  // where a quote opened that ran past a line end or never closed; or 0
}

// scanError locates err if it is a fault. Anything else is a scanner's signal, or
// is about a binary file's header.
func (r *Reader) scanError(err error) error {
	if f, ok := errors.AsType[*scan.Fault](err); ok {
		return r.locate(f.Err, place{row: f.Row, whole: f.Whole, quoteLine: f.QuoteLine})
	}
	if errors.Is(err, scan.ErrSignature) {
		return pgerr.From(err).WithHint("%s", hint.NotBinary(string(r.in.Head)))
	}
	return err
}

// locate gives err PostgreSQL's CONTEXT. Every error in a row passes through it.
func (r *Reader) locate(err error, at place) error {
	e := *pgerr.From(err) // a copy, as the source or a default may keep theirs
	e.Line, e.Column = at.row.Line, at.column
	context := lineContext(r.cfg.Table, at.row.Line)
	switch {
	case r.lastReject.column != "":
		// After a skipped row, PostgreSQL names its column until it converts another.
		e.Column = r.lastReject.column
		context += ", column " + e.Column + quoted(r.lastReject.value)
	case at.column != "" && at.whole:
		context += ", column " + at.column + quoted(at.value)
	case at.column != "":
		context += ", column " + at.column
	case at.whole:
		context += quoted(at.row.In(r.in.Buf))
	}
	if e.Context != "" {
		context = e.Context + "\n" + context
	}
	e.Context = context
	r.addHint(&e, at)
	return &e
}

func lineContext(table string, line int64) string {
	return fmt.Sprintf("COPY %s, line %d", table, line)
}

// quoted returns a colon and the start of text, cut between characters.
func quoted(text []byte) string {
	n, more := 100, "..."
	if len(text) <= n {
		n, more = len(text), ""
	}
	for n < len(text) && !utf8.RuneStart(text[n]) {
		n--
	}
	return `: "` + string(text[:n]) + more + `"`
}

// hintReach bounds what a hint looks at, so that a huge row still fails quickly.
const hintReach = 64 << 10

// addHint names the real cause of e, where PostgreSQL's message hides it. If
// PostgreSQL has a hint of its own, that comes first.
func (r *Reader) addHint(e *pgerr.Error, at place) {
	o := r.cfg.Options
	clip := func(b []byte) string { return string(b[:min(len(b), hintReach)]) }
	scene := hint.Scene{
		Err: e, CSV: o.Format == CSV, Binary: o.Format == Binary, Header: o.Header != HeaderOff,
		Delimiter: o.Delimiter, Quote: o.Quote, Escape: o.Escape, Null: o.Null, Encoding: o.Encoding,
		Head: string(r.in.Head), Value: clip(at.value), QuoteLine: at.quoteLine,
	}
	if !scene.Binary {
		line := at.row.In(r.in.Buf)
		scene.Line, scene.Whole = clip(line), at.whole && len(line) <= hintReach
		scene.After = clip(r.in.Buf[min(int(at.row.Start)+len(line), r.in.Len):r.in.Len])
	}
	for _, c := range r.columns {
		scene.Columns = append(scene.Columns, c.Column)
		if c.Name == e.Column {
			scene.Column = c.Column
		}
	}
	e.Hint = strings.TrimSpace(e.Hint + " " + hint.For(&scene))
}

// warnOfBOM is called once, when the first row of text or CSV has been converted.
func (r *Reader) warnOfBOM() {
	if r.cfg.Options.Header != HeaderOff || len(r.columns) == 0 || !bytes.HasPrefix(r.in.Head, []byte(hint.BOM)) {
		return
	}
	if _, err := r.columns[0].Type.Base().Parse([]byte(hint.BOM), new(slot.Arena)); err != nil {
		return // ON_ERROR skipped the row
	}
	n := pgerr.Notice(pgerr.SeverityWarning, pgerr.Warning,
		`the file's byte order mark was read as part of the first value of column "%s"`, r.columns[0].Name)
	n.Context = lineContext(r.cfg.Table, 1)
	r.cfg.Notice(n.WithHint(hint.BOMCure))
}
