package modify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/index"
)

// Which row is to blame for an error. A row that waits in a buffer can fail long
// after its turn, when the flush finds that its key is a duplicate. The access
// method knows that row by its ordinal, and COPY's user by its line.

// RowError is the fault of the very row that Insert was given.
type RowError struct{ Err error }

func (e RowError) Error() string { return e.Err.Error() }
func (e RowError) Unwrap() error { return e.Err }

func asRowError(err error) error {
	if err == nil {
		return nil
	}
	return RowError{err}
}

func isRowError(err error) bool {
	_, ok := errors.AsType[RowError](err)
	return ok
}

// lines are those of the rows that may yet fail: CopyMultiInsertBuffer's linenos.
type lines struct {
	first   int64 // the ordinal of numbers[0]
	numbers []int64
}

// release frees the memory of the lines before an ordinal.
func (l *lines) release(settled int64) {
	if n := settled - l.first; n <= int64(len(l.numbers)) {
		l.first, l.numbers = settled, slices.Clone(l.numbers[n:])
	}
}

func (in *Inserter) noteLine(line int64) { in.noteLineOf(in.handed, line) }

func (in *Inserter) noteLineOf(ordinal, line int64) {
	if in.indexes.Empty() {
		return
	}
	l := &in.lines
	if len(l.numbers) == cap(l.numbers) {
		settled := in.stored
		if oldest, ok := in.indexes.Pending(); ok {
			settled = oldest
		}
		l.numbers = append(l.numbers[:0], l.numbers[settled-l.first:]...)
		l.first = settled
	}
	l.numbers = append(l.numbers[:ordinal-l.first], line) // in place of a row that never went in
}

func (in *Inserter) lineOf(err error) int64 {
	e, ok := errors.AsType[*index.RowError](err)
	if l := &in.lines; ok && e.Ordinal >= l.first && e.Ordinal-l.first < int64(len(l.numbers)) {
		return l.numbers[e.Ordinal-l.first]
	}
	return 0
}

// locateEarlier says where in the input a flush failed. The text of the row's line
// is long gone by then, as in PostgreSQL.
func (c *copyLoop) locateEarlier(err error) error {
	if err == nil {
		return nil
	}
	if line := c.to.lineOf(err); line > 0 {
		return inContext(err, line, fmt.Sprintf("COPY %s, line %d", c.Table, line))
	}
	return inContext(err, 0, "COPY "+c.Table)
}

func inContext(err error, line int64, context string) error {
	e := *pgerr.From(err) // a copy: the storage layer may hand the same error to others
	e.Line, e.Context = line, strings.TrimPrefix(e.Context+"\n"+context, "\n")
	return &e
}
