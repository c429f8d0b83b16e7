package btree

import (
	"slices"

	"github.com/tamsim/tamsim/heap/page"
)

// Where to split a page. A cut in the middle suits random keys. But ascending
// keys never come back to the left half, so that should be left nearly full; and
// a cut between different keys gives a shorter pivot than one among duplicates.
// PostgreSQL: nbtsplitloc.c.

// How full, in per cent, the left half is left.
const (
	internalFill    = 70 // of the rightmost page of a level above the leaves
	singleValueFill = 96 // of the last page of a key's duplicates
	evenFill        = 0  // stands for halves of equal size
)

// gap is a place between two items at which both halves would fit.
type gap struct {
	cut         int16 // the index of the first item to go right
	left, right int16 // the free space of the halves
	miss        int16 // how far that is from what is wanted
}

// cutter chooses among the gaps of one page.
type cutter struct {
	key      *Key
	old      Node
	items    []Tuple // the new one included
	newIndex int

	exact bool // break ties as PostgreSQL does

	gaps      []gap
	oldWeight int // of all items but the new one
	lightest  int // the least weight of an item after a gap
}

// chooseCut is _bt_findsplitloc. It returns the index of the first item to go right.
func (t *Tree) chooseCut(old Node, items []Tuple, newIndex int) int {
	c := cutter{key: t.key, old: old, items: items, newIndex: newIndex, exact: t.gathered.len() == 0, gaps: t.gaps[:0]}
	c.findGaps()
	t.gaps = c.gaps

	fill := evenFill
	switch {
	case old.rightmost() && old.has(Leaf):
		fill = t.def.Fillfactor
	case old.rightmost():
		fill = internalFill
	case !old.has(Leaf) || !c.ascendsWithinGroup():
	case newIndex == len(items)-1 || (old.First()+newIndex)*100 > t.def.Fillfactor*(old.Items()+1):
		fill = t.def.Fillfactor
	case slices.ContainsFunc(c.gaps, func(g gap) bool { return int(g.cut) == newIndex+1 }):
		return newIndex + 1
	}
	c.sortFor(fill)
	return c.choose()
}

func (c *cutter) findGaps() {
	total := 0
	for _, t := range c.items {
		total += t.weight()
	}
	c.oldWeight, c.lightest = total-c.items[c.newIndex].weight(), page.Size
	leftFree, rightFree := capacity, capacity-total
	if !c.old.rightmost() {
		rightFree -= c.old.high().weight()
	}
	leaf := c.old.has(Leaf)
	for cut := 1; cut < len(c.items); cut++ {
		leftFree -= c.items[cut-1].weight()
		rightFree += c.items[cut-1].weight()

		// The left half needs a high key, which is made from the next item.
		next := c.items[cut]
		left, right := leftFree-next.weight(), rightFree
		switch {
		case !leaf: // and on the right, that item loses its columns
			right += len(next) - headerSize
		case next.weight() > 64: // shorter posting lists are not worth a look
			left += len(next) - next.keyEnd() - pivotTIDSize
		default:
			left -= pivotTIDSize
		}
		if left >= 0 && right >= 0 {
			c.gaps = append(c.gaps, gap{cut: int16(cut), left: int16(left), right: int16(right)})
			c.lightest = min(c.lightest, next.weight())
		}
	}
}

// ascendsWithinGroup is _bt_afternewitemoff. It spots keys such as (order, line),
// which ascend at many places in the index: the entries are small and all of one
// size, and the new one continues its predecessor.
func (c *cutter) ascendsWithinGroup() bool {
	const heaviest = headerSize + 2*8 + page.ItemSize
	entry := c.items[c.newIndex]
	weight := entry.weight()
	if c.newIndex == 0 || weight > heaviest || weight != c.lightest || weight*(len(c.items)-1) != c.oldWeight {
		return false
	}
	before := c.items[c.newIndex-1]
	if same := c.key.shared(before, entry); same == 0 || same == len(c.key.columns) {
		return false
	}
	a, b := readAddress(before).tid(), readAddress(entry).tid()
	follows := a.Block == b.Block || a.Block+1 == b.Block && b.Offset == 1
	return c.newIndex == len(c.items)-1 || follows && !before.IsPosting()
}

// sortFor puts first the gaps that come closest to the wanted fill.
func (c *cutter) sortFor(fill int) {
	f := float64(fill) / 100
	for i := range c.gaps {
		g := &c.gaps[i]
		miss := g.left - g.right
		if fill != evenFill {
			// The conversions forbid a fused multiply-add, which rounds otherwise.
			miss = int16(float64(f*float64(g.left)) - float64((1-f)*float64(g.right)))
		}
		g.miss = max(miss, -miss)
	}
	if c.exact {
		quicksort(c.gaps)
	} else {
		sortValley(c.gaps)
	}
}

