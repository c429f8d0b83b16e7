package btree

import "slices"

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
