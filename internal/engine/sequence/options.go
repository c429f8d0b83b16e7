package sequence

import (
	"cmp"
	"math"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Options are what CREATE SEQUENCE says. They are kept in the catalog.
type Options struct {
	Type      slot.Type `json:"type"`
	Increment int64     `json:"increment"`
	Min       int64     `json:"min"`
	Max       int64     `json:"max"`
	Start     int64     `json:"start"`
	Cache     int64     `json:"cache"`
	Cycle     bool      `json:"cycle,omitempty"`
}

// stepsLeft returns how many numbers come after value before a bound is passed.
// The distance may exceed the greatest int64, but never the greatest uint64.
func (o *Options) stepsLeft(value int64) uint64 {
	if o.Increment > 0 {
		return uint64(o.Max-value) / uint64(o.Increment)
	}
	return uint64(value-o.Min) / uint64(-o.Increment)
}

func (o *Options) advance(value int64, steps uint64) int64 { return value + int64(steps)*o.Increment }

// Counts reports whether a sequence can be of this type.
func Counts(t slot.Type) bool { return t == slot.Int2 || t == slot.Int4 || t == slot.Int8 }

func limits(t slot.Type) (least, most int64) {
	most = math.MaxInt64 >> (64 - 8*t.Len())
	return -most - 1, most
}

// Define returns the options and the first state of a new sequence, which is of
// type t unless the statement names another.
func Define(t slot.Type, said sql.SequenceOptions) (Options, State, error) {
	for _, option := range []**string{&said.Min, &said.Max, &said.Start, &said.Restart} {
		*option = cmp.Or(*option, new("")) // which asks for the default
	}
	return Options{Type: t, Increment: 1, Cache: 1}.Alter(State{}, said)
}

// Alter returns the options and the state as a statement changes them.
func (o Options) Alter(state State, said sql.SequenceOptions) (Options, State, error) {
	var err error
	set := func(field *int64, text *string, byDefault int64) {
		switch {
		case text == nil || err != nil:
		case *text == "":
			*field = byDefault
		default:
			var d slot.Datum
			d, err = slot.Int8.Parse([]byte(*text), nil)
			*field = d.Int()
		}
	}
	if said.Type != nil {
		err = o.changeType(*said.Type)
	}
	set(&o.Increment, said.Increment, 1)
	least, most := limits(o.Type)
	if o.Increment > 0 {
		set(&o.Max, said.Max, most)
		set(&o.Min, said.Min, 1)
		set(&o.Start, said.Start, o.Min)
	} else {
		set(&o.Max, said.Max, -1)
		set(&o.Min, said.Min, least)
		set(&o.Start, said.Start, o.Max)
	}
	set(&state.Last, said.Restart, o.Start)
	set(&o.Cache, said.Cache, 1)
	if said.Cycle != nil {
		o.Cycle = *said.Cycle
	}
	if err != nil {
		return o, state, err
	}
	state = State{Last: state.Last, Called: state.Called && said.Restart == nil}
	return o, state, o.check(state.Last)
}

// changeType moves a bound that is the old type's limit to the new type's.
func (o *Options) changeType(name sql.TypeName) error {
	t, err := slot.LookupType(name.Name, name.Mods...)
	if err != nil {
		return sql.At(name.Pos, pgerr.From(err))
	}
	if !Counts(t) {
		return invalid("sequence type must be smallint, integer, or bigint")
	}
	oldLeast, oldMost := limits(o.Type)
	least, most := limits(t)
	if o.Min == oldLeast {
		o.Min = least
	}
	if o.Max == oldMost {
		o.Max = most
	}
	o.Type = t
	return nil
}

func (o *Options) check(last int64) error {
	switch least, most := limits(o.Type); {
	case o.Increment == 0:
		return invalid("INCREMENT must not be zero")
	case o.Max < least || o.Max > most:
		return invalid("MAXVALUE (%d) is out of range for sequence data type %s", o.Max, o.Type)
	case o.Min < least || o.Min > most:
		return invalid("MINVALUE (%d) is out of range for sequence data type %s", o.Min, o.Type)
	case o.Min >= o.Max:
		return invalid("MINVALUE (%d) must be less than MAXVALUE (%d)", o.Min, o.Max)
	case o.Start < o.Min:
		return invalid("START value (%d) cannot be less than MINVALUE (%d)", o.Start, o.Min)
	case o.Start > o.Max:
		return invalid("START value (%d) cannot be greater than MAXVALUE (%d)", o.Start, o.Max)
	case last < o.Min:
		return invalid("RESTART value (%d) cannot be less than MINVALUE (%d)", last, o.Min)
	case last > o.Max:
		return invalid("RESTART value (%d) cannot be greater than MAXVALUE (%d)", last, o.Max)
	case o.Cache <= 0:
		return invalid("CACHE (%d) must be greater than zero", o.Cache)
	}
	return nil
}

func invalid(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}
