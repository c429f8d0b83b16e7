package heap

import (
	"bufio"
	"cmp"
	"io"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// frozenXID is the transaction that every cluster takes as long committed.
const frozenXID = 2

// Export packs the live rows into new pages that owe nothing to this database:
// no LSN, which another cluster's WAL would not reach, and no transaction, which
// it would not know.
func (h *am) Export(st *tam.Statement, rel tam.Relation, w io.Writer) error {
	t, err := h.open(st, rel, tam.InsertOptions{})
	if err != nil {
		return err
	}
	defer t.close()
	if err := t.refuseOutOfLine(); err != nil {
		return err
	}
	e := &exporter{st: st, out: bufio.NewWriterSize(w, 32*page.Size)}
	e.page.Init()
	if err := t.eachTuple(e.add); err != nil {
		return err
	}
	if e.page.Items() > 0 {
		err = e.emit()
	}
	return cmp.Or(err, e.out.Flush())
}

// eachTuple calls do for each visible tuple, up to its first error.
func (t *table) eachTuple(do func(slot.Tuple) error) error {
	for rows, err := range t.ScanBatches() {
		for i := 0; err == nil && i < rows.Len(); i++ {
			err = do(rows.Tuples[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// refuseOutOfLine looks for a TOAST pointer before anything is written.
func (t *table) refuseOutOfLine() error {
	if chunks, err := t.pool.OpenIfExists(toastFile(t.rel.File), bufmgr.Main); chunks == nil {
		return err
	}
	return t.eachTuple(func(tuple slot.Tuple) error {
		if tuple.Infomask()&slot.HasExternal == 0 {
			return nil
		}
		return tam.Errorf(featureNotSupported, "cannot export table %q because it has out-of-line values", t.rel.Name).
			WithDetail("Row %v points into a TOAST relation, which a heap file cannot carry.", tuple.TID()).
			WithHint("Move the rows with COPY ... TO and COPY ... FROM, using (FORMAT binary).")
	})
}

type exporter struct {
	st    *tam.Statement
	out   *bufio.Writer
	page  page.Page
	block uint32
}

func (e *exporter) add(tuple slot.Tuple) error {
	if page.Align(len(tuple)) > e.page.FreeSpace() {
		if err := e.emit(); err != nil {
			return err
		}
	}
	stored := slot.Tuple(e.page.Add(len(tuple)))
	copy(stored, tuple)
	stored.Stamp(frozenXID, firstCommand, slot.TID{Block: e.block, Offset: uint16(e.page.Items())}, slot.XminFrozen|slot.XmaxInvalid)
	e.st.Counters.Rows++
	return nil
}

func (e *exporter) emit() error {
	e.page.SetChecksum(checksum.Page(e.page[:], e.block, e.st.SIMD))
	_, err := e.out.Write(e.page[:])
	e.page.Init()
	e.block++
	return err
}
