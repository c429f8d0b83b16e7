package modify

import (
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// The way back from the access method. A row has no address until it is flushed,
// so whatever needs the address hangs on the flush callback.

// onFlush returns the flush callback, or nil if nothing would hang on it.
func (in *Inserter) onFlush() tam.FlushFunc {
	if in.indexes.Empty() && in.after == nil && in.returning.take == nil {
		return nil
	}
	return in.rowStored
}

// rowStored is what ExecInsert does after table_tuple_insert. It begins with
// ExecInsertIndexTuples.
func (in *Inserter) rowStored(ordinal int64, row *slot.Slot) error {
	event.Report(in.st.Observer, event.RowStored{Table: in.target.Name, Ordinal: ordinal, Block: row.TID().Block, Item: row.TID().Offset})
	if err := in.indexes.Add(ordinal, row); err != nil {
		return err
	}
	in.stored, in.lastTID = ordinal+1, row.TID()
	if in.after != nil {
		in.after.rowStored(row.TID())
	}
	if in.returning.take != nil && !in.returning.inTurn {
		return in.returning.take(row)
	}
	return nil
}
