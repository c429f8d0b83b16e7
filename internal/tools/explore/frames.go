package explore

import "slices"

// pairing is a moment of each design, as its place among that design's moments,
// or -1 for a design that waits.
type pairing struct {
	moments [2]int
	folded  int       // how many pairings this one stands for, if several
	times   int       // and how often they repeat
	inner   []pairing // those that it stands for, of which some may be folded too
}

// align keeps two designs in step. Neither goes on to the next row or statement
// before the other does. Within a row they take like moments together: one
// waits while the other does what it has no counterpart for.
func align(a, b []*moment) []pairing {
	var pairings []pairing
	for i, j := 0, 0; i < len(a) || j < len(b); {
		order := 0 // negative if a goes alone, positive if b does
		switch {
		case j == len(b):
			order = -1
		case i == len(a):
			order = 1
		case a[i].place != b[j].place:
			order = a[i].compare(b[j].place)
		case a[i].kind != b[j].kind:
			order = awaits(a[i], b[j:]) - awaits(b[j], a[i:])
		}
		p := pairing{moments: [2]int{-1, -1}}
		if order <= 0 {
			p.moments[0] = i
			i++
		}
		if order >= 0 {
			p.moments[1] = j
			j++
		}
		pairings = append(pairings, p)
	}
	return pairings
}

// awaits returns 1 if the other design has a moment like m still to come at this
// place, and otherwise 0.
func awaits(m *moment, others []*moment) int {
	i := slices.IndexFunc(others, func(other *moment) bool { return other.place != m.place || other.kind == m.kind })
	if i >= 0 && others[i].place == m.place {
		return 1
	}
	return 0
}

const (
	longestPattern = 24 // pairings, such as those of one row
	shownRepeats   = 3
	fewestFolded   = 8 // pairings
)

// likeness is what two pairings share if one repeats the other.
type likeness struct {
	kinds    [2]kind
	variants [2]string
	folded   bool
}

// fold replaces the later repeats of a pattern with one pairing, of the last
// moment that each design has among them. Rows repeat within a page, and once
// they are folded, so do pages. A failure ends its script, so none is folded.
func fold(pairings []pairing, moments [2][]*moment) (kept []pairing) {
	likes := make([]likeness, len(pairings))
	for i, p := range pairings {
		likes[i].folded = p.folded > 0
		for side, at := range p.moments {
			if at >= 0 {
				likes[i].kinds[side], likes[i].variants[side] = moments[side][at].kind, moments[side][at].variant
			}
		}
	}
	for i := 0; i < len(pairings); {
		length, repeats := pattern(likes[i:])
		if repeats == 0 {
			kept = append(kept, pairings[i])
			i++
			continue
		}
		shown, end := i+shownRepeats*length, i+repeats*length
		last := pairing{moments: [2]int{-1, -1}, times: repeats - shownRepeats, inner: pairings[shown:end]}
		for _, p := range pairings[shown:end] {
			last.moments = [2]int{max(last.moments[0], p.moments[0]), max(last.moments[1], p.moments[1])}
			last.folded += max(p.folded, 1)
		}
		kept = append(append(kept, pairings[i:shown]...), last)
		i = end
	}
	if len(kept) < len(pairings) {
		return fold(kept, moments)
	}
	return kept
}

// pattern returns the shortest start of a sequence that repeats often enough to
// be folded, and how often it does; or zeros.
func pattern(sequence []likeness) (length, repeats int) {
	for length = 1; length <= longestPattern; length++ {
		repeats = 0
		for chunk := range slices.Chunk(sequence, length) {
			if len(chunk) < length || !slices.Equal(chunk, sequence[:length]) {
				break
			}
			repeats++
		}
		if more := repeats - shownRepeats; more > 1 && more*length >= fewestFolded {
			return length, repeats
		}
	}
	return 0, 0
}

// level returns the last moments at which two runs had done the same work: the
// same rows of the same statement, with none of them waiting. It returns nils if
// there are none.
func level(a, b []*moment) (inA, inB *moment) {
	settled := func(run []*moment, i int) bool {
		m := run[i]
		return m.kind == statementEnds || i+1 < len(run) && run[i+1].compare(m.place) > 0 && m.waiting == 0 && !m.keysWait
	}
	first := map[place]*moment{}
	for i, m := range a {
		if settled(a, i) {
			first[m.place] = m
		}
	}
	for i, m := range slices.Backward(b) {
		if other := first[m.place]; other != nil && settled(b, i) && (m.kind == statementEnds) == (other.kind == statementEnds) {
			return other, m
		}
	}
	return nil, nil
}
