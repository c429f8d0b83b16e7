package slot

// Shape is the form in which rows are held.
type Shape uint8

// The shapes of a row.
const (
	AsValues Shape = iota + 1
	AsTuples
)

// Batch holds many rows, as a [Slot] holds one: as values or as heap tuples.
// Whoever fills it says how long its bytes live.
type Batch struct {
	Desc   *Desc
	Shape  Shape   // anything but AsTuples is values
	Values []Datum // row by row, Desc.Len() to each
	Tuples []Tuple
	Sizes  []int32 // one to a row: what it counts toward a byte limit

	// Detoaster follows the tuples' TOAST pointers. It is nil if they have none.
	Detoaster Detoaster
}

// Len returns the number of rows.
func (b *Batch) Len() int { return len(b.Sizes) }

// Row returns row i of a batch of values.
func (b *Batch) Row(i int) []Datum {
	n := b.Desc.Len()
	return b.Values[i*n : (i+1)*n]
}

// Store makes the slot borrow row i, whatever the batch's shape.
func (b *Batch) Store(i int, s *Slot) {
	if b.Shape != AsTuples {
		s.StoreVirtual(b.Row(i))
		return
	}
	s.StoreHeap(b.Tuples[i])
	s.SetDetoaster(b.Detoaster)
}

// Slice returns the rows from first up to end.
func (b *Batch) Slice(first, end int) Batch {
	part := *b
	part.Sizes = b.Sizes[first:end]
	if b.Shape == AsTuples {
		part.Tuples = b.Tuples[first:end]
	} else {
		part.Values = b.Values[first*b.Desc.Len() : end*b.Desc.Len()]
	}
	return part
}
