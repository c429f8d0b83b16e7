package settings

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
)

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

// Text implements [tam.Settings].
func (s *State) Text(name string) string {
	_, value, _ := s.Show(strings.ToLower(name))
	return value
}

// Int implements [tam.Settings].
func (s *State) Int(name string) int {
	n, _ := strconv.Atoi(s.Text(name))
	return n
}

// Changed lists, as "name = value", the settings that may shape any path and
// are not at their defaults: tamsim.simd, and the program's own.
func (s *State) Changed() (list []string) {
	for _, name := range s.Names() {
		p := s.table[name]
		if (p.custom || name == "tamsim.simd") && p.show(&s.Values) != p.show(new(Values)) {
			list = append(list, name+" = "+p.show(&s.Values))
		}
	}
	return list
}
