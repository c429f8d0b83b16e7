package btree

import (
	"cmp"
	"errors"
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
func Build(env *Env, st *tam.Statement, def Def, rows iter.Seq2[*slot.Slot, error], memory int) (err error) {
	if err := env.Pool.Create(def.File); err != nil {
		return err
	}
	t, err := Open(env, st, def)
	if err != nil {
		return err
	}
	sorted, err := t.sortRows(rows, memory)
	defer func() { err = errors.Join(err, sorted.close()) }()
	if err != nil {
		return err
	}
	b := &builder{Tree: t, blocks: metaBlock + 1}
	if err := b.load(sorted); err != nil {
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
	levels   []*level       // from the leaves up
	blocks   uint32         // numbered so far
	finished []bufmgr.Draft // not yet logged
	spare    []*page.Page
}

// draft is a page in the builder's own memory.
type draft struct {
	Node
	block uint32
}

// level is the page that a level is filling.
type level struct {
	draft
	low     Tuple // the pivot that its parent will get
	reserve int   // the room that fillfactor leaves free
}

// maxBuiltPosting is the room that the default fillfactor leaves on a page.
const maxBuiltPosting = 812

// load is _bt_load: it merges duplicates, and adds the result to the leaves.
func (b *builder) load(sorted *sorter) error {
	var base Tuple  // the first of the entries that wait to be merged
	var list []byte // their TIDs
	merges := b.key.mergeable && !b.def.Unique
	for {
		entry, err := sorted.next()
		switch {
		case err != nil:
			return err
		case entry == nil:
			return b.addEntries(base, list)
		case base == nil:
		case b.mustBeUnique(entry) && b.key.sameKey(b.key.probe(base), entry):
			return pgerr.New(pgerr.UniqueViolation, `could not create unique index "%s"`, b.def.Name).
				WithDetail("Key %s is duplicated.", b.describe(base)).WithConstraint(b.def.Table, b.def.Name)
		case merges && base.postingSize(len(list)+tidSize) <= maxBuiltPosting && b.key.identical(base, entry):
			list = append(list, entry[:tidSize]...)
			continue
		}
		if err := b.addEntries(base, list); err != nil {
			return err
		}
		base, list = append(base[:0], entry...), append(list[:0], entry[:tidSize]...)
	}
}

func (b *builder) addEntries(base Tuple, list []byte) error {
	b.counts.entries += int64(len(list) / tidSize)
	switch len(list) {
	case 0:
		return nil
	case tidSize:
		return b.add(0, base)
	}
	b.entry = appendPosting(b.entry[:0], base, list)
	return b.add(0, b.entry)
}

// add is _bt_buildadd: it appends a tuple to a level, which it starts if need be.
func (b *builder) add(height int, t Tuple) error {
	if height == len(b.levels) {
		fill := internalFill
		if height == 0 {
			fill = b.def.Fillfactor
		}
		b.levels = append(b.levels, &level{b.newDraft(height), minusInfinity(0), page.Size * (100 - fill) / 100})
	}
	l := b.levels[height]
	if l.isFull(t) {
		if err := b.turnPage(height); err != nil {
			return err
		}
	}
	l.place(t)
	return nil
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

func (d draft) place(t Tuple) {
	if !d.has(Leaf) && d.Items() == highKey {
		t = minusInfinity(t.Child())
	}
	d.add(t)
}

func (b *builder) newPage() Node {
	if len(b.spare) == 0 {
		return Node{new(page.Page)}
	}
	p := b.spare[len(b.spare)-1]
	b.spare = b.spare[:len(b.spare)-1]
	p.SetLSN(0)
	return Node{p}
}

// newDraft starts a page, whose first line pointer waits for the high key.
func (b *builder) newDraft(height int) draft {
	d := draft{b.newPage(), b.blocks}
	b.blocks++
	d.reset(Links{Level: uint32(height), Flags: leafIf(uint32(height))})
	d.SetBounds(pointerAt(highKey+1), specialAt)
	return d
}

// turnPage finishes a level's page. Its last item starts the next one, and the
// high key takes that item's place.
func (b *builder) turnPage(height int) error {
	l := b.levels[height]
	old, low := l.draft, l.low
	last := old.Items()
	moved := old.At(last)
	l.draft = b.newDraft(height)
	l.place(moved)
	l.setLeft(old.block)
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

	if err := b.add(height+1, downlink(low, old.block)); err != nil {
		return err
	}
	return b.finishPage(old)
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
		if err := b.finishPage(l.draft); err != nil {
			return err
		}
	}
	d := draft{b.newPage(), metaBlock}
	d.setMetadata(meta)
	b.finished = append(b.finished, bufmgr.Draft{Block: d.block, Page: d.Page})
	return b.writeFinished()
}

func (b *builder) finishPage(d draft) error {
	b.finished = append(b.finished, bufmgr.Draft{Block: d.block, Page: d.Page})
	if len(b.finished) < bufmgr.DraftsPerRecord {
		return nil
	}
	return b.writeFinished()
}

// writeFinished hands the finished pages to the pool, which logs their images.
func (b *builder) writeFinished() error {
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
