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
	"slices"
	"strings"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/index"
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

	wanted []slot.Datum // a row of the parent, of which only the key is filled in
	probe  *slot.Slot
}

// NewChecker takes a key whose types [Comparable] has accepted.
func NewChecker(child *catalog.Table, key *catalog.ForeignKey, parent Parent) *Checker {
	c := &Checker{child: child, key: key, parent: parent, wanted: make([]slot.Datum, parent.Desc.Len()), probe: slot.New(parent.Desc, nil)}
	for i, column := range key.Columns {
		c.casts = append(c.casts, castOf(child.Columns[column].Type, parent.Desc.Column(key.ParentColumns[i]).Type))
	}
	return c
}

// verdict is what a row's own values say of it.
type verdict uint8

const (
	exempt   verdict = iota // by a NULL
	hopeless                // no parent could have this key
	wanting                 // its parent must be looked for
)

// read puts a row's key in c.wanted.
func (c *Checker) read(row *slot.Slot) (verdict, error) {
	nulls, result := 0, wanting
	for i, column := range c.key.Columns {
		d, err := row.Value(column)
		if err != nil {
			return hopeless, err
		}
		if d.IsNull() {
			nulls++
			continue
		}
		d, fits := c.casts[i](d)
		c.wanted[c.key.ParentColumns[i]] = d
		if !fits {
			result = hopeless
		}
	}
	switch {
	case nulls == 0:
		return result, nil
	case c.key.MatchFull && nulls < len(c.key.Columns):
		return hopeless, nil
	}
	return exempt, nil
}

// Holds reports whether a row has its parent, or needs none.
func (c *Checker) Holds(row *slot.Slot) (bool, error) {
	if v, err := c.read(row); v != wanting {
		return v == exempt, err
	}
	return c.findParent()
}

// findParent reports whether the parent has the key in c.wanted, and locks that row.
func (c *Checker) findParent() (bool, error) {
	c.probe.StoreVirtual(c.wanted)
	tid, found, err := c.parent.Index.Nearest(c.probe)
	if !found {
		return false, err
	}
	candidate, inserter, err := c.parent.Rows.Fetch(tid)
	if candidate == nil || !c.parent.Counts(inserter) {
		return false, err
	}
	for _, column := range c.key.ParentColumns {
		d, err := candidate.Value(column)
		if err != nil || d.IsNull() || c.parent.Desc.Column(column).Type.Compare(d, c.wanted[column]) != 0 {
			return false, err
		}
	}
	if c.parent.Locker == nil {
		return true, nil
	}
	return true, c.parent.Locker.LockKeyShare(tid)
}

// Violation is the error for a row that [Checker.Holds] has refused.
func (c *Checker) Violation(row *slot.Slot, zone *time.Location) *pgerr.Error {
	e := pgerr.New(pgerr.ForeignKeyViolation, `insert or update on table "%s" violates foreign key constraint "%s"`, c.child.Name, c.key.Name).
		WithConstraint(c.child.Name, c.key.Name)
	if slices.ContainsFunc(c.key.Columns, row.IsNull) {
		return e.WithDetail("MATCH FULL does not allow mixing of null and nonnull key values.")
	}
	var names, values []string
	for _, i := range c.key.Columns {
		d, _ := row.Value(i) // Holds has read it
		column := c.child.Columns[i]
		names, values = append(names, column.Name), append(values, string(column.Type.AppendTextIn(nil, d, zone)))
	}
	return e.WithDetail(`Key (%s)=(%s) is not present in table "%s".`, strings.Join(names, ", "), strings.Join(values, ", "), c.key.Parent)
}
