package settings

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/tam"
)

// parameter reads one setting from text, and shows it.
type parameter struct {
	name   string
	set    func(v *Values, text string) error
	show   func(v *Values) string
	after  func(v *Values) // follows set; may be nil
	fixed  bool            // at start
	custom bool            // a program's own
}

// then adds a consequence to setting p.
func (p *parameter) then(after func(*Values)) *parameter {
	p.after = after
	return p
}

func invalid(name, text string) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, `invalid value for parameter "%s": "%s"`, name, text)
}

func indexFold(list []string, text string) int {
	return slices.IndexFunc(list, func(s string) bool { return strings.EqualFold(s, text) })
}

// define makes a setting of a field, which parse and show turn from and to text.
func define[T any](name string, field func(*Values) *T, parse func(string) (T, error), show func(T) string) *parameter {
	return &parameter{
		name: name,
		show: func(v *Values) string { return show(*field(v)) },
		set: func(v *Values, text string) (err error) {
			*field(v), err = parse(text)
			return err
		},
	}
}

// choice is a setting that has one of some values, each with its word.
func choice[T comparable](name string, field func(*Values) *T, values []T, words []string) *parameter {
	return define(name, field, func(text string) (T, error) {
		i := indexFold(words, text)
		if b, err := pgtype.ParseBool([]byte(text)); err == nil && i < 0 {
			i = indexFold(words, showBool(b))
		}
		if i < 0 {
			return values[0], invalid(name, text).WithHint("Available values: %s.", strings.Join(words, ", "))
		}
		return values[i], nil
	}, func(value T) string { return words[slices.Index(values, value)] })
}

// enum is a choice of values that spell themselves.
func enum[T comparable](name string, field func(*Values) *T, values []T) *parameter {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return choice(name, field, values, words)
}

// either is a choice of two words. The field says whether it is the second.
func either(name string, field func(*Values) *bool, first, second string) *parameter {
	return choice(name, field, []bool{false, true}, []string{first, second})
}

func showBool(b bool) string { return map[bool]string{false: "off", true: "on"}[b] }

func boolean(name string, field func(*Values) *bool) *parameter {
	return define(name, field, func(text string) (bool, error) {
		if b, err := pgtype.ParseBool([]byte(text)); err == nil {
			return b, nil
		}
		return false, pgerr.New(pgerr.InvalidParameterValue, "parameter %q requires a Boolean value", name)
	}, showBool)
}

// constant is a setting with one value, under any of these spellings.
func constant(name string, spellings []string) *parameter {
	return &parameter{
		name: name,
		show: func(*Values) string { return spellings[0] },
		set: func(_ *Values, text string) error {
			if indexFold(spellings, text) < 0 {
				return pgerr.Unsupported(fmt.Sprintf("%s other than %q", name, spellings[0]))
			}
			return nil
		},
	}
}

// remembered is a setting that has no effect but to be shown again.
func remembered(name string) *parameter {
	return &parameter{
		name: name,
		show: func(v *Values) string { return v.other[name] },
		set:  func(v *Values, text string) error { v.other[name] = text; return nil },
	}
}

// auto is the value of a number that was set to that word.
const auto = -1

const (
	kB = 1 << (10 * (iota + 1))
	mB
	gB
	tB
)

type unit struct {
	name string
	size int64
}

// scale is the units in which a number may be written, largest first.
type scale struct {
	bare       unit // of a number written without one
	units      []unit
	plain      bool // shown without a unit
	powerOfTwo bool
	auto       bool // that word is a value too
}

var (
	memoryUnits = []unit{{"TB", tB}, {"GB", gB}, {"MB", mB}, {"kB", kB}, {"B", 1}}

	count        = scale{bare: unit{"", 1}, plain: true}
	countOrAuto  = scale{bare: unit{"", 1}, plain: true, auto: true}
	segmentBytes = scale{bare: unit{"B", 1}, units: memoryUnits, powerOfTwo: true}
	plainBytes   = scale{bare: unit{"B", 1}, units: memoryUnits, plain: true}
	duration     = scale{bare: unit{"ms", int64(time.Millisecond)}, units: []unit{
		{"d", int64(24 * time.Hour)}, {"h", int64(time.Hour)}, {"min", int64(time.Minute)},
		{"s", int64(time.Second)}, {"ms", int64(time.Millisecond)}, {"us", int64(time.Microsecond)},
	}}
)

