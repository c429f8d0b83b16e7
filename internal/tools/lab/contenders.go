package lab

import (
	"context"
	_ "embed" // for the table of contenders
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// contender is a way to do a case's work.
type contender struct {
	name, about string
	settings    []setting
	before      string // SQL that runs after the case's own set-up, before each load
	copies      bool   // it loads with COPY, in a case that has a choice
	host        host
	buffering   []setting // those of tamsim's settings that a twin's server gets
	// open, if set, makes the runner of one that is no session on a host.
	open func(context.Context, *bench, benchCase) (trial.Runner, error)
}

// host is the engine that a contender runs on. Its zero value is tamsim in this process.
type host struct {
	name       string // keeps two of the same build apart
	executable string // a build of tamsim
	postgres   string // or the directory of a real server's programs
}

//go:embed contenders.txt
var contenderTable string

// listed returns the contenders in some groups of contenders.txt.
func listed(groups ...string) (all []contender) {
	for line := range strings.Lines(contenderTable) {
		if cells := strings.Split(line, "|"); slices.Contains(groups, strings.TrimSpace(cells[0])) {
			pairs := strings.Fields(strings.ReplaceAll(cells[2], "=", " "))
			all = append(all, contender{name: strings.TrimSpace(cells[1]), settings: set(pairs...), about: strings.TrimSpace(cells[3])})
		}
	}
	return all
}

// designs returns the designs that insert in ways of their own, with some variants
// before tuned, and one more for each design and each buffer from outside.
func (s *session) designs(variants ...string) []contender {
	all := listed("designs")
	all = slices.Insert(all, len(all)-1, listed(variants...)...)
	for _, d := range s.Designs {
		all = with(all, contender{name: d.Name, about: "this program's: " + strings.Join(d.Settings, ", "), settings: set("design", d.Name)})
	}
	for _, name := range s.Buffers[len(ownBuffers):] {
		all = append(all, contender{name: name, about: "v25, with the rows kept in this program's buffer", settings: set("design", "v25", "insert_buffer", name)})
	}
	return all
}

// copyDesigns adds pg19, which matters only to a load that may use COPY.
func (s *session) copyDesigns() []contender { return slices.Insert(s.designs(), 1, listed("pg19")...) }

// with adds a contender, or replaces the one of its name.
func with(all []contender, c contender) []contender {
	if i := slices.IndexFunc(all, func(old contender) bool { return old.name == c.name }); i >= 0 {
		return slices.Replace(all, i, i+1, c)
	}
	return append(all, c)
}
