package crosscheck

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/storage/walrec"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

// kind names a record. One of the table itself goes without its resource manager,
// which for a copy of the heap is another.
func (r record) kind() string {
	name := r.describer.Kind(r.Record)
	if r.Part != "" {
		return name + " " + r.Part
	}
	_, kind, _ := strings.Cut(name, "/")
	return kind
}

// place names a record and its first page.
func (r record) place() string {
	_, kind, _ := strings.Cut(r.describer.Kind(r.Record), "/")
	return fmt.Sprintf("%s on block %d of %s", kind, r.Blocks[0].Block, r.Part)
}

// hasPlace reports whether a record has a fixed place among those of other relations.
// The images that a commit logs under wal_level = minimal do not: the server takes
// their relations in the order of a hash table. Only they keep their pages' holes.
func (r record) hasPlace() bool {
	return r.Part == "" || walrec.KindOf(r.Record) != walrec.PageImages || r.Blocks[0].Standard
}

func (r record) blocks() string {
	var list []string
	for _, ref := range r.Blocks {
		list = append(list, fmt.Sprintf("#%d: %s block %d", ref.ID, cmp.Or(r.Part, r.fork(ref).name), ref.Block))
		if ref.WillInit {
			list[len(list)-1] += " (will init)"
		}
	}
	return strings.Join(list, ", ")
}

func (r record) fork(ref wal.BlockRef) fork {
	if r.Part != "" {
		return partFork
	}
	return forks[int(ref.Fork)%len(forks)]
}

// compareRecords returns the first difference between the two sides' nth records.
func (c *comparison) compareRecords(n int, ours, theirs record) *Difference {
	d := cmp.Or(
		differ("relation", cmp.Or(ours.Part, "the table"), cmp.Or(theirs.Part, "the table")),
		differ("kind", ours.kind(), theirs.kind()),
		differ("blocks", ours.blocks(), theirs.blocks()),
	)
	if d == nil {
		d = c.compareContents(ours, theirs)
	}
	return within(fmt.Sprintf("WAL record %d, %s", n+1, theirs.kind()), d)
}

// compareContents compares two records that have the same blocks.
func (c *comparison) compareContents(ours, theirs record) *Difference {
	a, ourErr := ours.describer.Describe(ours.Record)
	b, theirErr := theirs.describer.Describe(theirs.Record)
	if d := cmp.Or(
		differ("decoding", fmt.Sprint(ourErr), fmt.Sprint(theirErr)),
		within("main data", c.compareFields(ours.Main, theirs.Main, a.Main, b.Main)),
	); d != nil || theirs.Hinted && ours.Blocks[0].Page != nil {
		return d
	}
	for i, ref := range ours.Blocks {
		other := theirs.Blocks[i]
		d := differ("present", ref.Page != nil, other.Page != nil)
		if d == nil && ref.Page != nil {
			d = c.comparePages(ours.fork(ref), ref.Block, (*page.Page)(ref.Page), (*page.Page)(other.Page))
		}
		if d != nil {
			return within(fmt.Sprint("image ", i), d)
		}
		if d := c.compareFields(ref.Data, other.Data, decode.FieldsOf(a, i), decode.FieldsOf(b, i)); d != nil {
			return within(fmt.Sprint("data ", i), d)
		}
	}
	return differ("length", ours.Length, theirs.Length)
}

func (c *comparison) compareFields(ours, theirs []byte, ourFields, theirFields []wal.Field) *Difference {
	ours, theirs = c.masked(ours, ourFields), c.masked(theirs, theirFields)
	if bytes.Equal(ours, theirs) {
		return nil
	}
	return differBytes(ours, theirs, decode.Fields(theirs, theirFields, c.desc))
}

// masked returns a copy of some data, with what may differ in its fields blanked.
func (c *comparison) masked(data []byte, fields []wal.Field) []byte {
	data = bytes.Clone(data)
	rest := data
	for _, f := range fields {
		field := rest[:min(max(f.Size, 0), len(rest))]
		rest = rest[len(field):]
		switch {
		case f.Form == wal.Padding || f.Form == wal.Local:
			clear(field)
		case f.Form == wal.TupleBody && decode.BodyAt+len(field) > slot.TupleHeaderSize:
			tuple := append(make(slot.Tuple, decode.BodyAt), field...)
			c.maskTuple(tuple)
			copy(field, tuple[decode.BodyAt:])
		}
	}
	return data
}
