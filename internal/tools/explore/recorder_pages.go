package explore

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/btree"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

// relation is a file of pages, and what it takes to read them.
type relation struct {
	name  string
	desc  *slot.Desc // of a table's rows, if they are known
	key   *btree.Key // of an index
	toast bool       // it holds the chunks of long values, and the next file their index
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

// relationOf also names a file that no statement has opened by name.
func (r *recorder) relationOf(file uint32) *relation {
	if r.relations[file] == nil {
		r.relations[file] = &relation{name: fmt.Sprint("file ", file)}
	}
	return r.relations[file]
}

var zeroPage page.Page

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

// pageChosen puts the choice where it happened. The heap tells of it only when it
// has let go of the page, and by then the log has reported the change.
func (r *recorder) pageChosen(e event.PageChosen) {
	id := pageID{e.File, e.Block}
	r.count()
	at, before := len(r.moments), r.pageOf(id)
	chosen := r.tell("choose: page", before.name(), e.Why())
	if visit := r.visit; visit != nil && visit.page.pageID == id && r.latest(pageIsChosen) == chosen {
		first := slices.Index(r.moments, visit)
		chosen.scene, before = visit.scene, visit.page.before
		chosen.copies = r.moments[max(first-1, 0)].copies
		r.moments = slices.Insert(r.moments[:at], first, chosen)
	}
	chosen.variant, chosen.page, r.visit = string(e.Reason), before.unchanged(), nil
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
	if m := r.latest(recordIsRedone); m != nil {
		r.drawTree(first.file)
		m.page, m.copies, m.tree = r.page, r.copies, r.tree
		return
	}
	r.count()
	switch added := first.bytes.Items() - first.before.bytes.Items(); {
	case first.rel.key != nil:
		r.treeChanged(first, added)
	case added == 1 && first.rel.toast:
		r.tell("change: chunk", first.name())
	case added == 1:
		r.tell("change: tuple", first.name())
	case added > 1:
		r.tell("change: tuples", first.name(), added)
	default:
		r.tell("change: other", first.name())
	}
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
	r.tell("write: page", r.page.name())
}

// pageUse is a pin or a lock, and whose page it is on.
type pageUse struct {
	event.PageUsed
	rel *relation
}

func (r *recorder) pageUsed(e event.PageUsed) {
	if r.counters == nil {
		return // recovery is no statement, and counts none
	}
	r.noteForming()
	r.used = append(r.used, pageUse{e, r.relationOf(e.File)})
	r.kept += 32
}

// also says what a step counts that its sentence does not tell of: whose pages were
// pinned and locked, and the records of a lesson that gives those no steps.
func also(m *moment, earlier []*moment, folded bool) string {
	var last scene
	if n := len(earlier); n > 0 {
		last = earlier[n-1].scene
	}
	var counted []string
	uses := m.uses[min(len(last.uses), len(m.uses)):]
	if told := m.kind == pageIsChosen && len(uses) <= 2 && !slices.ContainsFunc(uses, m.page.isNot); !told {
		counted = describeUses(uses)
	}
	if told := folded || m.kind == recordIsLogged || m.kind == markIsLogged; !told {
		for _, l := range m.log[min(len(last.log), len(m.log)):] {
			counted = append(counted, fmt.Sprintf("the %s record of %s", l.kind(), plural(len(l.raw), "byte")))
		}
	}
	if counted == nil {
		return ""
	}
	return fmt.Sprintf("Counted here: %s.", some(counted, "; "))
}

func (v *version) isNot(u pageUse) bool { return u.File != v.file || u.Fork != 0 }

var mapNames = map[wal.Fork]string{smgr.FreeSpaceMap: "the free space map of ", smgr.VisibilityMap: "the visibility map of "}

// describeUses adds up pins and locks by the file that they are on.
func describeUses(uses []pageUse) (phrases []string) {
	var names []string
	pins, locks := map[string]int{}, map[string]int{}
	for _, u := range uses {
		name := mapNames[wal.Fork(u.Fork)] + u.rel.name
		if pins[name]+locks[name] == 0 {
			names = append(names, name)
		}
		if u.Lock {
			locks[name]++
		} else {
			pins[name]++
		}
	}
	for _, name := range names {
		taken := plural(pins[name], "pin") + " and " + plural(locks[name], "lock")
		phrases = append(phrases, strings.TrimSuffix(strings.TrimPrefix(taken, "0 pins and "), " and 0 locks")+" on "+name)
	}
	return phrases
}
