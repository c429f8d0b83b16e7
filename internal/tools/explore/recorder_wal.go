package explore

import (
	"bytes"
	"strings"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/sequence"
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
