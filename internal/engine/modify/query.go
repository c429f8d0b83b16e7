package modify

import (
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/slot"
)

// rowsPerCheck is how many rows are inserted between two checks for interrupts.
const rowsPerCheck = 256

// FromQuery inserts all rows of a query, and ends the target. If returning is not
// nil, it sees each row that has gone in.
func FromQuery(st Statement, to Target, p *Path, q *query.Plan, returning func(*slot.Slot) error) (err error) {
	if shortcut, source := p.queryHandoff(to, q); shortcut != nil {
		err = shortcut.insertScanned(source)
	} else {
		err = insertEach(st, to, p, q, returning)
	}
	if err != nil {
		return firstFault(st, to, err)
	}
	return to.End()
}

// insertEach is ExecModifyTable.
func insertEach(st Statement, to Target, p *Path, q *query.Plan, returning func(*slot.Slot) error) error {
	for row, err := range q.Rows() {
		if err != nil {
			return RowError{err}
		}
		if err := to.Insert(row, p.sizeOf(row)); err != nil {
			return err
		}
		st.Counters.Rows++
		if returning != nil {
			if err := returning(row); err != nil {
				return err
			}
		}
		if st.Counters.Rows%rowsPerCheck == 0 {
			if err := st.CheckForInterrupts(); err != nil {
				return err
			}
		}
	}
	return nil
}
