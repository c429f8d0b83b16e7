package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/pgserver"
)

// Config says how to run experiments.
type Config struct {
	Command []string // that asked for the run
	ByCPU   bool     // judge by CPU time
	Scale   float64
	Rounds  int
	Dir     string   // where the files go, in a directory that is removed at the end
	Only    []string // if any, run only the cases whose names hold one of these
	Set     []string // name=value, for every contender
	// Sweeps are each name=a,b,c. Every combination of their values is a
	// contender, in place of each experiment's own.
	Sweeps []string

	Executable  string // this program
	Against     string // another build, for a race against Executable
	PostgresBin string // the programs of the real server that runs the twins, or the race
	// Servers are each name=bin. If there are any, they are the contenders, and tamsim is not.
	Servers []string

	// ProfileSamples is how many samples a CPU profile needs; 0 takes none.
	// The profiles are summarised in the report, and saved if there is a ProfileDir.
	ProfileSamples int64
	ProfileDir     string

	Options          []tamsim.Option // open each database
	settings.Choices                 // is what they add

	Progress func(line string)
}

// The limits of a [Config]. At the largest scale, row numbers still fit an int4.
const (
	maxScale  = 500
	maxRounds = 10_000
	maxSwept  = 1000

	oldestServer = 17
)

// UsageError is a mistake in a [Config], found before anything has run.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

var ownBuffers = []string{"virtual", "tuplestore", "heap"}

type setting = settings.Assignment

// set makes settings from pairs of short names and values.
func set(pairs ...string) (list []setting) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, setting{Name: "tamsim." + pair[0], Value: pair[1]})
	}
	return list
}

// session is one run: a [Config] that has been checked, and its directory.
type session struct {
	Config
	defaults   *settings.State
	common     []setting   // for every contender
	swept      []contender // from Sweeps
	sweptNames []string    // the settings that they vary
	dir        string

	report    report.Report
	caseNames []string // those that --only has chosen from

	server  string                   // the name and version of the one in PostgresBin
	rivals  []contender              // from Servers
	servers map[string]*rig.Postgres // those that run, by host and start-up settings
}

