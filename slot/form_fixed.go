package slot

// span is neighbouring columns of one layout, which lie side by side in a tuple
// that has no NULL.
type span struct {
	layout     layout
	first, end int // columns
	at         int // in the tuple
}

// spansOf returns nil unless every column has a fixed width.
func spansOf(attrs []attr) (spans []span) {
	at := headerSize(len(attrs), false)
	for i, a := range attrs {
		if a.layout == varlena {
			return nil
		}
		at = a.aligned(at)
		if n := len(spans); n == 0 || spans[n-1].layout != a.layout {
			spans = append(spans, span{a.layout, i, i, at})
		}
		spans[len(spans)-1].end++
		at += int(a.size)
	}
	return spans
}

// firstNull returns the number of values if there is none.
func firstNull(values []Datum) int {
	for i := range values {
		if values[i].IsNull() {
			return i
		}
	}
	return len(values)
}
