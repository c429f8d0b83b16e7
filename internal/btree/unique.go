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
		return nobody, t.delete(b, item)
	}
	return nobody, pgerr.New(pgerr.UniqueViolation, `duplicate key value violates unique constraint "%s"`, t.def.Name).
		WithDetail("Key %s already exists.", t.describe(wanted)).WithConstraint(t.def.Table, t.def.Name)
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
func (t *Tree) delete(b *bufmgr.Buffer, items ...int) error {
	t.counts.cleared += int64(len(items))
	t.data = appendUint16s(t.data[:0], items...)
	n, old := t.edit(0, b, 0)
	n.rewriteWithout(old, t.data)
	return t.log(Delete, t.data, int(nobody), len(items), 0, 0)
}

func (n Node) rewriteWithout(old Node, items []byte) {
	n.rewrite(old.Links(), old.high())
	for item := old.First(); item <= old.Items(); item++ {
		if len(items) > 0 && field(items, 0) == item {
			items = items[2:]
		} else {
			n.add(old.At(item))
		}
	}
}