func newSession(cfg Config) (s *session, err error) {
	switch {
	case !(cfg.Scale > 0 && cfg.Scale <= maxScale):
		return nil, fmt.Errorf("--scale must be above 0 and at most %d", maxScale)
	case cfg.Rounds < 1 || cfg.Rounds > maxRounds:
		return nil, fmt.Errorf("--rounds must be between 1 and %d", maxRounds)
	case cfg.PostgresBin != "" && cfg.Against != "":
		return nil, errors.New("--against cannot be used with --vs-postgres")
	case cfg.Servers != nil && cfg.PostgresBin+cfg.Against != "":
		return nil, errors.New("--postgres races real servers alone, so it cannot be used with --vs-postgres or --against")
	case len(cfg.Servers) == 1:
		return nil, errors.New("give --postgres once for each of two or more servers; to race tamsim against one, use --vs-postgres")
	case cfg.ByCPU && runtime.GOOS != "linux" && (cfg.Servers != nil || cfg.PostgresBin+cfg.Against != ""):
		return nil, errors.New("--measure cpu needs a server's CPU time here, which only Linux tells")
	}
	// Kept segments are not recycled, and nobody will inspect this WAL.
	s = &session{Config: cfg, common: []setting{{Name: "wal_keep_size", Value: "0"}}, servers: map[string]*rig.Postgres{}}
	for _, text := range cfg.Servers {
		name, bin, _ := strings.Cut(text, "=")
		if name == "" || bin == "" || slices.ContainsFunc(s.rivals, func(c contender) bool { return c.name == name }) {
			return nil, fmt.Errorf("--postgres takes NAME=BIN, with another name for each server, not %q", text)
		}
		s.rivals = append(s.rivals, contender{name: name, host: host{name: name, postgres: bin}})
	}
	s.AMs = append([]string{"heap", "lsm"}, s.AMs...)
	s.Buffers = slices.Concat(ownBuffers, s.Buffers)
	s.defaults, err = settings.New(s.Choices, nil)
	if err != nil {
		return nil, err
	}
	for _, text := range cfg.Set {
		a, err := s.setting(text)
		if err != nil {
			return nil, err
		}
		s.common = append(s.common, a)
	}
	for _, text := range cfg.Sweeps {
		if err := s.addSweep(text); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// findServers checks the real servers' versions, before anything is started.
func (s *session) findServers(ctx context.Context) (err error) {
	describe := func(bin string) (string, error) {
		version, err := pgserver.Version(ctx, bin)
		var major int
		if _, scanErr := fmt.Sscanf(version, "%d", &major); scanErr == nil && major < oldestServer {
			err = fmt.Errorf("%s has PostgreSQL %s, and bench needs %d or later", bin, version, oldestServer)
		}
		return "PostgreSQL " + version, err
	}
	if s.PostgresBin != "" {
		s.server, err = describe(s.PostgresBin)
	}
	for i := 0; i < len(s.rivals) && err == nil; i++ {
		s.rivals[i].about, err = describe(s.rivals[i].host.postgres)
	}
	return err
}

// setting checks a setting from the command line, where "tamsim." may be left out.
func (s *session) setting(text string) (setting, error) {
	name, value, ok := strings.Cut(text, "=")
	a := setting{Name: strings.ToLower(strings.TrimSpace(name)), Value: strings.TrimSpace(value)}
	if slices.Contains(s.defaults.Names(), "tamsim."+a.Name) {
		a.Name = "tamsim." + a.Name
	}
	switch {
	case !ok:
		return a, fmt.Errorf("--set takes name=value, not %q", text)
	case s.rivals != nil && isOurs(a):
		return a, fmt.Errorf("%s is tamsim's setting, and --postgres races real servers alone", a.Name)
	case s.rivals != nil:
		return a, nil // it is for the servers to judge, which may be patched
	}
	state, err := settings.New(s.Choices, []setting{a})
	if err == nil && s.isFixed(a) {
		a.Value = state.Text(a.Name) // initdb reads some of these, in one spelling only
	}
	return a, err
}

// addSweep multiplies the swept contenders by the values of one more setting.
func (s *session) addSweep(text string) error {
	name, list, _ := strings.Cut(text, "=")
	if !strings.Contains(list, ",") {
		return errors.New("--sweep takes a setting and at least two values, as in tamsim.batch_rows=10,100,1000")
	}
	var values []contender
	for value := range strings.SplitSeq(list, ",") {
		a, err := s.setting(name + "=" + value)
		switch {
		case err != nil:
			return err
		case slices.Contains(s.sweptNames, a.Name):
			return fmt.Errorf("%s is swept twice: give all its values in one --sweep", a.Name)
		}
		values = append(values, contender{name: a.Value, about: a.Name + " = " + a.Value, settings: []setting{a}})
	}
	if max(1, len(s.swept))*len(values) > maxSwept {
		return fmt.Errorf("the sweeps make more than %d contenders", maxSwept)
	}
	s.sweptNames = append(s.sweptNames, values[0].settings[0].Name)
	if s.swept != nil {
		values = product(s.swept, values)
	}
	s.swept = values
	return nil
}

// wants reports whether --only is absent, or has a value that matches.
func (s *session) wants(matches func(only string) bool) bool {
	return s.Only == nil || slices.ContainsFunc(s.Only, matches)
}

// isSet reports whether --set gives a setting.
func (s *session) isSet(name string) bool {
	return slices.ContainsFunc(s.common, func(a setting) bool { return a.Name == name })
}

// isFixed reports whether a setting can be given only when a database is opened.
func (s *session) isFixed(a setting) bool {
	_, err := s.defaults.With(a)
	return err != nil && pgerr.From(err).Code == pgerr.CantChangeRuntimeParam
}

// combine returns the common settings and then the given lists, so that later
// ones win. Designs go first, because a design resets other settings.
func (s *session) combine(lists ...[]setting) []setting {
	isDesign := func(a setting) bool { return a.Name == "tamsim.design" }
	all := slices.Concat(s.common, slices.Concat(lists...))
	designs := slices.DeleteFunc(slices.Clone(all), func(a setting) bool { return !isDesign(a) })
	return append(designs, slices.DeleteFunc(all, isDesign)...)
}

// describeSettings lists the settings that bear on every time, and the user's.
// The contenders say what the swept ones are.
func (s *session) describeSettings() (list []string) {
	names, values := []string{"fsync", "data_checksums", "shared_buffers"}, map[string]string{}
	for _, a := range s.common {
		names, values[a.Name] = appendNew(names, a.Name), a.Value
	}
	for _, name := range names {
		if !slices.Contains(s.sweptNames, name) {
			list = append(list, name+"="+cmp.Or(values[name], s.defaults.Text(name)))
		}
	}
	return list
}

// scaled returns n at the run's scale, and at least 1.
func (s *session) scaled(n int) int {
	s.report.Unscaled = false
	return max(1, int(math.Round(float64(n)*s.Scale)))
}
