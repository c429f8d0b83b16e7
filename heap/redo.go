package heap

import (
	"errors"

	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

func (*am) ResourceManagers() []wal.RmgrID { return []wal.RmgrID{heapwal.Heap, heapwal.Heap2} }

func (*am) Records() wal.Describer { return heapwal.Records{} }

func (h *am) Redo(rec *wal.Record) error {
	c := &h.replayed
	if err := c.Decode(rec); err != nil {
		return err
	}
	switch c.Kind {
	case heapwal.Insert, heapwal.MultiInsert:
		return h.redoPages(rec, 0, 0, func(p *page.Page) error { return redoInsert(p, rec, c) })
	case heapwal.Lock:
		return h.redoPages(rec, 0, allVisible, func(p *page.Page) error { return redoLock(p, c) })
	case heapwal.Visible:
		return h.redoPages(rec, 1, c.Flags&allVisibleAndFrozen, func(p *page.Page) error {
			p.SetAllVisible(true)
			return nil
		})
	}
	return tam.Errorf(dataCorrupted, "cannot redo the heap %s record at %v", heapwal.Records{}.Kind(rec), rec.LSN)
}

// redoPages applies a change to the heap page, which is the record's block 0 or 1. If
// the record has the other, that is the visibility map, where the page gets these bits.
func (h *am) redoPages(rec *wal.Record, heapAt int, bits uint8, apply func(*page.Page) error) error {
	ref := &rec.Blocks[heapAt]
	if len(rec.Blocks) > 1 {
		err := h.pool.Redo(rec, &rec.Blocks[1-heapAt], func(b *bufmgr.Buffer) error {
			setBits(pageOf(b), ref.Block, bits)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return h.pool.Redo(rec, ref, func(b *bufmgr.Buffer) error { return apply(pageOf(b)) })
}

// firstCommand stands in for the command id, which is not logged.
const firstCommand = 0

func redoInsert(p *page.Page, rec *wal.Record, c *heapwal.Change) error {
	if len(c.Bodies) == 0 {
		return errors.New("it has neither tuples nor an image")
	}
	for i, body := range c.Bodies {
		length := heapwal.BodyAt + len(body)
		if p.IsNew() || c.Items[i] != p.Items()+1 || page.Align(length) > p.FreeSpace() {
			return errors.New("the page is not as the record found it")
		}
		tuple := slot.Tuple(p.Add(length))
		copy(tuple[heapwal.BodyAt:], body)
		tuple.Stamp(uint32(rec.XID), firstCommand, slot.TID{Block: rec.Blocks[0].Block, Offset: uint16(c.Items[i])}, tuple.Infomask())
	}
	if c.Flags&(heapwal.AllFrozenSet|heapwal.AllVisibleCleared) != 0 {
		p.SetAllVisible(c.Flags&heapwal.AllFrozenSet != 0)
	}
	return nil
}
