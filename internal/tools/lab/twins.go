package lab

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	moremath "github.com/aclements/go-moremath/stats"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// A contender that models PostgreSQL can have a twin: the real server, running
// the same SQL through the same kind of buffer, in the same rounds. If a model
// is fair, it gains as much over its baseline as its twin does over the server's.
//
// A contender is a model if its settings differ from pg18's only in ways that the
// server can follow, with the help of rig/extension/buffers.c.

// twinsHost names the servers that have the extension.
const twinsHost = "twins"

// followed lists the settings that the extension has, each with the values that it
// takes, or with none if it takes all.
var followed = map[string][]string{
	"tamsim.insert_method": {"single", "multi"}, "tamsim.insert_buffer": ownBuffers,
	"tamsim.batch_when": {"safe", "defaults"}, "tamsim.batch_rows": nil, "tamsim.batch_bytes": nil,
	"tamsim.partition_flush": nil, "tamsim.partition_buffers": nil,
}

// twin returns a contender's twin on a case, or else a setting that the server cannot follow.
func (s *session) twin(who contender, c benchCase) (twin contender, obstacle string, err error) {
	own, ownErr := settings.New(s.Choices, s.combine(c.settings, who.settings))
	stock, stockErr := settings.New(s.Choices, set("design", "pg18"))
	if err := cmp.Or(ownErr, stockErr); err != nil {
		return twin, "", err
	}
	twin = who
	twin.name, twin.host = "the server's "+who.name, host{name: twinsHost, postgres: s.PostgresBin}
	for _, name := range own.Names() {
		value := own.Text(name)
		values, known := followed[name]
		switch {
		case name == "tamsim.design":
		case known && !who.copies && (values == nil || slices.Contains(values, value)):
			twin.buffering = append(twin.buffering, setting{Name: name, Value: value})
		case value == stock.Text(name):
		case !who.copies && (strings.HasPrefix(name, "tamsim.copy_") || name+"="+value == "tamsim.bulk_state=off"): // an INSERT is the same
		case strings.Contains(name, "."), name == "default_table_access_method":
			return twin, name + " = " + value, nil
		}
	}
	return twin, "", nil
}

var mentionsInsert = regexp.MustCompile(`(?i)\binsert\b`)

// twins returns the runners of the twins, if they are asked for. Where a case or
// a contender can have none, it leaves a remark.
func (b *bench) twins(ctx context.Context, c benchCase) (runners []trial.Runner, err error) {
	if b.PostgresBin == "" || b.plan.contenders[0].host != (host{}) {
		return nil, nil
	}
	const onlyInserts = "only an INSERT can have twins; to compare servers on other statements, use --postgres"
	alone := func(why string) ([]trial.Runner, error) {
		b.plan.remark("Only tamsim was measured on ", c.name, ", since "+why+".")
		b.twinOf = nil
		return nil, nil
	}
	if !mentionsInsert.MatchString(c.sql) {
		return alone(onlyInserts)
	}
	var twins []contender
	for i, who := range b.plan.contenders {
		twin, obstacle, err := b.twin(who, c)
		switch {
		case err != nil:
			return nil, err
		case obstacle == "":
			twins, b.twinOf = append(twins, twin), append(b.twinOf, i)
		case i == 0:
			return alone("the server has nothing like the baseline's " + obstacle)
		default:
			b.plan.remark("The server has nothing like ", who.name+" ("+obstacle+")", ", so there is no twin, and the finding is tamsim's alone.")
		}
	}
	runners, cost, err := b.tryTwins(ctx, twins, c)
	switch _, refused := errors.AsType[*pgerr.Error](err); {
	case errors.Is(err, rig.ErrNoExtension), errors.Is(err, rig.ErrScript):
		return alone(strings.Join(strings.Fields(err.Error()), " "))
	case refused && pgerr.From(err).Code != pgerr.DiskFull:
		return alone("the server says: " + pgerr.From(err).Message)
	case err != nil:
		return nil, err
	case cost.Inserted == 0:
		return alone(onlyInserts)
	case cost.Inserted < cost.Rows:
		b.plan.remark("Some rows of ", c.name, " do not come by INSERT, and the server stores those in the same way for every twin.")
	}
	return runners, nil
}

// tryTwins makes the twins' runners, and runs the last to see whether the server takes the case.
func (b *bench) tryTwins(ctx context.Context, twins []contender, c benchCase) (runners []trial.Runner, cost trial.Cost, err error) {
	for _, twin := range twins {
		r, err := b.runner(ctx, twin, c)
		if err != nil {
			return nil, cost, err
		}
		runners = append(runners, r)
	}
	cost, err = runners[len(runners)-1].Once(ctx)
	return runners, cost, err
}

// agreement sums up, for each contender with a twin, how its speed-ups compare
// with the twin's over all the cases.
func agreement(e report.Experiment) (all []report.Agreement) {
	for _, contender := range e.Contenders[1:] {
		a := report.Agreement{Name: contender.Name}
		var ratios []float64
		for _, c := range e.Cases {
			r := c.Result(contender.Name)
			if r == nil || r.Server == nil {
				continue
			}
			ratios = append(ratios, r.Ratio/r.Server.Ratio)
			if r.Verdict.Decided() && r.Server.Verdict.Decided() && r.Verdict != r.Server.Verdict {
				a.Opposite = append(a.Opposite, c.Name)
			}
		}
		if ratios != nil {
			a.Ratio = moremath.GeoMean(ratios)
			all = append(all, a)
		}
	}
	return all
}
