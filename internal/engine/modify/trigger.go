package modify

import (
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/trigger"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// withEvents is ExecARInsertTriggers: it makes a flush callback, which may be nil,
// queue each row for t's AFTER triggers.
func withEvents(onFlush tam.FlushFunc, t *catalog.Table, events *trigger.Queue) tam.FlushFunc {
	if len(t.Firing(catalog.After))+len(t.Firing(catalog.Deferred)) == 0 {
		return onFlush
	}
	return func(ordinal int64, row *slot.Slot) error {
		events.Add(t, row.TID())
		if onFlush == nil {
			return nil
		}
		return onFlush(ordinal, row)
	}
}
