package bufmgr

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/event"
)

// Report tells the client's observer of a step in a change. That waits until the
// pages are unlocked, since an observer may be slow.
func (c *Client) Report(e event.Event) {
	if c.Observer != nil {
		c.events = append(c.events, e)
	}
}

// reportChange tells of the registered pages, and of their record if they got one.
func (c *Client) reportChange(logged bool) {
	for _, b := range c.pages {
		c.Report(b.withBytes(slices.Clone(b.Page[:])))
	}
	if r := &c.record; logged && c.cfg.NameRecord != nil {
		c.Report(event.RecordInserted{Kind: c.cfg.NameRecord(r), LSN: uint64(r.LSN), End: uint64(r.End), Length: r.Length})
	}
}

// reportUse tells the pool's observer of a pin or a lock that is about to be counted.
func (p *Pool) reportUse(f *Fork, lock bool) {
	if p.cfg.Observer != nil {
		p.tellOfUse(f, lock)
	}
}

// tellOfUse stays out of line, so that reportUse does not.
//
//go:noinline
func (p *Pool) tellOfUse(f *Fork, lock bool) {
	p.cfg.Observer(event.PageUsed{File: uint32(f.file.ID.Number), Fork: uint8(f.file.ID.Fork), Lock: lock})
}

// reportWrite tells the pool's observer of a run of pages, and of the bytes that were written.
func (p *Pool) reportWrite(run []*Buffer, images [][]byte) {
	if p.cfg.Observer == nil {
		return
	}
	for i, b := range run {
		p.cfg.Observer(event.PageWritten(b.withBytes(images[i])))
	}
}

func (b *Buffer) withBytes(bytes []byte) event.PageChanged {
	id := b.fork.file.ID
	return event.PageChanged{File: uint32(id.Number), Fork: uint8(id.Fork), Block: b.block, Page: bytes}
}
