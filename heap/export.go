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
	var p page.Page
	out, block := bufio.NewWriterSize(w, 32*page.Size), uint32(0)
	emit := func() error {
		p.SetChecksum(checksum.Page(p[:], block, st.SIMD))
		_, err := out.Write(p[:])
		p.Init()
		block++
		return err
	}
	p.Init()
	err = t.eachTuple(func(tuple slot.Tuple) (err error) {
		if page.Align(len(tuple)) > p.FreeSpace() {
			err = emit()
		}
		stored := slot.Tuple(p.Add(len(tuple)))
		copy(stored, tuple)
		stored.Stamp(frozenXID, firstCommand, slot.TID{Block: block, Offset: uint16(p.Items())}, slot.XminFrozen|slot.XmaxInvalid)
		st.Counters.Rows++
		return err
	})
	if err == nil && p.Items() > 0 {
		err = emit()
	}
	return cmp.Or(err, out.Flush())
}

// eachTuple calls do for each visible tuple, up to its first error.
func (t *table) eachTuple(do func(slot.Tuple) error) error {
	for rows, err := range t.Batches() {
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
