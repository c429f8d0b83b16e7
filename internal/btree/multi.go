package btree

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/bufmgr"
)

// Gather keeps a row's entry for [MultiInsert], and returns the memory that it takes.
func (t *Tree) Gather(row *slot.Slot) (bytes int, err error) {
	before := t.gathered.size()
	err = t.gathered.add(t, row)
	return t.gathered.size() - before, err
}

// GatheredInOrder reports whether the waiting keys arrived in ascending order.
func (t *Tree) GatheredInOrder() bool { return !t.gathered.shuffled }

// Gathered returns the entries that are waiting, in the order of their arrival,
// and forgets them. They are valid until the next Gather.
func (t *Tree) Gathered() []Tuple {
	entries := make([]Tuple, t.gathered.len())
	data := slices.Concat(t.gathered.chunks...)
	for i := range entries {
		entries[i] = firstTuple(data)
		data = data[len(entries[i]):]
	}
	t.gathered.reset()
	return entries
}

// ReleaseGathered forgets the entries that are waiting, and frees their memory.
func (t *Tree) ReleaseGathered() { t.gathered = batch{key: t.key} }

// MultiInsert adds what the indexes of one table have gathered, a leaf at a time.
//
// If any key is contested, it adds nothing and returns false, and the caller must
// insert row by row. Only so does the right row get the error, and does a session
// that waits hold no keys of later rows, which could deadlock it.
func MultiInsert(trees []*Tree) (done bool, err error) {
	for _, t := range trees {
		t.gathered.sort()
	}
	// Every session locks a table's indexes in the same order.
	for _, t := range trees {
		if !t.def.Unique {
			continue
		}
		t.fork.Structure.Lock()
		defer t.fork.Structure.Unlock()
		switch err := t.clearRivals(); {
		case errors.Is(err, errContested):
			return false, nil
		case err != nil:
			return false, err
		}
	}
	for _, t := range trees {
		if err := t.insertGathered(); err != nil {
			return false, err
		}
	}
	return true, nil
}

// searchNear is search for an item that is likely to be just after low: it looks
// 1, 2, 4… items ahead first.
func (k *Key) searchNear(n Node, p probe, low int) (item int, equal bool) {
	end := n.Items() + 1
	for stride := 1; low+stride <= end; stride *= 2 {
		ahead := low + stride - 1
		switch order := k.compareProbes(p, k.probe(n.At(ahead))); {
		case order == 0:
			return ahead, true
		case order < 0:
			return k.search(n, p, low, ahead)
		}
		low = ahead + 1
	}
	return k.search(n, p, low, end)
}

// eachLeaf descends to the leaf of a gathered entry, until none is left. Visit deals
// with that entry and any that follow it there, and returns the next.
func (t *Tree) eachLeaf(visit func(b *bufmgr.Buffer, first int) (next int, err error)) error {
	for next := 0; next < t.gathered.len(); {
		b, err := t.descend(t.gathered.probe(next))
		if err != nil {
			return err
		}
		next, err = visit(b, next)
		b.Unpin()
		if err := cmp.Or(err, t.st.Context.Err()); err != nil {
			return err
		}
	}
	return nil
}

var errContested = errors.New("a gathered key is also that of another gathered row, or of a row that may be alive")

// clearRivals deletes the dead entries that have a gathered key, or returns errContested.
func (t *Tree) clearRivals() error {
	g := &t.gathered
	for i := 1; i < g.len() && g.shuffled; i++ {
		if p := g.probe(i); p.abbreviation == g.handles[i-1].abbreviation && t.mustBeUnique(p.Tuple) && t.key.sameKey(p, g.probe(i-1).Tuple) {
			return errContested
		}
	}
	return t.eachLeaf(t.clearLeaf)
}

func (t *Tree) clearLeaf(b *bufmgr.Buffer, first int) (next int, err error) {
	g := &t.gathered
	n := Node{b.Page}
	var dead []int
	item := n.First()
	for next = first; next < g.len(); next++ {
		p := g.probe(next)
		if next > first && !t.key.covers(n, p) {
			break
		}
		var equal bool
		item, equal = t.key.searchNear(n, p, item)
		if rival := t.rivalBeside(n, p, item); rival != 0 && !equal && t.mustBeUnique(p.Tuple) {
			if fate, _, err := t.fateOf(n.At(rival)); fate != tam.Aborted || err != nil {
				return 0, cmp.Or(err, errContested)
			}
			dead = append(dead, rival)
		}
		if item > n.Items() && n.rightmost() { // the other keys are above all entries
			next = g.len()
			break
		}
	}
	if len(dead) > 0 {
		err = t.delete(b, dead...)
	}
	return next, err
}

// insertGathered adds entries that are sorted, and known to have no rival.
func (t *Tree) insertGathered() error {
	if !t.def.Unique { // or the caller has the lock
		t.fork.Structure.Lock()
		defer t.fork.Structure.Unlock()
	}
	defer t.gathered.reset()
	return t.eachLeaf(t.visitLeaf)
}

// visitLeaf adds gathered entries from first on to one leaf, and returns the one
// that follows them. An entry that needs more than a place, because the leaf is
// full or its TID falls inside a posting list, goes in as a single one would.
func (t *Tree) visitLeaf(b *bufmgr.Buffer, first int) (next int, err error) {
	n, p := Node{b.Page}, t.gathered.probe(first)
	item, equal := t.key.search(n, p, n.First(), n.Items()+1)
	if equal || len(p.Tuple) > n.free() {
		p.Tuple = slices.Clone(p.Tuple) // so that no leftover of the insert keeps the whole batch in memory
		return first + 1, t.insertOnLeaf(b, p, item, equal)
	}
	return t.fillLeaf(b, first, item)
}

// fillLeaf adds as many entries as belong and fit on a leaf, under one lock and
// with one record. The first goes at item.
func (t *Tree) fillLeaf(b *bufmgr.Buffer, first, item int) (next int, err error) {
	g := &t.gathered
	n, data := t.editForInsert(b, item), t.data[:0]
	p := g.probe(first)
	for next = first + 1; ; next++ {
		n.insert(item, p.Tuple)
		data = append(le.AppendUint16(data, uint16(item)), p.Tuple...)
		if next == g.len() {
			break
		}
		p = g.probe(next)
		if len(p.Tuple) > n.free() || !t.key.covers(n, p) {
			break
		}
		item++
		if item > n.Items() { // as with ascending keys, there is nothing to search
			continue
		}
		var equal bool
		item, equal = t.key.searchNear(n, p, item)
		if equal {
			break
		}
	}
	t.data = data
	t.counts.entries += int64(next - first)
	return next, t.log(MultiInsertLeaf, data, next-first)
}

// sortValley is for a multi-insert, whose pages need not be PostgreSQL's. From left
// to right, misses fall and then rise, so one merge from the ends puts them in order.
// Where items differ much in size that is only nearly so, which costs a little space.
func sortValley(gaps []gap) {
	var memory [capacity / (headerSize + page.ItemSize)]gap
	rest := append(memory[:0], gaps...)
	for i := len(gaps) - 1; i >= 0; i-- {
		if last := len(rest) - 1; rest[0].miss > rest[last].miss {
			gaps[i], rest = rest[0], rest[1:]
		} else {
			gaps[i], rest = rest[last], rest[:last]
		}
	}
}
