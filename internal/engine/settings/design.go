package settings

import (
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

// Tuned is the name of the default design.
const Tuned = "tuned"

// builtInDesigns all start from pg18, which lists every setting in which any two
// differ, so that one design leaves nothing behind in the next.
var builtInDesigns = []Design{
	{"pg18", []string{
		"tamsim.insert_method=single",
		"tamsim.copy_method=multi",
		"tamsim.batch_when=safe",
		"tamsim.batch_bytes=0",
		"tamsim.copy_batch_bytes=65535",
		"tamsim.insert_buffer=heap",
		"tamsim.handoff=row",
		"tamsim.copy_scanner=scalar",
		"tamsim.copy_writer=scalar",
		"tamsim.copy_convert=row",
		"tamsim.copy_workers=0",
		"tamsim.page_fill=plain",
		"tamsim.write_behind=off",
		"tamsim.ring_size=16MB",
		"tamsim.page_checksum=pg18",
		"tamsim.pglz_search=pg18",
		"tamsim.index_insert=row",
		"tamsim.key_check=row",
		"tamsim.partition_flush=shared",
	}},
	{"pg19", []string{"tamsim.design=pg18", "tamsim.copy_scanner=pg19", "tamsim.page_checksum=auto"}},
	{"v25", []string{"tamsim.design=pg18", "tamsim.insert_method=multi", "tamsim.insert_buffer=virtual", "tamsim.partition_flush=each"}},
	{"tuplestore", []string{"tamsim.design=v25", "tamsim.insert_buffer=tuplestore"}},
	{"formed", []string{"tamsim.design=v25", "tamsim.insert_buffer=heap", "tamsim.batch_bytes=65535"}},
	{Tuned, []string{
		"tamsim.design=formed",
		"tamsim.insert_method=auto",
		"tamsim.batch_when=on_read",
		"tamsim.handoff=batch",
		"tamsim.copy_scanner=mask",
		"tamsim.copy_writer=mask",
		"tamsim.copy_convert=column",
		"tamsim.copy_workers=auto",
		"tamsim.page_fill=fused",
		"tamsim.write_behind=on",
		"tamsim.ring_size=4MB", // its frames stay in the CPU's cache
		"tamsim.page_checksum=auto",
		"tamsim.pglz_search=fast",
		"tamsim.index_insert=leaf",
		"tamsim.key_check=batch",
	}},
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
