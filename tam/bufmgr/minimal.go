package bufmgr

import (
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/wal"
)

// Under wal_level = minimal nobody but recovery reads the log. And recovery has no
// use for the changes to a file that is new in its transaction: without the commit,
// the file is dropped. So those changes get no records, and the commit makes the
// file durable as it then is. No change to it may be logged before that, since its
// redo would need the changes that were not.
//
// PostgreSQL: RelFileLocatorSkippingWAL and smgrDoPendingSyncs.

// SkipWAL says whether changes to some relations go without records. The database
// turns that on before their files are made, and off when their transaction ends.
func (o Owner) SkipWAL(numbers []wal.FileNumber, skip bool) {
	o.opening.Lock()
	defer o.opening.Unlock()
	for _, number := range numbers {
		if skip {
			o.skipping[number] = true
		} else {
			delete(o.skipping, number)
		}
		for _, f := range o.forksOf(number) {
			f.skipsWAL.Store(skip)
		}
	}
}

// MarkDirtyHint is [Buffer.MarkDirty] for a change that can be done without. With
// checksums the server logs an image for such a change, and where it may not log,
// it leaves the page clean. That decides what a free space map remembers.
func (c *Client) MarkDirtyHint(b *Buffer) {
	if c.Unlogged || !c.cfg.Checksums || !b.fork.skipsWAL.Load() {
		b.MarkDirty()
	}
}

// forksOf returns a relation's open forks. The caller holds Pool.opening.
func (p *Pool) forksOf(number wal.FileNumber) (forks []*Fork) {
	for fork := range smgr.Forks {
		if f := p.forks[smgr.ID{Number: number, Fork: fork}]; f != nil {
			forks = append(forks, f)
		}
	}
	return forks
}

// Persist readies relations for their commit, once they have ceased to skip the WAL.
// Each that has threshold bytes, over all its forks, is written and synced. For a smaller
// one it is cheaper to log its pages, since the commit flushes the log anyway.
func (Owner) Persist(c *Client, xid wal.XID, numbers []wal.FileNumber, threshold int64) error {
	var large []*Fork
	for _, number := range numbers {
		c.opening.Lock()
		forks, blocks := c.forksOf(number), int64(0)
		c.opening.Unlock()
		for _, f := range forks {
			blocks += int64(f.Blocks())
		}
		if blocks >= threshold/page.Size {
			large = append(large, forks...)
			continue
		}
		for _, f := range forks {
			if err := c.logFork(xid, f); err != nil {
				return err
			}
		}
	}
	if len(large) == 0 {
		return nil
	}
	return c.sync(large)
}

// logFork is log_newpage_range: it logs each page that is in use. The images are
// whole, because nobody here knows which pages have free space in their middle.
func (c *Client) logFork(xid wal.XID, f *Fork) error {
	copies := make([]page.Page, min(f.Blocks(), DraftsPerRecord))
	for block, end := uint32(0), f.Blocks(); block < end; {
		var drafts []Draft
		for ; block < end && len(drafts) < len(copies); block++ {
			p := &copies[len(drafts)]
			if err := c.Read(f, block, p[:]); err != nil {
				return err
			}
			if !p.IsNew() {
				drafts = append(drafts, Draft{Block: block, Page: p, whole: true})
			}
		}
		if err := c.Install(xid, f, drafts); err != nil {
			return err
		}
	}
	return nil
}
