package btree

import (
	"cmp"
	"iter"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Build is btbuild: it creates an index of the rows, which it sorts within so many
// bytes of memory. Sorted entries need no descent and no split: each level fills
// one page after another, and the WAL gets only the finished pages.
func Build(env *Env, st *tam.Statement, def Def, rows iter.Seq2[*slot.Slot, error], memory int) error {
	if err := env.Pool.Create(def.File); err != nil {
		return err
	}
	t, err := Open(env, st, def)
	if err != nil {
		return err
	}
	b := &builder{Tree: t, blocks: metaBlock + 1}
	if err := t.sortRows(rows, memory, b.load); err != nil {
		return err
	}
	if err := b.addWaiting(); err != nil {
		return err
	}
	if err := b.finishLevels(); err != nil {
		return err
	}
	if t.counts.entries > 0 {
		t.Report()
	}
	return nil
}

// NoRows is the scan of an empty table.
func NoRows(func(*slot.Slot, error) bool) {}

type builder struct {
	*Tree
	base     Tuple          // the first of the entries that wait to be merged
	list     []byte         // their TIDs
	levels   []*level       // from the leaves up
	blocks   uint32         // numbered so far
	finished []bufmgr.Draft // not yet logged
	spare    []*page.Page   // logged, and free again
}

// level is the page that a level is filling, in the builder's own memory.
type level struct {
	Node
	block   uint32
	low     Tuple // the pivot that its parent will get
	reserve int   // the room that fillfactor leaves free
}

// maxBuiltPosting is the room that the default fillfactor leaves on a page.
const maxBuiltPosting = 812

// load is _bt_load's step: it merges an entry with those that wait, or takes their place.
func (b *builder) load(entry Tuple) error {
	b.counts.entries++
	switch {
	case b.base == nil:
	case b.mustBeUnique(entry) && b.key.sameKey(b.key.probe(b.base), entry):
		return pgerr.New(pgerr.UniqueViolation, `could not create unique index "%s"`, b.def.Name).
			WithDetail("Key %s is duplicated.", b.describe(b.base)).WithConstraint(b.def.Table, b.def.Name)
	case b.key.mergeable && !b.def.Unique && b.base.postingSize(len(b.list)+tidSize) <= maxBuiltPosting && b.key.identical(b.base, entry):
		b.list = append(b.list, entry[:tidSize]...)
		return nil
	}
	err := b.addWaiting()
	b.base, b.list = append(b.base[:0], entry...), append(b.list[:0], entry[:tidSize]...)
	return err
}

func (b *builder) addWaiting() error {
	switch len(b.list) {
	case 0:
		return nil
	case tidSize:
		return b.add(0, b.base)
	}
	b.entry = appendPosting(b.entry[:0], b.base, b.list)
	return b.add(0, b.entry)
}

// add is _bt_buildadd: it appends a tuple to a level, which it starts if need be.
func (b *builder) add(height int, t Tuple) (err error) {
	if height == len(b.levels) {
		fill := internalFill
		if height == 0 {
			fill = b.def.Fillfactor
		}
		b.levels = append(b.levels, &level{low: minusInfinity(0), reserve: page.Size * (100 - fill) / 100})
		b.startPage(height)
	}
	l := b.levels[height]
	if l.isFull(t) {
		err = b.turnPage(height)
	}
	l.place(t)
	return err
}

// isFull reports whether the page must end before t. Its last item is going to
// move on, and leave a high key that has no posting list but perhaps a TID.
func (l *level) isFull(t Tuple) bool {
	need := len(t)
	if l.has(Leaf) {
		need += pivotTIDSize
	}
	if l.Items() <= highKey+1 {
		return l.free() < need
	}
	last := l.At(l.Items())
	return l.free() < need || l.free()+len(last)-last.keyEnd() < l.reserve
}

func (l *level) place(t Tuple) {
	if !l.has(Leaf) && l.Items() == highKey {
		t = minusInfinity(t.Child())
	}
	l.add(t)
}

// startPage gives a level an empty page, whose first line pointer waits for the high key.
func (b *builder) startPage(height int) {
	if len(b.spare) == 0 {
		b.spare = append(b.spare, new(page.Page))
	}
	l := b.levels[height]
	l.Page, b.spare = b.spare[len(b.spare)-1], b.spare[:len(b.spare)-1]
	l.SetLSN(0)
	l.reset(Links{Left: l.block, Level: uint32(height), Flags: leafIf(uint32(height))})
	l.SetBounds(pointerAt(highKey+1), specialAt)
	l.block = b.blocks
	b.blocks++
}

// turnPage finishes a level's page. Its last item starts the next one, and the
// high key takes that item's place.
func (b *builder) turnPage(height int) error {
	l := b.levels[height]
	old, block, low := l.Node, l.block, l.low
	last := old.Items()
	moved := old.At(last)
	b.startPage(height)
	l.place(moved)
	if old.has(Leaf) {
		l.low = b.key.separator(old.At(last-1), moved)
	} else {
		l.low = slices.Clone(moved)
	}

	// Add writes the last line pointer anew, for the high key. Then it becomes the first.
	old.SetBounds(pointerAt(last), old.Upper()+len(moved))
	old.add(l.low)
	pointer := old.Page[pointerAt(last):pointerAt(last+1)]
	copy(old.Page[pointerAt(highKey):], pointer)
	clear(pointer)
	old.SetBounds(pointerAt(last), old.Upper())
	le.PutUint32(old.Page[rightAt:], l.block)

	if err := b.add(height+1, downlink(low, block)); err != nil {
		return err
	}
	return b.finishPage(block, old)
}

// finishLevels is _bt_uppershutdown: it finishes the rightmost page of each
// level, which has no high key, and then the metapage.
func (b *builder) finishLevels() error {
	meta := Metadata{Mergeable: b.key.mergeable}
	for height := 0; height < len(b.levels); height++ {
		l := b.levels[height]
		if height == len(b.levels)-1 {
			l.Page[flagsAt] |= Root
			meta.Root, meta.Level = l.block, uint32(height)
		} else if err := b.add(height+1, downlink(l.low, l.block)); err != nil {
			return err
		}
		copy(l.Page[pointerAt(highKey):], l.Page[pointerAt(highKey+1):l.Lower()])
		l.SetBounds(l.Lower()-page.ItemSize, l.Upper())
		if err := b.finishPage(l.block, l.Node); err != nil {
			return err
		}
	}
	n := Node{new(page.Page)}
	n.setMetadata(meta)
	return b.finishPage(metaBlock, n)
}

// finishPage hands pages to the pool, which logs their images, whenever there are
// enough for a record. The metapage is the last.
func (b *builder) finishPage(block uint32, n Node) error {
	b.finished = append(b.finished, bufmgr.Draft{Block: block, Page: n.Page})
	if len(b.finished) < bufmgr.DraftsPerRecord && block != metaBlock {
		return nil
	}
	defer b.countWAL(b.st.Counters.WALRecords, b.st.Counters.WALBytes)
	slices.SortFunc(b.finished, func(x, y bufmgr.Draft) int { return cmp.Compare(x.Block, y.Block) })
	if err := b.pool.Install(b.st.XID, b.fork, b.finished); err != nil {
		return err
	}
	for _, d := range b.finished {
		b.spare = append(b.spare, d.Page)
	}
	b.st.Counters.PagesExtended += int64(len(b.finished))
	b.finished = b.finished[:0]
	return b.st.Context.Err()
}
