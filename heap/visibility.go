package heap

import (
	"github.com/tamsim/tamsim/heap/internal/heapwal"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// The visibility map has two bits for each heap page: all its tuples are visible
// to everyone, and all are frozen. They let VACUUM pass the page by. A bit may
// be clear when it could be set, but never the reverse.
const (
	allVisible          = 1
	allVisibleAndFrozen = 3
	blocksPerMapPage    = (page.Size - page.HeaderSize) * 4
)

// pinMapPage pins the page of the map that covers a heap block.
func (t *table) pinMapPage(block uint32) error {
	unpin(&t.mapPage)
	fork, err := t.pool.OpenOrCreate(t.rel.File, bufmgr.VisibilityMap)
	if err != nil {
		return err
	}
	t.mapPage, err = t.pool.PinExtending(fork, block/blocksPerMapPage)
	if err != nil {
		return err
	}
	t.pool.Lock(t.mapPage)
	defer t.pool.Unlock()
	if p := pageOf(t.mapPage); p.IsNew() {
		p.Init()
	}
	return nil
}

func bitsAt(block uint32) (at, shift uint32) {
	block %= blocksPerMapPage
	return page.HeaderSize + block/4, block % 4 * 2
}

// bitsOf returns a heap block's bits from the map page that covers it.
func bitsOf(mapPage *page.Page, block uint32) uint8 {
	at, shift := bitsAt(block)
	return mapPage[at] >> shift & allVisibleAndFrozen
}

func setBits(mapPage *page.Page, block uint32, bits uint8) {
	if mapPage.IsNew() {
		mapPage.Init()
	}
	at, shift := bitsAt(block)
	mapPage[at] ^= (bitsOf(mapPage, block) ^ bits) << shift
}

// changeBits registers the map's page, which is locked, and sets a heap block's bits.
func (t *table) changeBits(id uint8, block uint32, bits uint8) {
	at, _ := bitsAt(block)
	t.pool.Register(id, t.mapPage, 0)
	t.pool.Save(t.mapPage.Page[at : at+1])
	setBits(pageOf(t.mapPage), block, bits)
}

// clearAllVisible notes that an all-visible page has got a tuple which not everyone sees.
// It returns the flags for the insert's record, whose block 1 the map may become.
func (t *table) clearAllVisible(b *bufmgr.Buffer) (flags uint8) {
	pageOf(b).SetAllVisible(false)
	t.pool.Lock(t.mapPage)
	if bitsOf(pageOf(t.mapPage), b.Block()) != 0 {
		t.changeBits(1, b.Block(), 0)
	}
	return heapwal.AllVisibleCleared
}

// updateAllVisible is clearAllVisible for a multi-insert, which also takes note of a
// page that holds frozen tuples and no others.
func (t *table) updateAllVisible(b *bufmgr.Buffer, placed placement) (flags uint8) {
	switch {
	case !t.Options.Frozen && pageOf(b).AllVisible():
		return t.clearAllVisible(b)
	case t.Options.Frozen && placed.first.Offset == 1:
		pageOf(b).SetAllVisible(true)
		return heapwal.AllFrozenSet
	}
	return 0
}

// markIfFrozen is visibilitymap_set, after a MULTI_INSERT with these flags. It
// takes a record of its own.
func (t *table) markIfFrozen(b *bufmgr.Buffer, flags uint8) error {
	if flags&heapwal.AllFrozenSet == 0 {
		return nil
	}
	t.pool.Lock(t.mapPage)
	t.changeBits(0, b.Block(), allVisibleAndFrozen)
	t.pool.Register(1, b, 0)
	t.main = heapwal.AppendVisible(t.main[:0], allVisibleAndFrozen)
	return t.log(heapwal.Visible)
}
