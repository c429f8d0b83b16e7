package copy

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/tamsim/tamsim/copy/internal/fault"
	"github.com/tamsim/tamsim/copy/internal/hint"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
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
	if errors.Is(err, fault.ErrSignature) {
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