// cost stands for the size of the pivot that a gap would send to the parent.
func (c *cutter) cost(g gap) int {
	if c.old.has(Leaf) {
		return c.key.shared(c.items[g.cut-1], c.items[g.cut])
	}
	return c.items[g.cut].weight()
}

// choose takes the cheapest of the gaps that are nearly as good as the best.
func (c *cutter) choose() int {
	best := c.gaps[0]
	cheapest, least := best, c.cost(best)
	tolerance := int16(float64(c.oldWeight) * 0.075)
	if c.old.has(Leaf) {
		tolerance = int16(float64(c.oldWeight) * 0.05)
	}
	near := func(a, b int16) bool { return max(a-b, b-a) <= tolerance }
	for _, g := range c.gaps[1:] {
		if least == 0 || !near(g.left, best.left) || !near(g.right, best.right) {
			break
		}
		if cost := c.cost(g); cost < least {
			cheapest, least = g, cost
		}
	}
	if c.old.has(Leaf) && least == len(c.key.columns) {
		return c.chooseAmongDuplicates()
	}
	return int(cheapest.cut)
}

// chooseAmongDuplicates goes as far as it must to keep equal keys together.
func (c *cutter) chooseAmongDuplicates() int {
	for _, g := range c.gaps {
		if c.cost(g) == len(c.key.columns) {
			continue
		}
		// Keys that descend just after the duplicates would split the page here
		// again and again, and leave each right half nearly empty.
		if int(g.cut) == c.newIndex && !c.old.rightmost() {
			return int(c.gaps[0].cut)
		}
		return int(g.cut)
	}
	// There is only one key. TIDs ascend, so its last page is like a rightmost one.
	if c.old.rightmost() || !c.key.identical(c.old.At(highKey), c.items[c.newIndex]) {
		c.exact = true // the gaps are no longer from left to right
		c.sortFor(singleValueFill)
	}
	return int(c.gaps[0].cut)
}

// quicksort orders gaps by their miss. It is Bentley and McIlroy's ("Engineering
// a Sort Function", 1993), as PostgreSQL's is. Gaps often tie, the order in which
// the sort leaves ties decides the cut, and so no other sort gives the same pages.
func quicksort(g []gap) {
	if len(g) < 7 {
		slices.SortStableFunc(g, byMiss)
	}
	if slices.IsSortedFunc(g, byMiss) {
		return
	}
	p := choosePivot(g)
	g[0], g[p] = g[p], g[0]
	less, greater := partition(g)
	quicksort(g[:less])
	quicksort(g[len(g)-greater:])
}

func byMiss(a, b gap) int { return int(a.miss) - int(b.miss) }

func choosePivot(g []gap) int {
	first, middle, last := 0, len(g)/2, len(g)-1
	if len(g) == 7 {
		return middle
	}
	if d := len(g) / 8; len(g) > 40 {
		first = median(g, first, first+d, first+2*d)
		middle = median(g, middle-d, middle, middle+d)
		last = median(g, last-2*d, last-d, last)
	}
	return median(g, first, middle, last)
}

func median(g []gap, i, j, k int) int {
	switch a, b, c := g[i].miss, g[j].miss, g[k].miss; {
	case a < b && b < c, a >= b && b > c:
		return j
	case (a < b) == (a < c):
		return k
	}
	return i
}

// partition arranges g around its first element, and returns how many are less
// and greater. Equal ones gather at both ends, and then move to the middle:
//
//	| equal | less | not yet seen | greater | equal |
//	        low    up          down         high
func partition(g []gap) (less, greater int) {
	pivot := g[0].miss
	low, up, down, high := 1, 1, len(g)-1, len(g)-1
	for {
		for ; up <= down && g[up].miss <= pivot; up++ {
			if g[up].miss == pivot {
				g[low], g[up] = g[up], g[low]
				low++
			}
		}
		for ; up <= down && g[down].miss >= pivot; down-- {
			if g[down].miss == pivot {
				g[down], g[high] = g[high], g[down]
				high--
			}
		}
		if up > down {
			break
		}
		g[up], g[down] = g[down], g[up]
		up++
		down--
	}
	less, greater = up-low, high-down
	swapEnds(g[:up], min(low, less))
	swapEnds(g[up:], min(greater, len(g)-1-high))
	return less, greater
}

// swapEnds exchanges the first n elements with the last n.
func swapEnds(g []gap, n int) {
	for i, j := 0, len(g)-n; i < n; i, j = i+1, j+1 {
		g[i], g[j] = g[j], g[i]
	}
}
