package lab

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// The contenders of a race between two builds of tamsim.
const thisBuild, otherBuild = "this", "other"

// betweenBuilds turns a plan into a race of this build against another.
func (p *plan) betweenBuilds(s *session) {
	p.between(s, p.contenders, []contender{
		{name: otherBuild, about: "`" + s.Against + " serve`, in an open session", host: host{name: otherBuild, executable: s.Against}},
		{name: thisBuild, about: "this program, in the same way", host: host{name: thisBuild, executable: s.Executable}},
	})
	p.question, p.answer = "Is this build faster than the other?", spans([2]string{thisBuild, otherBuild})
}

// betweenServers turns a plan into a race of real servers. To them, contenders
// that differ only in tamsim's settings are one and the same.
func (p *plan) betweenServers(s *session) {
	var ways []contender
	seen := map[string]bool{}
	for _, c := range p.contenders {
		c.settings = slices.DeleteFunc(slices.Clone(c.settings), isOurs)
		if key := fmt.Sprint(c.settings, c.before, c.copies); !seen[key] {
			seen[key], ways = true, append(ways, c)
		}
	}
	if len(ways) == 1 {
		ways[0].name = ""
	}
	p.between(s, ways, s.rivals)
	p.question = "Is any of these servers faster than " + s.rivals[0].name + "?"
	if p.axis == "" {
		p.answer = yesOrNo
	}
}

// between makes some hosts the plan's contenders. Each way to do each of its
// cases becomes a case for them all.
func (p *plan) between(s *session, ways, hosts []contender) {
	race := plan{part: p.part, contenders: hosts, facts: p.facts}
	if ways[0].name == "" {
		race.axis = p.axis // the cases are still its steps
	}
	for _, c := range p.cases {
		for _, way := range ways {
			pair := c
			pair.name = strings.TrimSuffix(c.name+"/"+way.name, "/")
			if p.axis != race.axis {
				pair.about = p.axis + " = " + c.name + ", " + c.about
			}
			for _, h := range hosts {
				who := way
				who.name, who.host = h.name, h.host
				pair.contenders = append(pair.contenders, who)
			}
			if s.wants(func(only string) bool { return p.selects(only, c) || only == way.name || only == pair.name }) {
				race.cases = append(race.cases, pair)
			}
		}
	}
	if p.onSweep == ignore {
		race.cases = nil // they do not run as SQL, so another program cannot do them
	}
	*p = race
}

// enlistHosts enlists a case's own contenders. It tries the first, whose host is the
// oldest, and marks the errors with which that says that it lacks what the case needs.
func (b *bench) enlistHosts(ctx context.Context, c benchCase) error {
	err := b.enlist(ctx, c, c.contenders)
	if err == nil {
		_, err = b.Runners[0].Once(ctx)
	} else if len(b.engines) > 0 { // or else it was the first host that failed, in the fixture
		return err
	}
	if found := lacks.FindStringSubmatch(fmt.Sprint(err)); found != nil {
		return lackingError{c.contenders[0].name, found[1]}
	}
	return err
}

// lacks matches the text of an error, since that is all that a psql script gives.
var lacks = regexp.MustCompile(fmt.Sprintf(`\b(?:%s|%s|%s): (.*)`, pgerr.FeatureNotSupported, pgerr.InvalidParameterValue, pgerr.UndefinedObject))

// lackingError says that a host cannot run a case, which is then left out.
type lackingError struct{ host, reason string }

func (e lackingError) Error() string { return fmt.Sprintf("the build %q says: %s", e.host, e.reason) }
