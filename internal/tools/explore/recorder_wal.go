package explore

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/sequence"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/internal/storage/walrec"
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

func (l *logged) isCommit() bool { return l.kind() == "COMMIT" }

func (r *recorder) walAppended(e event.WALAppended) {
	record, err := wal.Decode(e.Bytes)
	if err != nil {
		return // the log has just assembled it
	}
	r.noteEmptied()
	if record.Rmgr == sequence.Rmgr {
		r.relationOf(uint32(record.Blocks[0].File)).name = "a sequence"
	}
	r.pagesChanged(e.Pages...)
	if m := r.latest(pageChanges); m != nil && len(e.Pages) > 0 {
		r.visit = m
	}
	l := &logged{r.describer.Kind(record), r.describer, wal.LSN(e.LSN), wal.LSN(e.End), uint32(record.XID), bytes.Clone(e.Bytes), &relation{}}
	if len(record.Blocks) > 0 {
		l.target = r.relationOf(uint32(record.Blocks[0].File))
	}
	r.kept += len(l.raw)
	r.log, r.current = append(r.log, l), len(r.log)
	r.count()
	if r.counters == nil { // recovery is no statement, so the engine counts nothing
		r.tally(walRecords, 1)
		r.tally(walBytes, len(l.raw))
	}
	if walrec.KindOf(record) == walrec.Abort {
		r.aborted = append(r.aborted, l.xid)
	}

	k := recordIsLogged
	if len(record.Blocks) == 0 {
		k = commitIsLogged
	}
	r.add(k, l.name, caption{describeRecord(l, record), "wal.Log.Insert", "XLogInsert", logView})
	r.lastRecord = r.latest(recordIsLogged)
}

func describeRecord(l *logged, record *wal.Record) string {
	what := fmt.Sprintf("One %s record of %s", l.kind(), plural(len(l.raw), "byte"))
	switch walrec.KindOf(record) {
	case walrec.Commit:
		return what + " goes into the log, and the transaction will count once that is on disk."
	case walrec.Abort:
		return what + " goes into the log. The transaction's rows stay on their pages, where nobody sees them."
	case walrec.CheckpointOnline, walrec.CheckpointShutdown:
		return what + " says that all earlier changes are in their files, so recovery can start here."
	case walrec.ReserveXIDs:
		return what + " sets transaction ids aside, so that none is used twice after a crash."
	case walrec.NewStorage, walrec.ChangeCatalog:
		return what + " describes the change to the catalog, which tamsim does not keep in pages."
	}
	if record.Rmgr == sequence.Rmgr {
		return what + " sets a sequence's next values aside, so that nextval need not log each one."
	}
	for _, b := range record.Blocks {
		if b.ImageLength > 0 && l.kind() != "FPI" {
			return what + " holds an image of the whole page, because this is the page's first change since a checkpoint."
		}
	}
	if len(record.Blocks) == 0 {
		return what + " goes into the log."
	}
	return what + " describes the change in the log. The page is stamped with the record's end, its LSN, and unlocked."
}

func (r *recorder) walFlushed(e event.WALFlushed) {
	r.flushed = wal.LSN(e.To)
	says := fmt.Sprintf("The log is flushed to disk up to %v, so every record before that will survive a crash.", r.flushed)
	r.add(logIsFlushed, "", caption{says, "wal.Log.Flush", "XLogFlush", logView})
}

// crash records what is lost, and what the files on the surviving disk hold.
func (r *recorder) crash(disk vfs.FS) {
	onDisk := map[pageID]*version{}
	dirtyPages := 0
	for id, v := range r.pages {
		if v.state == dirty {
			dirtyPages++
		}
		if p := readPage(disk, id); p != nil {
			onDisk[id] = &version{id, v.rel, p, nil, clean}
		}
	}
	r.copies = slices.Clone(r.copies)
	for i, c := range r.copies {
		r.copies[i].disk = onDisk[c.pageID]
	}
	durable := len(r.log)
	for durable > 0 && r.log[durable-1].end > r.flushed {
		durable--
	}
	r.statementBegins(crashMark)
	r.path = nil
	r.down, r.page, r.held, r.buffers, r.tree, r.counters = true, nil, nil, nil, nil, nil
	r.add(powerFails, "", caption{View: crashView, Says: fmt.Sprintf(
		"The power fails. All that was only in memory is lost: %s, and %s that the log had not flushed.",
		plural(dirtyPages, "dirty page"), plural(len(r.log)-durable, "record"))})

	r.abortUnfinished(durable)
	r.down, r.pages, r.recovering = false, onDisk, disk
	r.log, r.current = slices.Clip(r.log[:durable]), max(durable-1, 0)
	r.copies = slices.Clone(r.copies)
	for i := range r.copies {
		r.copies[i].memory = nil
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
		says := fmt.Sprintf("Recovery discards the pages of %s. It keeps nothing that is unlogged, dropped, or made by a transaction that did not commit.",
			some(slices.Sorted(maps.Keys(names)), ", "))
		r.add(recoveryEnds, "discards", caption{says, "tamsim.DB.recover", "ResetUnloggedRelations", crashView})
	}
}

// recovered is the moment at which the database is open again. Its checkpoint has
// written every page that still exists.
func (r *recorder) recovered(survivors []finding) {
	r.deaf, r.survivors = false, survivors
	r.noteEmptied()
	r.forget(func(v *version) bool { return v.state == dirty })
	r.add(recoveryEnds, "", caption{"Recovery is over, and the database is open again. All that survived is on disk.", "tamsim.DB.recover", "StartupXLOG", crashView})
}

// readPage returns nil for a page that its file does not hold.
func readPage(disk vfs.FS, id pageID) *page.Page {
	file, err := disk.Open(filepath.Join(dataDir, smgr.ID{Number: wal.FileNumber(id.file)}.String()))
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
	r.current, r.replayed[1] = i, l.lsn
	if r.replayed[0] == 0 {
		r.replayed[0] = l.lsn
	}
	r.tally(replays, 1)
	k, says := recordIsReplayed, fmt.Sprintf("Recovery reads the %s record at %v, and repeats its change.", l.kind(), l.lsn)
	if l.isCommit() {
		k, says = commitIsLogged, fmt.Sprintf("Recovery reads the COMMIT record at %v, so that transaction's rows are visible again.", l.lsn)
	}
	r.add(k, l.name, caption{says, "wal.Log.Replay", "PerformWalRecovery", crashView})
}

var replays = gauge{name: "records replayed"}
