package settings

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Design is a list of settings, and nothing else: SET tamsim.design makes its
// assignments in order. No code asks for a design's name.
type Design struct {
	Name string
	// Settings are written name=value. The first may name an earlier design.
	Settings []string
}

const designSetting = "tamsim.design"

//go:embed designs.conf
var designsFile string

func builtInDesigns() (all []Design) {
	for _, line := range confLines(designsFile) {
		if strings.HasPrefix(line, "[") {
			all = append(all, Design{Name: strings.Trim(line, "[]")})
		} else {
			last := &all[len(all)-1]
			last.Settings = append(last.Settings, line)
		}
	}
	return all
}

// addDesigns adds tamsim.design, once the table has all that a design may set.
func (t table) addDesigns(designs []Design) error {
	var names []string
	lists := map[string][]Assignment{}
	for _, d := range designs {
		list, err := t.expand(d, lists)
		if err != nil {
			return pgerr.New(pgerr.From(err).Code, "in design %q: %s", d.Name, pgerr.From(err).Message)
		}
		if !slices.Contains(names, d.Name) {
			names = append(names, d.Name)
		}
		lists[d.Name] = list
	}
	t[designSetting] = enum(designSetting, func(v *Values) *string { return &v.design }, names).
		then(func(v *Values) {
			for _, a := range lists[v.design] {
				_ = t.set(v, a.Name, a.Value) // expand has tried it
			}
		})
	return nil
}

// expand returns a design's assignments, with those of the design that it builds
// on spelt out, and checks each.
func (t table) expand(d Design, earlier map[string][]Assignment) (list []Assignment, err error) {
	scratch := defaults()
	for _, text := range d.Settings {
		name, value, _ := strings.Cut(text, "=")
		a := Assignment{Name: strings.ToLower(strings.TrimSpace(name)), Value: strings.TrimSpace(value)}
		if a.Name == designSetting {
			base, known := earlier[a.Value]
			if !known {
				return nil, invalid(a.Name, a.Value)
			}
			list = append(list, base...)
			continue
		}
		if err := t.set(&scratch, a.Name, a.Value); err != nil {
			return nil, err
		}
		if p := t[a.Name]; p != nil && p.fixed {
			return nil, pgerr.New(pgerr.CantChangeRuntimeParam, "parameter %q is fixed at start", a.Name)
		}
		list = append(list, a)
	}
	return list, nil
}
