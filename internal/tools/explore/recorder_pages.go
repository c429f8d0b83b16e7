package explore

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/slot"
)

// relation is a file of pages, and what it takes to read them.
type relation struct {
	name string
	desc *slot.Desc // of a table's rows, if they are known
	key  *btree.Key // of an index
}

// pageID names a page of a main fork. The maps' pages are not shown.
type pageID struct{ file, block uint32 }

// pageState is how a page in the buffer pool stands to its copy on disk.
type pageState string

const (
	unused  pageState = "new"
	dirty   pageState = "dirty"
	written pageState = "written" // the copy that went to the file
	clean   pageState = "clean"
)

// version is a page at one moment.
type version struct {
	pageID
	rel    *relation
	bytes  *page.Page
	before *version // what it was until then; nil if it has not just changed
	state  pageState
}

func (v *version) name() string { return fmt.Sprintf("block %d of %s", v.block, v.rel.name) }

// unchanged returns the page for a moment that only looks at it.
func (v *version) unchanged() *version { return &version{v.pageID, v.rel, v.bytes, nil, v.state} }

var zeroPage page.Page

// relationOf also names a file that no statement has opened by name.
func (r *recorder) relationOf(file uint32) *relation {
	if r.relations[file] == nil {
		r.relations[file] = &relation{name: fmt.Sprint("file ", file)}
	}
	return r.relations[file]
}

// pageOf returns the latest version of a page.
func (r *recorder) pageOf(id pageID) *version {
	if v := r.pages[id]; v != nil {
		return v
	}
	return &version{id, r.relationOf(id.file), &zeroPage, nil, unused}
}

// showPage puts a new version of a page on view.
func (r *recorder) showPage(id pageID, contents []byte, state pageState) {
	r.kept += page.Size
	r.page = &version{id, r.relationOf(id.file), (*page.Page)(bytes.Clone(contents)), r.pageOf(id), state}
}

// setPage notes what the buffer pool holds.
func (r *recorder) setPage(v *version) {
	r.pages[v.pageID], r.lastBlock[v.file] = v, max(r.lastBlock[v.file], v.block)
	r.changeCopies(v.pageID, func(c *copies) { c.memory = v })
}

// copies is a page as the buffer pool and the disk have it, if they do.
type copies struct {
	pageID
	memory, disk *version
}

// shownCopies is how many pages the crash view lists: those that came last.
const shownCopies = 6

func (r *recorder) changeCopies(id pageID, change func(*copies)) {
	r.copies = slices.Clone(r.copies)
	i := slices.IndexFunc(r.copies, func(c copies) bool { return c.pageID == id })
	if i < 0 {
		r.copies = append(r.copies[max(len(r.copies)+1-shownCopies, 0):], copies{pageID: id})
		i = len(r.copies) - 1
	}
	change(&r.copies[i])
}

// pageUse is a pin or a lock, and whose page it is on.
type pageUse struct {
	event.PageUsed
	rel *relation
}

func (r *recorder) pageUsed(e event.PageUsed) {
	if r.counters == nil {
		return // recovery counts none
	}
	r.noteForming()
	r.used = append(r.used, pageUse{e, r.relationOf(e.File)})
	r.kept += 32
}

// pageChosen puts the choice where it happened. The heap tells of it only when it
// has let go of the page, and by then the log has reported the change.
func (r *recorder) pageChosen(e event.PageChosen) {
	id := pageID{e.File, e.Block}
	r.count()
	at, chosen := len(r.moments), &moment{kind: pageIsChosen, variant: string(e.Reason), scene: r.scene}
	before := r.pageOf(id)
	if r.visit != nil && r.visit.page.pageID == id {
		at = slices.Index(r.moments, r.visit)
		chosen.scene, before = r.visit.scene, r.visit.page.before
		chosen.copies = r.moments[max(at-1, 0)].copies
	}
	r.visit = nil
	chosen.page = before.unchanged()
	says := fmt.Sprintf("The heap pins and locks %s, because %s.", chosen.page.name(), e.Why())
	chosen.caption = caption{says, "heap.table.choosePage", "RelationGetBufferForTuple", bytesView}
	if r.on {
		r.moments = slices.Insert(r.moments, at, chosen)
	}
}

// pagesChanged is the moment of pages that changed together.
//
// A logged page is reported twice: with its record, and again with that record's
// LSN. The second belongs to the record's moment, as a page that recovery changes
// belongs to the moment of the record that it repeats.
func (r *recorder) pagesChanged(pages ...event.PageChanged) {
	shown := r.page
	var first *version
	for _, e := range pages {
		id := pageID{e.File, e.Block}
		if e.Fork == 0 && !bytes.Equal(r.pageOf(id).bytes[:], e.Page) {
			r.showPage(id, e.Page, dirty)
			r.setPage(r.page)
			first = cmp.Or(first, r.page)
		}
	}
	if first == nil {
		return
	}
	r.page = first

	const lsnSize = 8
	if bytes.Equal(first.before.bytes[lsnSize:], first.bytes[lsnSize:]) {
		if shown != nil && shown.pageID != first.pageID {
			r.page = shown
		}
		if m := r.lastRecord; m != nil {
			m.page, m.copies = r.page, r.copies
		}
		return
	}
	if m := r.latest(recordIsReplayed); m != nil {
		r.drawTree(first.file)
		m.page, m.copies, m.tree = r.page, r.copies, r.tree
		return
	}
	r.count(walRecords.name, walBytes.name, walImages.name) // their record is the next moment
	if first.rel.key != nil {
		r.treeChanged(first)
		return
	}
	r.add(pageChanges, "", describeChange(first, r.toastFiles[first.file]))
}

func describeChange(v *version, isChunk bool) caption {
	c := caption{Go: "page.Page.Add", Postgres: "PageAddItem", View: bytesView}
	switch added := v.bytes.Items() - v.before.bytes.Items(); {
	case added == 1 && isChunk:
		c.Says = fmt.Sprintf("A chunk of the long value is copied to %s, as a tuple like any other.", v.name())
	case added == 1:
		c.Says = fmt.Sprintf("A tuple is copied to the back of %s, and a line pointer to its front. The page is dirty: it has changed only in memory.", v.name())
	case added > 1:
		c.Says = fmt.Sprintf("Under the one lock on %s, %d tuples are copied to its back, and their line pointers to its front.", v.name(), added)
	default:
		c.Says = fmt.Sprintf("In memory, %s changes, and so it is dirty.", v.name())
		c.Go, c.Postgres = "bufmgr.Client.Log", "MarkBufferDirty"
	}
	return c
}

func (r *recorder) pageWritten(e event.PageWritten) {
	if e.Fork != 0 {
		return
	}
	r.noteEmptied()
	r.showPage(pageID{e.File, e.Block}, e.Page, written)
	r.changeCopies(r.page.pageID, func(c *copies) { c.disk = r.page })
	// Only a copy gets the checksum, and the pool's page may have changed since.
	if inPool := r.page.before.unchanged(); inPool.bytes.Lower() == r.page.bytes.Lower() && inPool.bytes.LSN() == r.page.bytes.LSN() {
		inPool.state = clean
		r.setPage(inPool)
	}
	says := fmt.Sprintf("The log is on disk up to the page's LSN, so %s may follow: it gets its checksum and is written to its file.", r.page.name())
	r.add(pageIsWritten, "", caption{says, "bufmgr.Pool.write", "FlushBuffer", bytesView})
}
