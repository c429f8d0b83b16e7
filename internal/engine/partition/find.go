package partition

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// The first byte of each part of a key.
const (
	minValue byte = iota
	value
	maxValue
	null
)

func appendValue(key []byte, t slot.Type, d slot.Datum) []byte {
	return t.AppendKey(append(key, value), d)
}

// only returns the span of one key. It may use the spare room behind the key.
func only(key []byte) catalog.Span { return catalog.Span{From: key, To: append(key, 0)} }

func holds(span catalog.Span, key []byte) bool { return place(span, key) == 0 }

// place returns -1, 0 or 1 as a span lies before a key, holds it or lies after it.
func place(span catalog.Span, key []byte) int {
	switch {
	case bytes.Compare(span.From, key) > 0:
		return 1
	case bytes.Compare(span.To, key) <= 0:
		return -1
	}
	return 0
}

// keyMaker makes a table's partition key from rows. Their columns have the names
// of the table's, but may be in another order.
type keyMaker struct {
	desc    *slot.Desc
	columns []int
	types   []slot.Type
	key     []byte
}

func newKeyMaker(parent *catalog.Table, rows *slot.Desc) keyMaker {
	k := keyMaker{desc: rows, key: make([]byte, 0, 64)}
	for _, i := range parent.PartitionKey.Columns {
		c := parent.Columns[i]
		k.columns, k.types = append(k.columns, rows.Index(c.Name)), append(k.types, c.Type)
	}
	return k
}

// keyOf returns a row's key, which lasts until the next call.
func (k *keyMaker) keyOf(row *slot.Slot) ([]byte, error) {
	k.key = k.key[:0]
	for i, column := range k.columns {
		d, err := row.Value(column)
		if err != nil || d.IsNull() {
			return append(k.key[:0], null), err
		}
		k.key = appendValue(k.key, k.types[i], d)
	}
	return k.key, nil
}

// Finder finds the partitions of one table for one statement, which knows each as
// a T. It asks the catalog only for those that it has not met, so that a statement
// of one row costs the same however many there are.
type Finder[T any] struct {
	keyMaker
	schema *catalog.Schema
	parent string
	open   func(*catalog.Table) (T, error)

	opened map[string]T
	met    []meeting[T] // in order
	starts []uint64     // the prefix of where each begins
	last   int          // in met
	streak int          // how many rows running have gone there
}

type meeting[T any] struct {
	span      catalog.Span
	partition T
}

// NewFinder returns a Finder that calls open once for each partition that it
// finds. The caller must keep the parent locked.
func NewFinder[T any](schema *catalog.Schema, parent *catalog.Table, rows *slot.Desc, open func(*catalog.Table) (T, error)) *Finder[T] {
	return &Finder[T]{keyMaker: newKeyMaker(parent, rows), schema: schema, parent: parent.Name, open: open, opened: map[string]T{}}
}

// longStreak is PARTITION_CACHED_FIND_THRESHOLD: after so many rows for one
// partition, it is tried first.
const longStreak = 16

// Find returns the partition that takes a row, or an error if there is none.
func (f *Finder[T]) Find(row *slot.Slot) (partition T, err error) {
	key, err := f.keyOf(row)
	if err != nil {
		return partition, err
	}
	if f.streak >= longStreak && holds(f.met[f.last].span, key) {
		return f.met[f.last].partition, nil
	}
	i, found := f.search(key)
	if !found {
		f.streak = 0
		return f.meet(row, key, i)
	}
	if i != f.last {
		f.last, f.streak = i, 0
	}
	f.streak++
	return f.met[i].partition, nil
}

// search returns the place in met that a key has, or would have. The prefixes mostly
// tell, and searching them takes no branch that interleaved rows would mispredict.
func (f *Finder[T]) search(key []byte) (i int, found bool) {
	prefix := prefixOf(key)
	for n := len(f.starts); n > 1; n -= n / 2 {
		_, below := bits.Sub64(prefix, f.starts[i+n/2], 0)
		i += n / 2 & int(below-1)
	}
	if i < len(f.met) && holds(f.met[i].span, key) {
		return i, true
	}
	return slices.BinarySearchFunc(f.met, key, func(m meeting[T], key []byte) int { return place(m.span, key) })
}

// prefixOf returns the eight bytes that follow a key's first, as a number.
func prefixOf(key []byte) uint64 {
	var padded [9]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[1:])
}

// meet asks the catalog about a key, whose span would have place i in met.
func (f *Finder[T]) meet(row *slot.Slot, key []byte, i int) (partition T, err error) {
	t, span := f.schema.PartitionIn(f.parent, only(key))
	if t == nil {
		t = f.schema.DefaultPartition(f.parent)
	}
	if t == nil {
		return partition, f.noPartition(row)
	}
	partition, known := f.opened[t.Name]
	if !known {
		partition, err = f.open(t)
		if err != nil {
			return partition, err
		}
		f.opened[t.Name] = partition
	}
	if !t.PartitionOf.IsDefault() {
		f.met = slices.Insert(f.met, i, meeting[T]{span, partition})
		f.starts = slices.Insert(f.starts, i, prefixOf(span.From))
	}
	return partition, nil
}

func (f *Finder[T]) noPartition(row *slot.Slot) error {
	var names, values []string
	for i, column := range f.columns {
		d, err := row.Value(column)
		if err != nil {
			return err
		}
		names, values = append(names, sql.QuoteIdent(f.desc.Column(column).Name)), append(values, Show(f.types[i], d))
	}
	return pgerr.New(pgerr.CheckViolation, `no partition of relation "%s" found for row`, f.parent).WithTable(f.parent).
		WithDetail("Partition key of the failing row contains %s = %s.", parenthesized(names), parenthesized(values))
}

// Show spells a value for the detail of an error, and cuts a long one short.
func Show(t slot.Type, d slot.Datum) string {
	const longest = 64
	if d.IsNull() {
		return "null"
	}
	text := string(t.AppendText(nil, d))
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return text
}
