// Package foreignkey looks for the parent of a row.
//
// A foreign key is an AFTER ROW trigger, so its checks wait for the statement's
// last flush, and a row may name a parent that comes later in the same load. Each
// check then finds the key in the parent's unique index, fetches that row, and
// locks it. That costs many times what storing the row did, whether or not it was
// batched. [Batch] is the shortcut.
//
// # Invariant
//
// A parent counts only if its transaction is the checker's own, or has committed.
// Nothing deletes a row, and DDL cannot take it from under a key, so it stays.
//
// # In PostgreSQL
//
// RI_FKey_check in ri_triggers.c. Version 18 runs a query for each check, through
// the executor. Here the index is probed directly, as version 19 does.
package foreignkey

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/index"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/pg/pgtype/numeric"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// Parent is the table that a key refers to, as a statement has it open.
type Parent struct {
	Desc   *slot.Desc
	Rows   tam.Fetcher
	Index  index.Finder
	Order  []int // the index's columns
	Counts func(inserter tam.XID) bool
	Locker tam.Locker // nil if its rows are not to be locked
}

// Checker checks the rows of one table against one key.
type Checker struct {
	child  *catalog.Table
	key    *catalog.ForeignKey
	parent Parent
	casts  []cast
	zone   *time.Location // in which an error shows a time

	wanted []slot.Datum // a row of the parent, of which only the key is filled in
	probe  *slot.Slot
}

// NewChecker takes a key whose types [Comparable] has accepted.
func NewChecker(child *catalog.Table, key *catalog.ForeignKey, parent Parent, zone *time.Location) *Checker {
	c := &Checker{child: child, key: key, parent: parent, zone: zone, wanted: make([]slot.Datum, parent.Desc.Len()), probe: slot.New(parent.Desc, nil)}
	for i, column := range key.Columns {
		c.casts = append(c.casts, castOf(child.Columns[column].Type, parent.Desc.Column(key.ParentColumns[i]).Type))
	}
	return c
}

// errOrphan is a violation that has yet to be worded.
var errOrphan error = pgerr.New(pgerr.ForeignKeyViolation, "a row lacks its parent")

// Check returns the server's error for a row that lacks its parent.
func (c *Checker) Check(row *slot.Slot) error {
	needed, err := c.read(row)
	if needed {
		err = c.findParent()
	}
	if errors.Is(err, errOrphan) {
		return c.violation(row)
	}
	return err
}

// read puts a row's key in c.wanted, and reports whether to look for its parent.
// A NULL exempts the row, and a key that no parent could have makes it an orphan.
func (c *Checker) read(row *slot.Slot) (needed bool, err error) {
	nulls, possible := 0, true
	for i, column := range c.key.Columns {
		d, err := row.Value(column)
		if err != nil {
			return false, err
		}
		if d.IsNull() {
			nulls++
			continue
		}
		d, fits := c.casts[i](d)
		c.wanted[c.key.ParentColumns[i]], possible = d, possible && fits
	}
	if nulls == 0 && !possible || c.key.MatchFull && nulls > 0 && nulls < len(c.key.Columns) {
		return false, errOrphan
	}
	return nulls == 0, nil
}

// findParent locks the parent's row that has the key in c.wanted.
func (c *Checker) findParent() error {
	c.probe.StoreVirtual(c.wanted)
	tid, found, err := c.parent.Index.Nearest(c.probe)
	if !found {
		return cmp.Or(err, errOrphan)
	}
	candidate, inserter, err := c.parent.Rows.Fetch(tid)
	if candidate == nil || !c.parent.Counts(inserter) {
		return cmp.Or(err, errOrphan)
	}
	for _, column := range c.key.ParentColumns {
		d, err := candidate.Value(column)
		if err != nil || d.IsNull() || c.parent.Desc.Column(column).Type.Compare(d, c.wanted[column]) != 0 {
			return cmp.Or(err, errOrphan)
		}
	}
	if c.parent.Locker == nil {
		return nil
	}
	return c.parent.Locker.LockKeyShare(tid)
}

func (c *Checker) violation(row *slot.Slot) error {
	e := pgerr.New(pgerr.ForeignKeyViolation, `insert or update on table "%s" violates foreign key constraint "%s"`, c.child.Name, c.key.Name).
		WithConstraint(c.child.Name, c.key.Name)
	if slices.ContainsFunc(c.key.Columns, row.IsNull) {
		return e.WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
	}
	var names, values []string
	for _, i := range c.key.Columns {
		d, _ := row.Value(i) // it has been read before
		column := c.child.Columns[i]
		names, values = append(names, column.Name), append(values, string(column.Type.AppendTextIn(nil, d, c.zone)))
	}
	return e.WithDetail(`Key (%s)=(%s) is not present in table "%s".`, strings.Join(names, ", "), strings.Join(values, ", "), c.key.Parent)
}

var (
	integers = []slot.Type{slot.Int2, slot.Int4, slot.Int8}
	texts    = []slot.Type{slot.Text, slot.Varchar, slot.Char}
)

// A cast gives a child's value the type of the parent's column, if it fits that.
type cast func(slot.Datum) (_ slot.Datum, fits bool)

// Comparable reports whether we can look for values of one type among the other's.
func Comparable(child, parent slot.Type) bool { return castOf(child, parent) != nil }

func castOf(from, to slot.Type) cast {
	from, to = from.Base(), to.Base()
	switch both := func(family []slot.Type) bool { return slices.Contains(family, from) && slices.Contains(family, to) }; {
	case from == slot.Char && both(texts):
		return func(d slot.Datum) (slot.Datum, bool) { return slot.BytesDatum(pgtype.TrimPadding(d.Bytes())), true }
	case from == to, both(texts):
		return func(d slot.Datum) (slot.Datum, bool) { return d, true }
	case both(integers):
		return func(d slot.Datum) (slot.Datum, bool) { return d, pgtype.IntFits(d.Int(), 8*to.Len()) }
	case slices.Contains(integers, from) && to == slot.Numeric:
		return func(d slot.Datum) (slot.Datum, bool) {
			return slot.BytesDatum(numeric.FromInt(d.Int(), pgtype.GoHeap{})), true
		}
	}
	return nil
}
