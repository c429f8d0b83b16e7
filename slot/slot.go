package slot

import (
	"slices"

	"github.com/tamsim/tamsim/internal/base/counter"
)

// Slot holds one row at a time: as values (a virtual slot), as a heap tuple or
// as a minimal tuple. It belongs to one goroutine.
type Slot struct {
	bytes   []byte // the tuple, unless virtual
	prefix  uint8  // where its body starts, which tells its kind; 0 if virtual
	toasted bool   // some valid value is not Plain
	tid     TID
	valid   int // how many of values are set
	values  []Datum

	desc      *Desc
	counters  *counter.Set
	offset    int     // where deforming goes on
	own       []Datum // values, unless those are borrowed
	detoaster Detoaster
	fetched   Arena // what detoasting made of this row

	keepsPointers bool // see [Slot.Unfollowed]
}

// New returns an empty slot. It counts its work in counters, which may be nil.
func New(desc *Desc, counters *counter.Set) *Slot {
	s := new(Slot)
	s.Init(desc, counters)
	return s
}

// Init makes s the slot that [New] would return, but keeps its memory.
func (s *Slot) Init(desc *Desc, counters *counter.Set) {
	if counters == nil {
		counters = new(counter.Set)
	}
	*s = Slot{desc: desc, counters: counters, own: s.own[:0]}
}

// Desc returns the description of the slot's rows.
func (s *Slot) Desc() *Desc { return s.desc }

// TID returns the address that the access method last gave the slot.
func (s *Slot) TID() TID { return s.tid }

// SetTID records where the row is stored.
func (s *Slot) SetTID(tid TID) { s.tid = tid }

// StoreVirtual makes the slot borrow values, one Plain datum for each column.
func (s *Slot) StoreVirtual(values []Datum) {
	s.values, s.valid, s.prefix, s.toasted = values, len(values), 0, false
}

// StoreProjected is StoreVirtual for values of which some are source's, in any form.
func (s *Slot) StoreProjected(values []Datum, source *Slot) {
	s.StoreVirtual(values)
	if source.toasted {
		s.toasted, s.detoaster = true, source.detoaster
		s.fetched.Reset()
	}
}

// StoreHeap makes the slot borrow a heap tuple, without taking it apart.
func (s *Slot) StoreHeap(t Tuple) { s.bytes, s.prefix, s.valid = t, heapPrefix, 0 }

// StoreMinimal makes the slot borrow a minimal tuple, without taking it apart.
func (s *Slot) StoreMinimal(m Minimal) { s.bytes, s.prefix, s.valid = m, minimalPrefix, 0 }

func (s *Slot) virtual() bool { return s.prefix == 0 }

func (s *Slot) body() body { return s.bytes[min(int(s.prefix), len(s.bytes)):] }

// useOwnValues readies the slot to write a new row's values.
func (s *Slot) useOwnValues() {
	if len(s.own) == 0 || s.fetched.used > 0 {
		s.resetMemory()
	}
	s.values = s.own
}

func (s *Slot) resetMemory() {
	s.own = slices.Grow(s.own[:0], s.desc.Len())[:s.desc.Len()]
	s.fetched.Reset()
}

// IsNull reports whether column i is NULL, without deforming anything.
func (s *Slot) IsNull(i int) bool {
	if s.virtual() {
		return s.values[i].IsNull()
	}
	b := s.body()
	return b.infomask()&HasNulls != 0 && b.isNull(i)
}

// Value returns column i, in Plain form. It deforms no column after it.
func (s *Slot) Value(i int) (Datum, error) { return s.ValueUpTo(i, Plain) }

// ValueUpTo is Value, except that the value may stay in any form up to the given
// one. With External it stays as the row has it, which is slot_getattr.
func (s *Slot) ValueUpTo(i int, form Toast) (Datum, error) {
	if err := s.deform(i + 1); err != nil {
		return Datum{}, err
	}
	if s.toasted {
		if err := s.detoast(i, i+1, form); err != nil {
			return Datum{}, err
		}
	}
	return s.values[i], nil
}

// Leading returns the first n columns, or nil if [Slot.Value] would have more to do
// than to deform them. The caller must not change them.
func (s *Slot) Leading(n int) []Datum {
	if s.valid < n && s.deformMore(n) != nil || s.toasted {
		return nil
	}
	return s.values[:n]
}

// Values returns every column, in Plain form. The caller must not change them.
func (s *Slot) Values() ([]Datum, error) { return s.valuesUpTo(Plain) }

// Stored returns every column in the form that it has now, which until Value
// or Values asks for it is the tuple's: perhaps compressed, or a pointer.
func (s *Slot) Stored() ([]Datum, error) { return s.valuesUpTo(External) }

func (s *Slot) valuesUpTo(form Toast) ([]Datum, error) {
	err := s.deform(s.desc.Len())
	if err == nil && s.toasted {
		err = s.detoast(0, s.desc.Len(), form)
	}
	if err != nil {
		return nil, err
	}
	return s.values, nil
}

// Size returns the length of the row as a heap tuple.
func (s *Slot) Size() int {
	if s.virtual() {
		return FormedSize(s.desc, s.values)
	}
	return len(s.bytes) - int(s.prefix) + heapPrefix
}

// Peek returns a copy of the row as a heap tuple, and whether the slot holds it
// as values instead. It is for those who watch a statement, and counts nothing.
func (s *Slot) Peek() (tuple []byte, virtual bool) {
	if s.virtual() {
		tuple, _ = form(new(Arena), s.desc, s.values, heapPrefix) // storing the row will fail too
		return tuple, true
	}
	if s.prefix == heapPrefix {
		return append(tuple, s.bytes...), false
	}
	return append(make([]byte, heapPrefix), s.body()...), false
}
