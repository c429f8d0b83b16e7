package modify

import (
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
	if p.fault != nil {
		return p.fault
	}
	if err != nil {
		return firstFault(st, to, p, err)
	}
	return to.End()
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
