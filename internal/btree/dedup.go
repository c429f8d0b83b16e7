package btree

import "github.com/tamsim/tamsim/tam/bufmgr"

const (
	// A run is neighbouring items with one key, which become one posting tuple. It is
	// told by its first item and its count, in 16 bits each.
	runSize = 4
	// maxPostingSize lets six posting tuples fill a page.
	maxPostingSize  = maxTupleSize / 2
	postingsPerPage = 6
	// A posting tuple with more TIDs than this counts as one of those six.
	manyTIDs = 50
)

// deduplicate is _bt_dedup_pass: it merges the duplicates on a full leaf, to make
// room for an entry.
func (t *Tree) deduplicate(b *bufmgr.Buffer, entry Tuple) error {
	t.data = t.key.appendRuns(t.data[:0], Node{b.Page}, entry)
	if len(t.data) == 0 {
		return nil
	}
	t.counts.deduplications++
	n, old := t.edit(0, b, 0)
	n.rewriteMerged(old, t.data)
	return t.log(Dedup, t.data, len(t.data)/runSize)
}

// appendRuns appends the runs of two items or more.
//
// A page with only one key will be split 96 to 4, and that needs a place to cut.
// So there the sixth posting tuple is made shorter, and what follows it stays
// unmerged.
func (k *Key) appendRuns(runs []byte, n Node, entry Tuple) []byte {
	last := n.Items()
	oneKey := k.identical(entry, n.At(n.First())) && k.identical(entry, n.At(last))
	limit, full := maxPostingSize, 0
	for item := n.First(); item <= last; {
		first, base := item, n.At(item)
		listBytes := len(base.addresses())
		for item++; item <= last && k.identical(base, n.At(item)); item++ {
			more := len(n.At(item).addresses())
			if base.postingSize(listBytes+more) > limit {
				if listBytes > manyTIDs*tidSize {
					full++
				}
				break
			}
			listBytes += more
		}
		if item-first > 1 {
			runs = appendUint16s(runs, first, item-first)
		}
		if oneKey && full == postingsPerPage {
			break
		}
		if oneKey && full == postingsPerPage-1 {
			room := capacity - entry.weight() - pivotTIDSize
			limit = max(limit-room*(100-singleValueFill)/100, 0)
		}
	}
	return runs
}

func (n Node) rewriteMerged(old Node, runs []byte) {
	var listMemory, postingMemory [maxPostingSize + 8]byte
	n.rewrite(old.Links(), old.high())
	for item := old.First(); item <= old.Items(); {
		if len(runs) == 0 || field(runs, 0) != item {
			n.add(old.At(item))
			item++
			continue
		}
		base, list := old.At(item), listMemory[:0]
		for range field(runs, 2) {
			list = append(list, old.At(item).addresses()...)
			item++
		}
		n.add(appendPosting(postingMemory[:0], base, list))
		runs = runs[runSize:]
	}
}
