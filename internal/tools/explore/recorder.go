package explore

import (
	"cmp"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// A design's recording stops at the first of these.
const (
	maxMoments   = 20_000
	maxKeptBytes = 256 << 20 // of rows, pages and records
)

// kind is what sort of thing happened in a moment. sentences.txt has them all.
type kind string

const (
	statementEnds  kind = "statement ends"
	statementFails kind = "statement fails"
	targetIsRead   kind = "read"
	bufferFlushes  kind = "flush"
	pageIsChosen   kind = "choose"
	pageChanges    kind = "change"
	treeChanges    kind = "tree"
	recordIsLogged kind = "record"
	markIsLogged   kind = "mark"
	recordIsRedone kind = "replay"
)

// place is how far a run has got.
type place struct{ statement, row int }

func (p place) compare(other place) int { return cmp.Or(p.statement-other.statement, p.row-other.row) }

// scene is the state of the database, as far as the views show it. Nothing that
// it points to is ever changed, so a copy of it is a snapshot.
type scene struct {
	place
	text    string // of the statement
	number  int    // of the last row, among its table's
	counts  counts
	uses    []pageUse // every pin and lock in the counts
	input   *input
	held    *heldRow
	buffers []rowBuffer
	total   *rowBuffer // of all partitions, if they share their limits
	page    *version
	copies  []copies
	tree    *tree
	aborted []uint32 // transactions

	waiting  int  // rows that are handed over and not yet stored
	keysWait bool // some rows are stored and not yet indexed

	log      []*logged
	current  int // in log
	flushed  wal.LSN
	replayed [2]wal.LSN // the first and the last record that recovery has redone
	down     bool
}

// moment is something that happened, and the scene after it.
type moment struct {
	kind    kind
	variant string // moments of one kind and variant are repeats of each other
	message string // a statement's notices and its error, as it ends
	caption
	scene
}

// recorder turns the events of one database into moments.
type recorder struct {
	lesson    *lesson
	describer wal.Describer // of the records

	mu sync.Mutex // the engine's goroutines report, and so does the session's
	scene
	moments    []*moment
	statements []string
	messages   strings.Builder // errors and notices
	on         bool            // the preparation is over
	deaf       bool            // the database is being closed, which is no part of the story
	kept       int             // bytes
	stop       func()          // is called once a limit is reached
	knobs      []knob

	failures    []finding // each with what it kept from running; one may follow the crash
	uncommitted bool
	survivors   []finding

	counters *counter.Set // of the current statement
	others   counts       // all but those
	used     []pageUse    // so far, which may be more than the scene has

	relations  map[uint32]*relation
	tables     map[string]event.InsertBegan
	table      string         // the one that rows now go to
	rows       map[string]int // that the statement has had for each table
	routing    *routing       // or nil
	handed     counter.Set    // as the last row was handed over, or the last flush began
	pages      map[pageID]*version
	lastRecord *moment
	visit      *moment           // the first change to a page that the heap has yet to say it chose
	lastBlock  map[uint32]uint32 // of each file
	path       []pageID          // of the last descent
	split      *event.Split      // whose pages are yet to be reported
	scan       scanned
	recovering vfs.FS // the disk, while recovery may yet remove pages from it
}

// locked calls f with the lock held.
func (r *recorder) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// start ends the preparation. Only the names and pages that it made are kept.
func (r *recorder) start() {
	r.scene = scene{flushed: r.flushed, aborted: r.aborted}
	r.on, r.kept, r.counters, r.others, r.used, r.statements, r.path = true, 0, nil, nil, nil, nil, nil
}

func (r *recorder) full() bool { return len(r.moments) >= maxMoments || r.kept >= maxKeptBytes }

func (r *recorder) observe(e event.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.deaf {
		return
	}
	if r.full() {
		r.stop()
		return
	}
	switch e := e.(type) {
	case event.StatementBegan:
		r.counters, r.others = e.Counters, r.counts
		r.scan, r.routing, r.total = scanned{}, nil, nil
	case event.LineScanned:
		r.lineScanned(e)
	case event.BlockMarked:
		r.blockMarked(e)
	case event.InsertBegan:
		r.insertBegan(e)
	case event.HandedOver:
		r.handedOver(e)
	case event.RowBuffered:
		r.rowBuffered(e)
	case event.TargetRead:
		r.targetRead(e)
	case event.Flush:
		r.flush(e)
	case event.RoutingBegan:
		r.routing = &routing{RoutingBegan: e}
		r.tell("open: routed", e.Table)
	case event.FlushAll:
		r.flushAll(e)
	case event.PartitionFlush:
		r.table = e.Table
	case event.BufferDropped:
		r.tell("drop: oldest", plural(r.routing.Buffers, "buffer"), e.Table)
	case event.Toasted:
		r.toasted(e)
	case event.PageUsed:
		r.pageUsed(e)
	case event.PageChosen:
		r.pageChosen(e)
	case event.PageChanged:
		r.pagesChanged(e)
	case event.PageWritten:
		r.pageWritten(e)
	case event.WALAppended:
		r.walAppended(e)
	case event.WALFlushed:
		r.flushed = wal.LSN(e.To)
		r.tell("sync: log", r.flushed)
	case event.RecordReplayed:
		r.recordReplayed(e)
	case event.RowStored:
		r.keysWait = true
		r.count()
		r.tell("callback: row", commas(int(e.Ordinal)+1), e.Table, e.Block, e.Item)
	case event.IndexOpened:
		r.indexOpened(e)
	case event.Descent:
		r.descent(e)
	case event.Split:
		r.split = &e
	case event.Note:
		r.tell("method speaks: note", e.Text)
	}
}

// tell records a moment, by the name of its entry in sentences.txt.
func (r *recorder) tell(name string, args ...any) *moment {
	k, _, _ := strings.Cut(name, ":")
	m := &moment{kind: kind(k), variant: name, caption: captions()[name], scene: r.scene}
	m.Says = fmt.Sprintf(m.Says, args...)
	if r.on && !r.full() {
		r.moments = append(r.moments, m)
	}
	return m
}

// latest returns the last moment if it is of this kind, and otherwise nil.
func (r *recorder) latest(k kind) *moment {
	if n := len(r.moments); n > 0 && r.moments[n-1].kind == k {
		return r.moments[n-1]
	}
	return nil
}

// counts are running counts, by the names that lessons choose them by.
type counts map[string]int64

func (c counts) plus(more counts) counts {
	sum := maps.Clone(more)
	for name, n := range c {
		sum[name] += n
	}
	return sum
}

func (c counts) of(names []string) (chosen []int64) {
	for _, name := range names {
		chosen = append(chosen, c[name])
	}
	return chosen
}

// count brings the engine's own counts up to date. It is only for events of the
// goroutine that inserts, which is the one that counts.
func (r *recorder) count() {
	r.uses = r.used
	if c := r.counters; c != nil {
		r.counts = r.others.plus(counts{
			"pins": c.BufferPins, "locks": c.PageLocks, "flushes": c.Flushes(),
			"tuples formed": c.TuplesFormed, "columns deformed": c.ColumnsDeformed,
		})
	}
}

// tally adds to the counts that the recorder keeps itself.
func (r *recorder) tally(more counts) { r.counts, r.others = r.counts.plus(more), r.others.plus(more) }
