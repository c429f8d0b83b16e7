package explore

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/event"
	"github.com/tamsim/tamsim/internal/storage/smgr"
	"github.com/tamsim/tamsim/wal"
)

// pageUse is a pin or a lock, and whose page it is on.
type pageUse struct {
	event.PageUsed
	rel *relation
}

func (r *recorder) pageUsed(e event.PageUsed) {
	if r.counters == nil {
		return // recovery is no statement, and counts none
	}
	r.noteForming()
	r.used = append(r.used, pageUse{e, r.relationOf(e.File)})
	r.kept += 32
}

// also says what a step counts that its sentence does not tell of: whose pages were
// pinned and locked, and the records of a lesson that gives those no steps.
func also(m *moment, earlier []*moment, folded bool) string {
	var last scene
	if n := len(earlier); n > 0 {
		last = earlier[n-1].scene
	}
	var counted []string
	uses := m.uses[min(len(last.uses), len(m.uses)):]
	if told := m.kind == pageIsChosen && len(uses) <= 2 && !slices.ContainsFunc(uses, m.page.isNot); !told {
		counted = describeUses(uses)
	}
	if told := folded || m.kind == recordIsLogged || m.kind == markIsLogged; !told {
		for _, l := range m.log[min(len(last.log), len(m.log)):] {
			counted = append(counted, fmt.Sprintf("the %s record of %s", l.kind(), plural(len(l.raw), "byte")))
		}
	}
	if counted == nil {
		return ""
	}
	return fmt.Sprintf("Counted here: %s.", some(counted, "; "))
}

func (v *version) isNot(u pageUse) bool { return u.File != v.file || u.Fork != 0 }

var mapNames = map[wal.Fork]string{smgr.FreeSpaceMap: "the free space map of ", smgr.VisibilityMap: "the visibility map of "}

// describeUses adds up pins and locks by the file that they are on.
func describeUses(uses []pageUse) (phrases []string) {
	var names []string
	pins, locks := map[string]int{}, map[string]int{}
	for _, u := range uses {
		name := mapNames[wal.Fork(u.Fork)] + u.rel.name
		if pins[name]+locks[name] == 0 {
			names = append(names, name)
		}
		if u.Lock {
			locks[name]++
		} else {
			pins[name]++
		}
	}
	for _, name := range names {
		taken := plural(pins[name], "pin") + " and " + plural(locks[name], "lock")
		phrases = append(phrases, strings.TrimSuffix(strings.TrimPrefix(taken, "0 pins and "), " and 0 locks")+" on "+name)
	}
	return phrases
}
