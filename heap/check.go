package heap

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
	"github.com/tamsim/tamsim/wal"
)

// Check does the work of pg_checksums and verify_heapam, on the table, its
// visibility map and its TOAST relation. It leaves out the free space map, which
// a crash may tear, and which is rebuilt when it is.
func (h *am) Check(st *tam.Statement, rel tam.Relation, report func(string)) error {
	err := h.checkRelation(st, rel, report)
	if errors.Is(err, fs.ErrNotExist) {
		report(fmt.Sprintf("%s: the file is missing", h.Path(rel)))
		return nil
	}
	if err != nil {
		return err
	}
	// A pointer into a TOAST relation that is missing was reported with its row.
	err = h.checkRelation(st, toastRelation(rel), report)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	// That the index has each live value's chunks was seen when that value was read.
	index, err := h.openChunkIndex(st, toastRelation(rel), false)
	if err != nil {
		return err
	}
	return index.Check(report)
}

type checker struct {
	*table
	report        func(string)
	row           *slot.Slot
	page, mapPage page.Page // copies, so that no lock is held while following a pointer
}

func (h *am) checkRelation(st *tam.Statement, rel tam.Relation, report func(string)) error {
	t, err := h.open(st, rel, tam.InsertOptions{})
	if err != nil {
		return err
	}
	defer t.close()
	vm, err := h.pool.OpenIfExists(rel.File, bufmgr.VisibilityMap)
	if err != nil {
		return err
	}
	c := &checker{table: t, report: report, row: t.newSlot()}
	for block := uint32(0); block < t.heap.Blocks() && err == nil; block++ {
		err = c.checkBlock(vm, block)
	}
	return err
}

func (c *checker) checkBlock(vm *bufmgr.Fork, block uint32) error {
	if err := c.st.Context.Err(); err != nil {
		return err
	}
	if vm != nil && block%blocksPerMapPage == 0 {
		if err := c.load(vm, block/blocksPerMapPage, &c.mapPage); err != nil {
			return err
		}
	}
	if err := c.load(c.heap, block, &c.page); err != nil {
		return err
	}
	for _, fault := range c.page.Verify() {
		c.found(c.heap, block, "%v", fault)
	}
	if bitsOf(&c.mapPage, block) != 0 && !c.page.IsNew() && !c.page.AllVisible() {
		// An insert may have cleared both since the map was copied.
		if err := c.load(vm, block/blocksPerMapPage, &c.mapPage); err != nil {
			return err
		}
		if bitsOf(&c.mapPage, block) != 0 {
			c.found(c.heap, block, "the visibility map says that the page is all-visible, and the page does not")
		}
	}
	for item := 1; item <= min(c.page.Items(), page.MaxItems); item++ {
		if fault := c.tupleFault(slot.TID{Block: block, Offset: uint16(item)}); fault != "" {
			c.found(c.heap, block, "item %d: %s", item, fault)
		}
	}
	return nil
}

func (c *checker) found(f *bufmgr.Fork, block uint32, format string, args ...any) {
	c.report(fmt.Sprintf("%s, block %d: ", f.Place(block), block) + fmt.Sprintf(format, args...))
}

// load copies a page. It reports one that is damaged on disk, and gives zeros.
func (c *checker) load(f *bufmgr.Fork, block uint32, dst *page.Page) error {
	if block >= f.Blocks() {
		clear(dst[:])
		return nil
	}
	fault, err := c.pool.Audit(f, block, dst[:])
	if err != nil {
		return err
	}
	if fault != nil {
		c.found(f, block, "%v", fault)
		clear(dst[:])
	} else if log, ok := c.am.env.WAL.(interface{ InsertLSN() wal.LSN }); ok && wal.LSN(dst.LSN()) > log.InsertLSN() {
		c.found(f, block, "its LSN %v is beyond the end of the WAL", wal.LSN(dst.LSN()))
	}
	return nil
}

// tupleFault returns the first thing wrong with a tuple, or "".
func (c *checker) tupleFault(tid slot.TID) string {
	tuple := slot.Tuple(c.page.Tuple(int(tid.Offset)))
	switch state := c.page.Item(int(tid.Offset)).State(); {
	case state != page.Normal:
		return fmt.Sprintf("the line pointer is %v", state)
	case tuple == nil:
		return "" // Verify has said so
	case tuple.TID() != tid:
		return fmt.Sprintf("ctid is %v", tuple.TID())
	case tuple.Xmin() == 0:
		return "xmin is 0"
	case !tuple.IsLocked() && (tuple.Xmax() != 0 || tuple.Infomask()&slot.XmaxInvalid == 0):
		return fmt.Sprintf("xmax %d is set, though nothing deletes", tuple.Xmax())
	case c.page.AllVisible() && !isFrozen(tuple):
		return "the page is all-visible, and the tuple is not frozen"
	}
	err := c.readRow(tuple)
	if e, ok := errors.AsType[*tam.Error](err); ok {
		return e.Message
	} else if err != nil {
		return err.Error()
	}
	return ""
}

// readRow takes a tuple apart. Only if it is live are its values expanded: a
// crash may have taken the chunks of a dead one.
func (c *checker) readRow(tuple slot.Tuple) error {
	c.row.StoreHeap(tuple)
	values, err := c.row.Stored()
	if err != nil || !isFrozen(tuple) && !c.st.Snapshot.Visible(tam.XID(tuple.Xmin()), tuple.CID()) {
		return err
	}
	for i, v := range values {
		if column := c.rel.Desc.Column(i); column.NotNull && v.IsNull() {
			return fmt.Errorf("column %q is NOT NULL, and holds a NULL", column.Name)
		}
	}
	_, err = c.row.Values()
	return err
}
