package modify

import (
	"cmp"

	"github.com/tamsim/tamsim/internal/engine/query"
)

// rowsPerCheck is how many rows are inserted between two checks for interrupts.
const rowsPerCheck = 256

// FromQuery inserts all rows of a query, and ends the target.
func FromQuery(st Statement, to Target, p *Path, q *query.Plan) (err error) {
	if shortcut, source := p.queryHandoff(to, q); shortcut != nil {
		err = shortcut.insertScanned(source)
	} else {
		err = insertEach(st, to, p, q)
	}
	switch {
	case p.fault != nil:
		return p.fault
	case err == nil:
		return to.End()
	case st.Context.Err() != nil:
		return err
	case isRowError(err) && p.standsInForSingle():
		// A server that batches reports err, and never learns of a duplicate key among the
		// rows still in its buffer. To stand in for single inserts, those are flushed first.
		return cmp.Or(to.Flush(), err)
	}
	return cmp.Or(to.FlushIndexes(), err)
}

// insertEach is ExecModifyTable.
func insertEach(st Statement, to Target, p *Path, q *query.Plan) error {
	n := 0
	for row, err := range q.Rows {
		if err != nil {
			return RowError{err}
		}
		if err := to.Insert(row, p.sizeOf(row)); err != nil {
			return err
		}
		if n++; n%rowsPerCheck == 0 {
			if err := st.CheckForInterrupts(); err != nil {
				return err
			}
		}
	}
	return nil
}
