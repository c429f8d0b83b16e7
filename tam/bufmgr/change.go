package bufmgr

import (
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/wal"
)

// change is the pages that a client is changing together, and their record.
type change struct {
	record wal.Record   // with a block for each page
	pages  []registered // in the same order
	saved  []saved
	copies []byte // the memory behind saved
}

// registered is a page, and the header that it had before the change.
type registered struct {
	*Buffer
	header [page.HeaderSize]byte
}

// saved is some bytes of a page, and what they were.
type saved struct{ part, old []byte }

// Flags say how a record treats a page. Without any, the page's first change
// after a checkpoint logs its whole image in place of its data: a write may tear,
// and only an image mends that.
type Flags uint8

const (
	// WillInit says that redo builds the page from nothing, so it needs no image.
	WillInit Flags = 1 << iota
	// HoldsRows says that the data is rows. Under wal_level = logical it is then kept
	// beside an image, for those who decode the log.
	HoldsRows
)

// Register is XLogRegisterBuffer: it adds a locked page to the change, before that
// touches it. Ids rise within a record, and its pages belong to one table.
//
// The caller may then write to the page's header and into its free space. Before
// it overwrites anything else, it must [Client.Save] that.
func (c *Client) Register(id uint8, b *Buffer, flags Flags) {
	// The last change's entries are overwritten, since to clear them slows a single insert.
	n := len(c.pages)
	c.pages, c.record.Blocks = slices.Grow(c.pages, 1)[:n+1], slices.Grow(c.record.Blocks, 1)[:n+1]
	r, ref := &c.pages[n], &c.record.Blocks[n]
	r.Buffer = b
	r.header = [page.HeaderSize]byte(b.Page[:])
	ref.Data, ref.ForceImage = nil, false
	b.fork.refer(ref, b.block, b.Page)
	ref.ID, ref.WillInit, ref.KeepData = id, flags&WillInit != 0, flags&HoldsRows != 0 && c.Logical()
	ref.Standard = ref.Fork == Main // the maps keep their data where other pages have free space
}

func (f *Fork) refer(ref *wal.BlockRef, block uint32, p *page.Page) {
	ref.File, ref.Fork, ref.Block, ref.Page = f.file.ID.Number, f.file.ID.Fork, block, p[:]
}

// Save keeps a copy of part of a registered page, or of all of it. It returns the
// copy, which lasts until the change is logged.
func (c *Client) Save(part []byte) (old []byte) {
	c.copies = append(c.copies, part...)
	old = c.copies[len(c.copies)-len(part):]
	c.saved = append(c.saved, saved{part, old})
	return old
}

// SetData is XLogRegisterBufData: it gives what redo needs to repeat the change
// to the page that was registered under id.
func (c *Client) SetData(id uint8, data []byte) {
	for i := range c.record.Blocks {
		if ref := &c.record.Blocks[i]; ref.ID == id {
			ref.Data = data
		}
	}
}

// NeedsWAL is RelationNeedsWAL. It is false for an unlogged relation, and under
// wal_level = minimal for one that is new in its transaction. [Client.Log] then writes
// no record, so the caller may spare itself the record's data.
func (c *Client) NeedsWAL(f *Fork) bool { return !c.Unlogged && !f.skipsWAL.Load() }

// Logical reports whether wal_level is logical.
func (p *Pool) Logical() bool { return p.cfg.Logical }

// Log ends the change with a record of the resource manager's, whose kind is in
// the high four bits of info. If the log refuses it, the change is taken back.
func (c *Client) Log(xid wal.XID, rmgr wal.RmgrID, info uint8, main []byte) error {
	// Dirty comes first. Otherwise a checkpoint could start after the record, find
	// the page clean, and leave the change behind for good.
	for i := range c.pages {
		c.pages[i].MarkDirty()
	}
	r, needsWAL := &c.record, len(c.pages) == 0 || c.NeedsWAL(c.pages[0].fork)
	if needsWAL {
		r.XID, r.Rmgr, r.Info, r.Main = xid, rmgr, info, main
		end, err := c.WAL.Insert(r, c.Counters)
		if err != nil {
			c.undo()
			return err
		}
		// The writer waits for the log to be flushed this far, and redo skips a
		// record that a page already has.
		for i := range c.pages {
			c.pages[i].Page.SetLSN(uint64(end))
		}
	}
	if c.Observer != nil {
		c.reportChange(needsWAL)
	}
	c.reset()
	return nil
}

// undo takes back a change that has no record. A page that is ahead of the log
// would break the redo of the records that come after.
func (c *change) undo() {
	for _, s := range slices.Backward(c.saved) {
		copy(s.part, s.old)
	}
	for i, b := range c.pages {
		p := b.Page
		copy(p[:], b.header[:])
		if p.IsNew() {
			clear(p[:])
		} else if c.record.Blocks[i].Standard {
			clear(p[p.Lower():p.Upper()])
		}
	}
	c.reset()
}

func (c *change) reset() {
	c.record.Blocks, c.pages = c.record.Blocks[:0], c.pages[:0]
	c.saved, c.copies = c.saved[:0], c.copies[:0]
}

// Lock takes a pinned page's content lock, to change it.
func (c *Client) Lock(b *Buffer) {
	c.reportUse(b.fork, true)
	c.Counters.PageLocks++
	b.content.Lock()
	c.locked = append(c.locked, b)
}

// Unlock releases every page that the client has locked to change. It first takes
// back a change that was not logged, so a deferred Unlock is safe from a panic.
func (c *Client) Unlock() {
	if len(c.pages) > 0 {
		c.undo()
	}
	for _, b := range c.locked {
		b.content.Unlock()
	}
	for _, e := range c.events {
		c.Observer(e)
	}
	c.locked, c.events = c.locked[:0], c.events[:0]
}

// Release is UnlockReleaseBuffer: Unlock, and then the Unpin of b.
func (c *Client) Release(b *Buffer) {
	c.Unlock()
	b.Unpin()
}
