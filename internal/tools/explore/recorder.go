package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tamsim/tamsim/internal/base/counter"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/rmgr"
	"github.com/tamsim/tamsim/tam/vfs"
	"github.com/tamsim/tamsim/wal"
)

// A design's recording stops at the first of these.
const (
	maxMoments   = 20_000
	maxKeptBytes = 256 << 20 // of rows, pages and records
)

// kind is what sort of thing happened in a moment.
type kind int

const (
	statementEnds kind = iota + 1
	statementFails
	tableOpens
	inputIsScanned
	rowArrives
	allBuffersFlush
	bufferFlushes
	bufferIsDropped
	rowsAreFormed
	valueIsToasted
	pageIsChosen
	pageChanges
	pageIsWritten
	recordIsLogged
	commitIsLogged
	logIsFlushed
	rowIsCalledBack
	treeIsDescended
	treeChanges
	treeSplits
	methodSpeaks
	powerFails
	recordIsReplayed
	recoveryEnds
)

// place is how far a run has got.
type place struct{ statement, row int }

func (p place) compare(other place) int { return cmp.Or(p.statement-other.statement, p.row-other.row) }

// scene is the state of the database, as far as the views show it. Nothing that
// it points to is ever changed, so a copy of it is a snapshot.
type scene struct {
	place
	text    string // of the statement
	message string // its notices and its error, as it ends
	counts  []int64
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
	caption
	scene
}

// recorder turns the events of one database into moments.
type recorder struct {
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

	failure     *finding
	ran         int // statements, the one that failed included
	uncommitted bool
	survivors   []finding

	gauges   []gauge
	counters *counter.Set // of the current statement
	earlier  []int64      // the counts of those before it
	used     []pageUse    // so far, which may be more than the scene has

	relations  map[uint32]*relation
	toastFiles map[uint32]bool // each has its index in the next file
	tables     map[string]event.InsertBegan
	table      string   // the one that rows now go to
	routing    *routing // or nil
	handed     work     // as the last row was handed over, or the last flush began
	pages      map[pageID]*version
	lastRecord *moment
	visit      *moment           // the first change to a page that the heap has yet to say it chose
	lastBlock  map[uint32]uint32 // of each file
	path       []pageID          // of the last descent
	split      *event.Split      // whose pages are yet to be reported
	scan       scanned
	recovering vfs.FS // the disk, while recovery may yet remove pages from it
}

func newRecorder(gauges []gauge, stop func()) *recorder {
	r := &recorder{
		gauges: gauges, stop: stop, describer: rmgr.Table{},
		relations: map[uint32]*relation{}, toastFiles: map[uint32]bool{}, tables: map[string]event.InsertBegan{},
		pages: map[pageID]*version{}, lastBlock: map[uint32]uint32{},
	}
	r.counts = make([]int64, len(gauges))
	return r
}

// locked calls f with the lock held.
func (r *recorder) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

// start ends the preparation. Only the names and pages that it made are kept.
func (r *recorder) start() {
	r.scene = scene{counts: make([]int64, len(r.gauges)), flushed: r.flushed, aborted: r.aborted}
	r.on, r.kept, r.counters, r.used, r.statements, r.path = true, 0, nil, nil, nil, nil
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
		r.counters, r.earlier = e.Counters, r.counts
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
	case event.Flush:
		r.flush(e)
	case event.RoutingBegan:
		r.routingBegan(e)
	case event.FlushAll:
		r.flushAll(e)
	case event.PartitionFlush:
		r.table = e.Table
	case event.BufferDropped:
		r.bufferDropped(e)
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
		r.walFlushed(e)
	case event.RecordReplayed:
		r.recordReplayed(e)
	case event.RowStored:
		r.rowStored(e)
	case event.IndexOpened:
		r.indexOpened(e)
	case event.Descent:
		r.descent(e)
	case event.Split:
		r.split = &e
	case event.Note:
		r.add(methodSpeaks, "", caption{Says: "The access method says: " + e.Text, Go: "tam.Statement.Tracef", Postgres: "elog"})
	}
}

// add records a moment.
func (r *recorder) add(k kind, variant string, c caption) {
	if r.on && !r.full() {
		r.moments = append(r.moments, &moment{k, variant, c, r.scene})
	}
}

// latest returns the last moment if it is of this kind, and otherwise nil.
func (r *recorder) latest(k kind) *moment {
	if n := len(r.moments); n > 0 && r.moments[n-1].kind == k {
		return r.moments[n-1]
	}
	return nil
}

// gauge is a running count. Read is nil for one that the recorder keeps itself.
type gauge struct {
	name string
	read func(*counter.Set) int64
}

var (
	pins       = gauge{"pins", func(c *counter.Set) int64 { return c.BufferPins }}
	locks      = gauge{"locks", func(c *counter.Set) int64 { return c.PageLocks }}
	walRecords = gauge{"WAL records", func(c *counter.Set) int64 { return c.WALRecords }}
	walBytes   = gauge{"WAL bytes", func(c *counter.Set) int64 { return c.WALBytes }}
	walImages  = gauge{"page images", func(c *counter.Set) int64 { return c.WALImages }}
	formed     = gauge{"tuples formed", func(c *counter.Set) int64 { return c.TuplesFormed }}
	deformed   = gauge{"columns deformed", func(c *counter.Set) int64 { return c.ColumnsDeformed }}
	flushes    = gauge{"flushes", (*counter.Set).Flushes}
)

// count brings the running counts up to date, but for those named. It is only
// for events of the goroutine that inserts, which is the one that counts.
func (r *recorder) count(but ...string) {
	r.counts, r.uses = slices.Clone(r.counts), r.used
	for i, g := range r.gauges {
		if g.read != nil && r.counters != nil && !slices.Contains(but, g.name) {
			r.counts[i] = r.earlier[i] + g.read(r.counters)
		}
	}
}

// tally adds to a count that the recorder keeps itself, if it is shown.
func (r *recorder) tally(g gauge, n int) {
	if i := r.placeOf(g); i >= 0 {
		r.counts = slices.Clone(r.counts)
		r.counts[i] += int64(n)
	}
}

// placeOf returns where a gauge is in the counts, or -1.
func (r *recorder) placeOf(g gauge) int {
	return slices.IndexFunc(r.gauges, func(shown gauge) bool { return shown.name == g.name })
}

// plural returns a number and its noun, such as "1 row" or "8,192 bytes".
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%s %ss", commas(n), noun)
}

func commas(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", commas(n/1000), n%1000)
}
