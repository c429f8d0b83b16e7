package bufmgr

import (
	"errors"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/wal"
)

// An FPI record holds nothing but whole pages, so its redo needs to know nothing
// of them, and serves every access method.

// LogImages is [Client.Log] with an FPI record, for a change that has no record of
// its own.
func (c *Client) LogImages(xid wal.XID) error {
	for i := range c.record.Blocks {
		c.record.Blocks[i].ForceImage = true
	}
	return c.Log(xid, walrec.PageImages.Rmgr, walrec.PageImages.Info, nil)
}

// Draft is a page that was built outside the pool.
type Draft struct {
	Block uint32
	Page  *page.Page
	whole bool // its image must not leave out the free space
}

// DraftsPerRecord is the most that [Client.Install] takes at a call.
const DraftsPerRecord = 32

// Install is smgr_bulk_write: it copies drafts, in the order of their blocks, into a
// file that is new in the transaction, and logs them with one FPI record. It pins
// one page at a time, since a small pool could not hold them all.
func (c *Client) Install(xid wal.XID, f *Fork, drafts []Draft) error {
	// The pool has them before the log does, or a checkpoint in between would neither
	// write nor replay them. That they may reach the disk first does no harm: a crash
	// before the commit drops the file.
	if err := c.store(f, drafts); err != nil || len(drafts) == 0 || !c.NeedsWAL(f) {
		return err
	}
	r := walrec.PageImages.New(xid, nil)
	r.Blocks = make([]wal.BlockRef, len(drafts))
	for i, d := range drafts {
		f.refer(&r.Blocks[i], d.Block, d.Page)
		r.Blocks[i].ForceImage, r.Blocks[i].Standard = true, !d.whole
	}
	end, err := c.WAL.Insert(r, c.Counters)
	if err != nil {
		return err
	}
	for _, d := range drafts {
		d.Page.SetLSN(uint64(end))
	}
	return c.store(f, drafts)
}

func (c *Client) store(f *Fork, drafts []Draft) error {
	for _, d := range drafts {
		b, err := c.PinBlank(f, d.Block)
		if err != nil {
			return err
		}
		c.Lock(b)
		*b.Page, b.Verified = *d.Page, true
		b.MarkDirty()
		c.Release(b)
	}
	return nil
}

// RedoImages applies an FPI record, and ignores any other.
func (p *Pool) RedoImages(rec *wal.Record) error {
	if walrec.KindOf(rec) != walrec.PageImages {
		return nil
	}
	for i := range rec.Blocks {
		if err := p.Redo(rec, &rec.Blocks[i], func(*Buffer) error { return errors.New("it has no image") }); err != nil {
			return err
		}
	}
	return nil
}
