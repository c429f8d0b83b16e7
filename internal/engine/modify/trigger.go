package modify

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/trigger"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// What a row meets besides constraints and indexes: triggers, and RETURNING.

// TriggerFunc calls a row trigger. It returns the row that the trigger leaves,
// which lasts until the next call, or nil to skip it.
type TriggerFunc func(row *slot.Slot) ([]slot.Datum, error)

type beforeTrigger struct {
	catalog.Trigger
	call TriggerFunc
	left *slot.Slot // the row that it leaves
}

// hasBefore counts a disabled trigger too, as PostgreSQL does when it gives up batching.
func hasBefore(t *catalog.Table) bool {
	return slices.ContainsFunc(t.Triggers, func(tg catalog.Trigger) bool { return tg.Timing == sql.Before })
}

// beginTriggers leaves nil whatever the table has no use for.
func (in *Inserter) beginTriggers() error {
	t := in.target
	if len(t.Firing(sql.After))+len(t.Firing(sql.Deferred)) > 0 {
		in.after = &afterEvents{queue: in.st.AfterEvents(), table: t}
	}
	for _, tg := range t.Firing(sql.Before) {
		call, err := in.st.BeginTrigger(t, tg)
		if err != nil {
			return err
		}
		in.before = append(in.before, beforeTrigger{tg, call, slot.New(t.Desc(), in.st.Counters)})
	}
	return nil
}

// fireBefore is ExecBRInsertTriggers. It returns the row to insert, or nil for none.
func (in *Inserter) fireBefore(row *slot.Slot) (*slot.Slot, error) {
	for _, tg := range in.before {
		given, err := row.Values()
		if err != nil {
			return nil, err
		}
		values, err := tg.call(row)
		if values == nil {
			return nil, err
		}
		changed := !slices.Equal(given, values)
		row = tg.left
		row.StoreVirtual(values)
		if tg.Inherited && changed {
			if stays, err := in.constraints.bound.Holds(row); err == nil && !stays {
				return nil, pgerr.Unsupported("moving row to another partition during a BEFORE FOR EACH ROW trigger").
					WithDetail(`Before executing trigger "%s", the row was to be in partition "public.%s".`, tg.Name, in.target.Name)
			}
		}
	}
	return row, nil
}

// afterEvents is ExecARInsertTriggers: it queues a table's rows for its AFTER triggers.
type afterEvents struct {
	queue *trigger.Queue
	table *catalog.Table

	// Partitions are flushed one after another. For their events to stay in the order
	// of the input, each takes its place in the queue when its row is handed over.
	keepsOrder bool
	places     []int // of the rows that wait
}

func (a *afterEvents) rowHandedOver() {
	if a.keepsOrder {
		a.places = append(a.places, a.queue.Add(a.table, slot.TID{}))
	}
}

func (a *afterEvents) rowStored(tid slot.TID) {
	if !a.keepsOrder {
		a.queue.Add(a.table, tid)
		return
	}
	a.queue.SetTID(a.places[0], tid)
	a.places = a.places[1:]
}

// returning is a RETURNING list. It hangs on the flush callback, unless it must be
// computed in its row's turn, before the next row is made.
type returning struct {
	take        func(row *slot.Slot) error // nil if there is no list
	inTurn      bool
	usesAddress bool
}

// Return has each inserted row passed to take, which computes a RETURNING list.
func (p *Path) Return(uses query.Uses, take func(row *slot.Slot) error) {
	p.HazardIf(true, whyReturning)
	p.inTurn = true
	p.returning = returning{take: take, inTurn: uses.Function || uses.Size || uses.Sequence, usesAddress: uses.Address}
}

// returnInTurn follows the handing over of a row. To ask for its address is to
// read the table, and so flushes it.
func (in *Inserter) returnInTurn(row *slot.Slot) error {
	if in.returning.usesAddress {
		if err := in.st.flushFor(&in.st.Counters.FlushesOnRead, in.multi.Flush); err != nil {
			return err
		}
		row.SetTID(in.lastTID)
	}
	return asRowError(in.returning.take(row))
}
