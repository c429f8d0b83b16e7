package modify

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/tam"
)

// How a path is put into words: for EXPLAIN, and for an observer.

// Why rows go singly, besides the hazards.
const (
	WhyOneRow   = "there is only one row"
	whyComputed = "the query makes its rows one by one"
	whyAM       = "the access method has no multi-insert"
)

// notes are what only an open table can tell of a path.
type notes struct {
	NewStorage      bool            // the table's files are new in this transaction
	multi           tam.MultiInsert // that the access method began, if one table was opened
	handoff         string          // what goes in a call, and why, if tamsim.handoff is batch
	singlePartition string          // one that turned out to take its rows singly, and why
}

// Fit lets the path note how the rows of q or, if that is nil, of a COPY would
// reach a target. That is nil if the table cannot be opened yet.
func (p *Path) Fit(to Target, q *query.Plan, from *Copy) {
	switch {
	case to != nil && q != nil:
		p.queryHandoff(to, q)
	case to != nil:
		p.copyHandoff(to, from)
	case q != nil && q.Copies == nil && p.byBatch():
		p.handoff = "row, because " + whyComputed
	}
}

func explainLimits(rows, bytes int) string {
	switch {
	case rows > 0 && bytes > 0:
		return fmt.Sprintf("at %d rows or %d bytes", rows, bytes)
	case rows > 0:
		return fmt.Sprintf("at %d rows", rows)
	}
	return fmt.Sprintf("at %d bytes", cmp.Or(bytes, tam.MaxHeld))
}

// Explain returns EXPLAIN's lines for an insert into t, whose access method has
// the given traits. It follows [Path.Fit].
func (p *Path) Explain(verb string, t *catalog.Table, traits tam.Traits) []string {
	set := p.settings
	lines := []string{fmt.Sprintf("%s %s using %s", verb, t.Name, t.Storage.AM)}
	add := func(format string, args ...any) { lines = append(lines, "  "+fmt.Sprintf(format, args...)) }
	onOff := map[bool]string{true: "on", false: "off"}

	if p.single != "" {
		add("Path: single insert, because %s", p.single)
	} else {
		p.explainBatches(add, traits)
	}
	if p.gaveUp {
		add("Rule: tamsim.batch_when = %s gives up batching", set.BatchWhen)
	} else if p.despite != "" && p.single == "" {
		add("Rule: tamsim.batch_when = %s batches, although %s", set.BatchWhen, p.despite)
	}
	if t.PartitionKey != nil {
		lines[0] = fmt.Sprintf("%s %s, partitioned by %s", verb, t.Name, t.PartitionKey.Strategy)
		p.explainPartitions(add)
	}
	add("Options: bulk state %s, FSM %s, freeze %s", onOff[p.options.Bulk], onOff[!p.options.SkipFSM], onOff[p.options.Frozen])
	if traits.ChangesOptions {
		lines[len(lines)-1] += ", unless the access method changes them"
	}
	if traits.Pages {
		add("Pages: write-behind %s, checksum %s", onOff[p.options.WriteBehind], set.Checksum)
		p.explainWAL(add, t, traits)
	}
	if traits.Compresses && set.FastPglz && slices.ContainsFunc(t.Columns, isVarlena) {
		add("Compression: pglz, with the fast search")
	}
	if changed := set.Changed(); len(changed) > 0 {
		add("Settings: %s", strings.Join(changed, ", "))
	}
	var indexes []string
	for _, ix := range t.Indexes {
		indexes = append(indexes, ix.Name)
	}
	if len(indexes) > 0 {
		add("Callback: index %s", strings.Join(indexes, ", "))
		add("Index insert: %s", p.explainIndexInsert(t.Key() != nil))
	}
	return lines
}

// explainWAL tells of the ring and the log where they are not PostgreSQL's defaults.
func (p *Path) explainWAL(add func(format string, args ...any), t *catalog.Table, traits tam.Traits) {
	set := p.settings
	switch capped := int64(set.RingSize) > set.SharedBuffers/8; {
	case !p.options.Bulk && !p.options.WriteBehind, !capped && set.RingSize == 16<<20:
	case set.RingSize == 0:
		add("Ring: none")
	case capped:
		add("Ring: %dkB, an eighth of shared_buffers", set.SharedBuffers/8/page.Size*page.Size>>10)
	default:
		add("Ring: %s", set.Text("tamsim.ring_size"))
	}
	switch {
	case t.Unlogged:
	case set.WALLevel == settings.Logical && traits.LogsRows:
		add("WAL: logical, so rows are logged beside a page's image")
	case set.WALLevel == settings.Logical:
		add("WAL: logical")
	case set.WALLevel == settings.Minimal && t.PartitionKey != nil:
		add("WAL: minimal, so none for partitions that are new in this transaction")
	case set.WALLevel == settings.Minimal && p.NewStorage:
		add("WAL: none, because the table is new; the commit logs its pages, or syncs them from %s on", set.Text("wal_skip_threshold"))
	}
}

func isVarlena(c catalog.Column) bool { return c.Type.Len() < 0 }

func (p *Path) explainBatches(add func(format string, args ...any), traits tam.Traits) {
	if buffer := p.buffer(traits); buffer != p.settings.Buffer {
		add("Path: multi-insert, %s buffer, because the access method asks for values", buffer)
	} else {
		add("Path: multi-insert, %s buffer", buffer)
	}
	flush, fill := explainLimits(p.maxRows, p.maxBytes), "fused with the WAL record"
	if batcher, ok := p.multi.(tam.Batcher); ok {
		flush = explainLimits(batcher.Limits())
	} else if p.multi != nil || !traits.Batcher {
		flush, fill = "when the access method chooses", fill+", in the batches that reach the heap"
	}
	add("Flush: %s", flush)
	add("Handoff: %s", cmp.Or(p.handoff, p.settings.Text("tamsim.handoff")))
	if p.options.FusedFill && traits.FusedFill {
		add("Page fill: %s", fill)
	}
}

func (p *Path) explainPartitions(add func(format string, args ...any)) {
	if p.single != "" {
		return
	}
	if !p.settings.FlushEach {
		add("Partition flush: shared, all buffers when their rows together reach a limit")
	} else {
		add("Partition flush: each, a buffer when its own rows reach a limit, and all at %d MB", tam.MaxHeld>>20)
	}
	add("Partition buffers: %d are kept after all are flushed", p.settings.PartitionBuffers)
	if p.singlePartition != "" {
		add("Single insert: into partitions such as %s", p.singlePartition)
	}
}

func (p *Path) explainIndexInsert(keyInStore bool) string {
	switch {
	case !p.settings.ByLeaf:
		return "row"
	case !p.byLeaf():
		return "row, because rows go singly"
	case keyInStore:
		return "row, because the primary key is not a B-tree"
	}
	return fmt.Sprintf("leaf, gathering up to %d kB", p.settings.WorkMem>>10)
}

func (in *Inserter) reportBegin(p *Path) {
	if in.st.Observer == nil {
		return
	}
	t := in.target
	e := event.InsertBegan{Table: t.Name, AM: t.Storage.AM, File: uint32(t.Storage.File)}
	for _, c := range t.Columns {
		e.Columns = append(e.Columns, c.Name)
		e.Types = append(e.Types, c.Type.String())
	}
	if in.buffer != nil {
		e.Buffer, e.MaxRows, e.MaxBytes = p.buffer(in.st.Traits(t)), p.maxRows, p.maxBytes
	}
	in.st.Observer(e)
}
