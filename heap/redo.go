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
	if c.Kind == heapwal.Other {
		return tam.Errorf(dataCorrupted, "cannot redo the heap %s record at %v", heapwal.Name(rec), rec.LSN)
	}
	if c.Kind == heapwal.KindVisible {
		if err := h.redoBits(rec, &rec.Blocks[0], rec.Blocks[1].Block, c.Flags&allVisibleAndFrozen); err != nil {
			return err
		}
		return h.pool.Redo(rec, &rec.Blocks[1], func(b *bufmgr.Buffer) error {
			pageOf(b).SetAllVisible(true)
			return nil
		})
	}
	bits, apply := uint8(0), func(b *bufmgr.Buffer) error { return redoInsert(pageOf(b), rec, c) }
	if c.Kind == heapwal.KindLock {
		bits, apply = allVisible, func(b *bufmgr.Buffer) error { return redoLock(pageOf(b), c) }
	}
	if len(rec.Blocks) > 1 {
		if err := h.redoBits(rec, &rec.Blocks[1], rec.Blocks[0].Block, bits); err != nil {
			return err
		}
	}
	return h.pool.Redo(rec, &rec.Blocks[0], apply)
}

func (h *am) redoBits(rec *wal.Record, ref *wal.BlockRef, heapBlock uint32, bits uint8) error {
	return h.pool.Redo(rec, ref, func(b *bufmgr.Buffer) error {
		setBits(pageOf(b), heapBlock, bits)
		return nil
	})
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
