package btree

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// nobody is no transaction.
const nobody tam.XID = 0

// mustBeUnique reports whether an entry may have no equal. NULL equals nothing.
func (t *Tree) mustBeUnique(entry Tuple) bool { return t.def.Unique && !entry.hasNull() }

// rivalBeside returns the item that has the key of p, which belongs at item, or 0.
func (t *Tree) rivalBeside(n Node, p probe, item int) int {
	switch {
	case item > n.First() && t.key.sameKey(p, n.At(item-1)):
		return item - 1
	case item <= n.Items() && t.key.sameKey(p, n.At(item)):
		return item
	}
	return 0
}

// checkUnique is _bt_check_unique, for an item whose key is wanted. It fails if
// the item's row is alive, deletes the item if it is dead, and otherwise returns
// the transaction that will decide.
func (t *Tree) checkUnique(b *bufmgr.Buffer, item int, wanted Tuple) (awaited tam.XID, err error) {
	rival := Node{b.Page}.At(item)
	switch fate, inserter, err := t.fateOf(rival); {
	case err != nil:
		return nobody, err
	case fate == tam.InProgress:
		return inserter, nil
	case fate == tam.Aborted:
		return nobody, t.delete(b, []int{item})
	}
	return nobody, t.duplicate(wanted)
}

// duplicate returns the error of an insert whose key is taken.
func (t *Tree) duplicate(entry Tuple) error {
	return pgerr.New(pgerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, t.def.Name).
		WithDetail("Key %s already exists.", t.describe(entry)).WithConstraint(t.def.Table, t.def.Name)
}

// fateOf asks the table about an entry's row. Our own rows count as committed.
//
// An access method that does not log in the WAL may lose a row in a crash while
// its entry survives, and then give the TID to another. So the keys are compared.
func (t *Tree) fateOf(entry Tuple) (fate tam.Status, inserter tam.XID, err error) {
	row, inserter, err := t.Rows.Fetch(readAddress(entry).tid())
	if err != nil || inserter == nobody {
		return tam.Aborted, nobody, err
	}
	if row == nil {
		return tam.InProgress, inserter, nil
	}
	fate = tam.Committed
	if inserter != t.st.XID {
		fate = t.env.Transactions.Status(inserter)
	}
	if fate == tam.Aborted {
		return fate, inserter, nil
	}
	t.fetched, err = t.key.appendEntry(t.fetched[:0], row)
	if err != nil || !t.key.sameKey(t.key.probe(entry), t.fetched) {
		return tam.Aborted, inserter, err
	}
	return fate, inserter, nil
}

// delete is _bt_delitems_delete: it removes items, given in order, from a leaf.
func (t *Tree) delete(b *bufmgr.Buffer, items []int) error {
	n, old := t.edit(0, b, 0)
	n.rewriteWithout(old, items)
	t.counts.cleared += int64(len(items))
	t.data = appendUint16s(t.data[:0], items...)
	t.pool.SetData(0, t.data)
	// The newest transaction that could still see them (none, 4 bytes), their
	// number, the posting lists shortened (none), and whether this is a catalog.
	t.main = append(appendUint16s(t.main[:0], 0, 0, len(items), 0), 0)
	return t.logMain(Delete)
}

func (n Node) rewriteWithout(old Node, items []int) {
	n.rewrite(old)
	for item := old.First(); item <= old.Items(); item++ {
		if len(items) > 0 && items[0] == item {
			items = items[1:]
		} else {
			n.add(old.At(item))
		}
	}
}
