package heap

import (
	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// register makes a locked page block 0 of the next record, and ready for tuples.
func (t *table) register(b *bufmgr.Buffer) {
	p, flags := pageOf(b), bufmgr.HoldsRows
	if p.Items() == 0 {
		flags |= bufmgr.WillInit
	}
	t.pool.Register(0, b, flags)
	if p.IsNew() {
		p.Init()
	}
}

// logInsert logs one tuple, straight from its page.
func (t *table) logInsert(b *bufmgr.Buffer, tid slot.TID, stored slot.Tuple) error {
	t.pool.SetData(0, stored[heapwal.BodyAt:])
	flags := t.levelFlags
	if pageOf(b).AllVisible() {
		flags |= t.clearAllVisible(b)
	}
	t.main = heapwal.AppendInsert(t.main[:0], int(tid.Offset), flags)
	return t.logPlaced(heapwal.Insert, placement{tid, 1})
}

// copyToRecord gathers the tuples of a MULTI_INSERT, if there is going to be one.
func (t *table) copyToRecord(b *bufmgr.Buffer, placed placement) {
	if t.pool.NeedsWAL(t.heap) {
		t.data = heapwal.PutTuples(t.data, pageOf(b), int(placed.first.Offset))
	}
}

// logMultiInsert logs the tuples of one page, which may be the last of their batch.
func (t *table) logMultiInsert(b *bufmgr.Buffer, placed placement, last bool) error {
	flags := t.levelFlags | t.updateAllVisible(b, placed)
	if last {
		flags |= heapwal.LastInMulti
	}
	t.pool.SetData(0, t.data)
	t.main = heapwal.AppendMultiInsert(t.main[:0], int(placed.first.Offset), placed.count, flags)
	if err := t.logPlaced(heapwal.MultiInsert, placed); err != nil {
		return err
	}
	return t.markIfFrozen(b, flags)
}

func (t *table) logPlaced(kind heapwal.Kind, placed placement) error {
	if placed.first.Offset == 1 {
		kind.Info |= heapwal.InitPage
	}
	if t.pool.Observer != nil {
		t.reportChoice(placed)
	}
	return t.log(kind)
}

// log ends a change with a record, whose main data is t.main.
func (t *table) log(kind heapwal.Kind) error {
	return t.pool.Log(t.st.XID, kind.Rmgr, kind.Info, t.main)
}

func (t *table) reportChoice(placed placement) {
	e := tam.PageChosen{Table: t.rel.Name, File: uint32(t.rel.File), Block: placed.first.Block, Reason: t.reason, Rows: placed.count}
	if t.reason == extended {
		e.ExtendedBy = int(t.extendedBy)
	}
	t.pool.Report(e)
}
