package explore

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// logged is a record in the log.
type logged struct {
	name      string // such as Heap/INSERT
	describer wal.Describer
	lsn, end  wal.LSN
	xid       uint32
	raw       []byte
	target    *relation // that of its first page
}

func (l *logged) kind() string { return l.name[strings.IndexByte(l.name, '/')+1:] }

func (l *logged) isCommit() bool { return l.name == "Transaction/COMMIT" }

func (r *recorder) walAppended(e event.WALAppended) {
	record, err := wal.Decode(e.Bytes)
	if err != nil {
		return // the log has just assembled it
	}
	l := &logged{r.describer.Kind(record), r.describer, wal.LSN(e.LSN), wal.LSN(e.End), uint32(record.XID), bytes.Clone(e.Bytes), &relation{}}
	k, fallback := markIsLogged, "other"
	if len(record.Blocks) > 0 {
		k, l.target = recordIsLogged, r.relationOf(uint32(record.Blocks[0].File))
	}
	if record.Rmgr == sequence.Rmgr {
		l.target.name = "a sequence"
	}
	r.noteEmptied()
	r.pagesChanged(e.Pages...)
	if m := r.latest(pageChanges); m != nil && len(e.Pages) > 0 {
		r.visit = m
	}

	r.kept += len(l.raw)
	r.log, r.current = append(r.log, l), len(r.log)
	if l.name == "Transaction/ABORT" {
		r.aborted = append(r.aborted, l.xid)
		for _, c := range r.copies { // a table's page, and not an index's, shows what is left
			if c.memory != nil && c.memory.rel.desc != nil {
				r.page = c.memory.unchanged()
			}
		}
	}
	r.count()
	if l.kind() != "RESERVE_XIDS" { // which EXPLAIN does not count either
		r.tally(counts{"WAL records": 1, "WAL bytes": int64(e.Length)})
	}
	for _, b := range record.Blocks {
		if b.ImageLength > 0 {
			r.tally(counts{"page images": 1})
			fallback = "image"
		}
	}
	name := string(k) + ": " + l.name
	if _, known := captions()[name]; !known {
		name = string(k) + ": " + fallback
	}
	r.lastRecord = r.tell(name, l.kind(), plural(len(l.raw), "byte"))
	r.lastRecord.variant = l.name
}

// crash records what is lost, and what the files on the surviving disk hold.
func (r *recorder) crash(running, disk vfs.FS) {
	onDisk := map[pageID]*version{}
	dirtyPages := 0
	for id, v := range r.pages {
		if _, err := running.Size(id.path()); err != nil { // a dropped file's pages have left the pool
			delete(r.pages, id)
		} else if v.state == dirty {
			dirtyPages++
		}
		if p := readPage(disk, id); p != nil {
			onDisk[id] = &version{id, v.rel, p, nil, clean}
		}
	}
	for _, c := range r.copies {
		r.changeCopies(c.pageID, func(c *copies) { c.memory, c.disk = r.pages[c.pageID], onDisk[c.pageID] })
	}
	durable := sort.Search(len(r.log), func(i int) bool { return r.log[i].end > r.flushed })
	r.statementBegins(crashMark)
	r.down, r.page, r.tree, r.path, r.counters = true, nil, nil, nil, nil
	r.tell("crash: power", plural(dirtyPages, "dirty page"), plural(len(r.log)-durable, "record"))

	r.abortUnfinished(durable)
	r.down, r.pages, r.recovering = false, onDisk, disk
	r.log, r.current = slices.Clip(r.log[:durable]), max(durable-1, 0)
	for _, c := range r.copies {
		r.changeCopies(c.pageID, func(c *copies) { c.memory = nil })
	}
}

// abortUnfinished aborts each transaction whose commit is not among the first
// records of the log.
func (r *recorder) abortUnfinished(durable int) {
	committed := map[uint32]bool{}
	for i, l := range r.log {
		committed[l.xid] = committed[l.xid] || i < durable && l.isCommit()
	}
	for xid, did := range committed {
		if !did && xid != 0 {
			r.aborted = append(r.aborted, xid)
		}
	}
}

// noteEmptied forgets the pages that recovery has taken off the disk. It is called
// as recovery begins to write, which is when that is done.
func (r *recorder) noteEmptied() {
	if disk := r.recovering; disk != nil {
		r.recovering = nil
		r.forget(func(v *version) bool { return v.state == clean && readPage(disk, v.pageID) == nil })
	}
}

// forget drops pages that are no more, and tells whose they were.
func (r *recorder) forget(isGone func(*version) bool) {
	names := map[string]bool{}
	for id, v := range r.pages {
		if isGone(v) {
			names[v.rel.name] = true
			delete(r.pages, id)
		}
	}
	r.copies = slices.DeleteFunc(slices.Clone(r.copies), func(c copies) bool { return r.pages[c.pageID] == nil })
	if len(names) > 0 {
		r.page, r.tree = nil, nil
		r.tell("recover: discard", some(slices.Sorted(maps.Keys(names)), ", "))
	}
}

// recovered is the moment at which the database is open again. Its checkpoint has
// written every page that still exists.
func (r *recorder) recovered(survivors []finding) {
	r.deaf, r.survivors = false, survivors
	r.noteEmptied()
	r.forget(func(v *version) bool { return v.state == dirty })
	r.tell("recover: done")
}

func (id pageID) path() string {
	return filepath.Join(dataDir, smgr.ID{Number: wal.FileNumber(id.file)}.String())
}

// readPage returns nil for a page that its file does not hold.
func readPage(disk vfs.FS, id pageID) *page.Page {
	file, err := disk.Open(id.path())
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // it is in memory, and only read
	p := new(page.Page)
	if n, _ := file.ReadAt(p[:], int64(id.block)*page.Size); n < page.Size || p.IsNew() {
		return nil
	}
	return p
}

func (r *recorder) recordReplayed(e event.RecordReplayed) {
	i, found := slices.BinarySearchFunc(r.log, wal.LSN(e.LSN), func(l *logged, lsn wal.LSN) int { return int(l.lsn - lsn) })
	if !found {
		return // it is older than the recording
	}
	l := r.log[i]
	r.current, r.replayed = i, [2]wal.LSN{cmp.Or(r.replayed[0], l.lsn), l.lsn}
	r.tally(counts{"records replayed": 1})
	switch {
	case l.isCommit():
		r.tell("mark: replayed", l.lsn)
	case l.target.name == "":
		r.tell("replay: mark", l.kind(), l.lsn)
	default:
		r.tell("replay: record", l.kind(), l.lsn).variant = l.name
	}
}
