package tam

import (
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Pages is the simplest use of the buffer pool. It is safe for concurrent use.
//
// It logs each change as an image of the whole page, which recovery restores
// without the AM's help. So an AM that keeps nothing else is [Durable] with no
// Redo and an empty Sync. In PostgreSQL that is log_newpage and its FPI record.
type Pages struct{ Pool *bufmgr.Pool }

// Create makes an empty file, which the commit makes durable.
func (p Pages) Create(file FileNumber) error { return p.Pool.Create(file) }

// Drop forgets a file's pages and removes it, if it is there.
func (p Pages) Drop(file FileNumber) error { return p.Pool.Drop(file) }

// Open returns rel's file for the use of one statement, on one goroutine.
// There is nothing to close.
func (p Pages) Open(st *Statement, rel Relation, opts InsertOptions) (PageFile, error) {
	fork, err := p.Pool.Open(rel.File, bufmgr.Main)
	f := PageFile{st: st, pool: st.Use(p.Pool, rel), fork: fork}
	f.pool.WritesBehind = opts.WriteBehind
	if opts.Bulk || opts.WriteBehind {
		f.ring = f.pool.NewLoadRing(opts.RingSize)
	}
	return f, err
}

// PageFile is an array of pages, each with PostgreSQL's header and perhaps
// special space. The LSN and the checksum are the pool's to set, and the bytes
// from [page.Page.Lower] up to [page.Page.Upper] are not kept.
type PageFile struct {
	st   *Statement
	pool *bufmgr.Client
	fork *bufmgr.Fork
	ring *bufmgr.Ring // or nil
}

// PageFunc changes a page. It runs under the page's lock, so it must not use
// the pool or keep the pointer. If it fails or panics, its change is undone.
type PageFunc func(block uint32, p *page.Page) error

// Blocks returns the number of pages. Any may be [page.Page.IsNew]: another
// session is about to fill it, or was when it failed.
func (f PageFile) Blocks() uint32 { return f.fork.Blocks() }

// Read copies a page.
func (f PageFile) Read(block uint32, into *page.Page) error {
	return f.pool.Read(f.fork, block, into[:])
}

// Append adds a page of zeros, has fill change it, and logs it.
func (f PageFile) Append(fill PageFunc) error {
	for {
		block, err := f.pool.Extend(f.fork, 1)
		if err != nil {
			return err
		}
		f.pool.WriteBehind(f.fork, block)
		b, err := f.lock(block)
		if err != nil {
			return err
		}
		if b.Page.IsNew() {
			return f.change(b, fill)
		}
		f.pool.Release(b) // another session was quicker to use it
	}
}

// Modify has change change a page, and logs it.
func (f PageFile) Modify(block uint32, change PageFunc) error {
	b, err := f.lock(block)
	if err != nil {
		return err
	}
	return f.change(b, change)
}

func (f PageFile) lock(block uint32) (*bufmgr.Buffer, error) {
	b, err := f.pool.Pin(f.fork, block, f.ring)
	if err == nil {
		f.pool.Lock(b)
	}
	return b, err
}

// change changes a locked page, logs it and releases it.
func (f PageFile) change(b *bufmgr.Buffer, change PageFunc) error {
	defer f.pool.Release(b)
	p, lsn := b.Page, b.Page.LSN()
	f.pool.Register(0, b, 0)
	f.pool.Save(p[:])
	if err := change(b.Block(), p); err != nil {
		return err
	}
	// A page that could not be read back must not reach the WAL: it would stop recovery.
	if err := p.VerifyHeader(); err != nil || p.IsNew() {
		return pgerr.New(pgerr.InternalError, "the access method left no valid header on block %d of %q", b.Block(), f.fork.Place(0)).
			WithHint("Start a page with Init or InitSpecial.")
	}
	clear(p[p.Lower():p.Upper()]) // as redo will leave it
	p.SetLSN(lsn)
	return f.pool.LogImages(f.st.XID)
}