func memory(bare int64, name string) scale { return scale{bare: unit{name, bare}, units: memoryUnits} }

// parse returns a quantity as a whole number of bare units.
func (s scale) parse(text string) (float64, bool) {
	text, size := strings.TrimSpace(text), s.bare.size
	if hex, ok := strings.CutPrefix(text, "0x"); ok {
		n, err := strconv.ParseUint(hex, 16, 63)
		return float64(n), err == nil
	}
	digits := strings.TrimRight(text, "BGMTdhikmnsu ")
	if suffix := strings.TrimSpace(text[len(digits):]); suffix != "" {
		i := slices.IndexFunc(s.units, func(u unit) bool { return u.name == suffix })
		if i < 0 {
			return 0, false
		}
		size = s.units[i].size
	}
	n, err := strconv.ParseFloat(digits, 64)
	return math.RoundToEven(n * float64(size) / float64(s.bare.size)), err == nil && !math.IsNaN(n)
}

func (s scale) format(n int64) string {
	if s.auto && n == auto {
		return "auto"
	}
	for _, u := range s.units {
		if n != 0 && n%u.size == 0 && !s.plain {
			return strconv.FormatInt(n/u.size, 10) + u.name
		}
	}
	return strconv.FormatInt(n, 10)
}

func (s scale) quantity(bare float64) string {
	return strings.TrimSpace(strconv.FormatFloat(bare, 'f', 0, 64) + " " + s.bare.name)
}

func number[T ~int | ~int64](name string, field func(*Values) *T, s scale, least, most T) *parameter {
	low, high := float64(int64(least)/s.bare.size), float64(int64(most)/s.bare.size)
	return define(name, field, func(text string) (T, error) {
		switch n, ok := s.parse(text); {
		case s.auto && strings.EqualFold(text, "auto"):
			return auto, nil
		case !ok && len(s.units) > 0:
			var names []string
			for _, u := range slices.Backward(s.units) {
				names = append(names, u.name)
			}
			return 0, invalid(name, text).WithHint("Valid units for this parameter are %s.", strings.Join(names, ", "))
		case !ok:
			return 0, invalid(name, text)
		case n < low || n > high:
			return 0, pgerr.New(pgerr.InvalidParameterValue, "%s is outside the valid range for parameter %q (%s .. %s)",
				s.quantity(n), name, s.quantity(low), s.quantity(high))
		case s.powerOfTwo && bits.OnesCount(uint(n)) != 1:
			return 0, invalid(name, text).WithHint("It must be a power of two.")
		default:
			return T(n) * T(s.bare.size), nil
		}
	}, func(n T) string { return s.format(int64(n)) })
}

// addCustom adds a program's own setting, as DefineCustomIntVariable and
// DefineCustomEnumVariable do.
func (t table) addCustom(def tam.Setting) error {
	name := strings.ToLower(def.Name)
	switch {
	case !strings.Contains(name, "."):
		return pgerr.New(pgerr.InvalidParameterValue, `a custom setting needs a prefix, as in "mine.%s"`, name)
	case t[name] != nil || name == designSetting:
		return pgerr.New(pgerr.DuplicateObject, "attempt to redefine parameter %q", name)
	}
	// The usual parsers write to a field, for which each call has a variable.
	parse := func(text string) (string, error) {
		var word string
		var n int
		p := number(name, func(*Values) *int { return &n }, count, def.Min, def.Max)
		if len(def.Choices) > 0 {
			p = enum(name, func(*Values) *string { return &word }, def.Choices)
		}
		err := p.set(nil, text)
		return p.show(nil), err
	}
	initial, err := parse(def.Default)
	if err != nil {
		return err
	}
	t[name] = &parameter{
		name:   name,
		custom: true,
		fixed:  def.AtStart,
		show:   func(v *Values) string { return cmp.Or(v.other[name], initial) },
		set: func(v *Values, text string) (err error) {
			v.other[name], err = parse(text)
			return err
		},
	}
	return nil
}
