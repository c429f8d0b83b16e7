package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/tools/lab"
	"github.com/tamsim/tamsim/internal/tools/lab/page"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/sniff"
)

// The scales when --scale is not given.
const (
	bareScale   = 0.03
	namedScale  = 0.1
	versusScale = 1
)

// bench is a call of the bench verb.
type bench struct {
	*app
	config                     lab.Config
	list                       bool
	format, html, script, file string
	sessions                   int
	dump                       lab.Dump
	dialect                    *sniff.Options
}

func (a *app) benchVerb() *cobra.Command {
	b := &bench{app: a, config: a.added}
	cmd := newVerb("bench", nil)
	cmd.RunE = b.run
	cmd.ValidArgsFunction = cobra.FixedCompletions(b.names(), cobra.ShellCompDirectiveNoFileComp)
	f := cmd.Flags()
	f.SortFlags = false
	f.BoolVar(&b.list, "list", false, "list the experiments")
	f.Float64Var(&b.config.Scale, "scale", 0, fmt.Sprintf("multiply the rows by `X` (default %v; bare, %v; the race of --vs-postgres, %v)", namedScale, bareScale, versusScale))
	f.IntVar(&b.config.Rounds, "rounds", 9, "time each contender `N` times")
	f.StringSliceVar(&b.config.Only, "only", nil, "run only the cases whose names hold one of these `WORDS`")
	f.StringVar(&b.config.Dir, "dir", "", "keep the files under `DIR` while they are needed")
	f.StringArrayVar(&b.config.Set, "set", nil, "give every contender a setting, as `name=value`; may be repeated")
	f.StringArrayVar(&b.config.Sweeps, "sweep", nil, "compare the values of a setting, given as `name=a,b,c`; several multiply")
	f.StringVar(&b.format, "format", "text", "print the report as `FORMAT`: text, mail, markdown, json or benchstat")
	f.Func("measure", "judge by `CLOCK`: wall, or on a shared machine, cpu (default wall)", func(clock string) error {
		if b.config.ByCPU = clock == "cpu"; clock != "cpu" && clock != "wall" {
			return errors.New("choose wall or cpu")
		}
		return nil
	})
	f.StringVar(&b.html, "html", "", "also write it, with charts and flame graphs, to `FILE`")
	f.StringVar(&b.config.ProfileDir, "profile", "", "write CPU and allocation profiles to `DIR`")
	f.Int64Var(&b.config.ProfileSamples, "samples", 300, "repeat a load until its CPU profile has `N` samples; 0 for none")
	f.StringVar(&b.script, "script", "", "time the SQL in `FILE`, from its line \"-- timed\" if it has one")
	f.IntVar(&b.sessions, "sessions", 1, "run the script's timed part in `N` sessions at once")
	f.StringVar(&b.config.Against, "against", "", "race this build of tamsim against the one in `BINARY`")
	f.StringVar(&b.config.PostgresBin, "vs-postgres", "", "give the designs twins in the PostgreSQL 18 whose programs are in `BIN`; with no experiment, race it")
	f.StringArrayVar(&b.config.Servers, "postgres", nil, "race real servers alone, each given as `NAME=BIN`; the first is the baseline")
	f.StringVar(&b.dump.Path, "dump", "", "use a table of the plain pg_dump in `FILE`, with its indexes, keys and triggers")
	f.StringVar(&b.dump.Table, "table", "", "the dump's table of this `NAME` (default: the one with the most rows)")
	f.StringVar(&b.file, "file", "", "use the rows of `DATA`, read as by load, whose flags follow")
	b.dialect = sniffFlags(cmd)
	return cmd
}

func (b *bench) run(cmd *cobra.Command, names []string) error {
	if b.list {
		for _, e := range b.experiments {
			fmt.Fprintln(b.stdout, report.Terminal.Wrap(fmt.Sprintf("%-16s ", e.Name), cmp.Or(e.Question, "-")))
		}
		return nil
	}
	write, err := report.Format(b.format)
	if err != nil {
		return usageError{err}
	}
	experiments, err := b.choose(names)
	if err != nil {
		return err
	}
	bare := experiments == nil
	if bare {
		experiments = lab.Starters()
	}
	if err := b.applyDefaults(cmd, experiments, bare); err != nil {
		return err
	}
	r, err := b.measure(cmd.Context(), experiments)
	if r == nil {
		return err
	}
	// What was measured before a failure is still worth having.
	err = cmp.Or(err, write(b.stdout, r))
	if b.html != "" {
		err = cmp.Or(err, withOutput(b.html, func(w io.Writer) error { return page.Write(w, r) }))
	}
	if err == nil && bare && b.format == "text" {
		fmt.Fprint(b.stdout, "\nNext: --list shows every experiment, --scale 1 runs one at full size, and\n--html FILE draws it, with flame graphs.\n")
	}
	return err
}

func named(name string) func(lab.Experiment) bool {
	return func(e lab.Experiment) bool { return e.Name == name }
}

func (b *bench) names() (names []string) {
	for _, e := range b.experiments {
		names = append(names, e.Name)
	}
	return names
}

// choose returns the experiments that the call asks for.
func (b *bench) choose(names []string) (chosen []lab.Experiment, err error) {
	for _, name := range names {
		i := slices.IndexFunc(b.experiments, named(name))
		switch {
		case i < 0 && strings.HasSuffix(name, ".sql"):
			return nil, usagef("to time a script, use --script %s", name)
		case i < 0:
			return nil, usagef("there is no experiment %q; --list shows them%s", name, perhaps("", name, b.names()))
		}
		chosen = append(chosen, b.experiments[i])
	}
	if b.dump.Path != "" {
		chosen = append(chosen, b.dump.Experiment())
	} else if b.dump.Table != "" {
		return nil, usagef("--table needs --dump")
	}
	script, err := b.readScript()
	if err != nil {
		return nil, err
	}
	if script != nil {
		chosen = append(chosen, script.Experiment())
	}

	var file *lab.File
	if b.file != "" {
		if len(names) > 0 {
			return nil, usagef("--file runs its own comparisons: choose among them with --only copy-from, copy-to or multi-insert")
		}
		if err := b.dialect.Check(); err != nil {
			return nil, usageError{err}
		}
		file = &lab.File{Path: b.file, Options: *b.dialect, Found: func(finding string) {
			b.config.Progress("")
			fmt.Fprintln(b.stderr, finding)
		}}
		chosen = append(chosen, file.Experiment())
	}
	// With a named experiment, the server runs the twins and there is no race.
	if b.config.PostgresBin != "" && (chosen == nil || file != nil || script != nil) {
		if b.config.Sweeps != nil && chosen == nil {
			return nil, usagef("--sweep cannot be used with the race of --vs-postgres: give one value with --set, or name an experiment")
		}
		chosen = append(chosen, lab.Versus{File: file, Script: script}.Experiment())
	}
	return chosen, nil
}

// readScript returns the script of --script, or nil if there is none.
func (b *bench) readScript() (*lab.Script, error) {
	switch {
	case b.sessions < 1 || b.sessions > rig.MaxSessions:
		return nil, usagef("--sessions must be between 1 and %d", rig.MaxSessions)
	case b.script == "" && b.sessions > 1:
		return nil, usagef("--sessions needs --script")
	case b.script == "":
		return nil, nil
	}
	text, err := os.ReadFile(b.script)
	if err != nil {
		return nil, err
	}
	script := &lab.Script{Name: filepath.Base(b.script), Question: "Which design runs this script fastest?", Sessions: b.sessions}
	script.Setup, script.Load = lab.SplitScript(string(text))
	return script, nil
}

// applyDefaults fills in what depends on the kind of run, and finds now what
// would otherwise fail at the end of a long one.
func (b *bench) applyDefaults(cmd *cobra.Command, experiments []lab.Experiment, bare bool) (err error) {
	c := &b.config
	scale := namedScale
	switch {
	case c.PostgresBin != "" || c.Servers != nil:
		if experiments[0].Name == (lab.Versus{}).Experiment().Name {
			scale = versusScale
		} else {
			// Both engines get a pool that holds their tables, unless --set says otherwise.
			c.Set = append([]string{"shared_buffers=1GB"}, c.Set...)
		}
		if info, err := os.Stat("/dev/shm"); err == nil && info.IsDir() {
			c.Dir = cmp.Or(c.Dir, "/dev/shm") // in RAM, so that the disk does not decide
		}
	case bare:
		// In loads this small, waiting for the disk would drown the designs.
		scale, c.Set = bareScale, append([]string{"fsync=off"}, c.Set...)
	}
	if !cmd.Flags().Changed("scale") {
		c.Scale = scale
	}
	switch {
	case c.ProfileSamples < 0, c.ProfileSamples == 0 && c.ProfileDir != "":
		return usagef("--samples must be at least 1 for a profile")
	case c.ProfileDir == "" && b.html == "" && !cmd.Flags().Changed("samples"):
		c.ProfileSamples = 0
	}
	c.Command, c.Progress = append([]string{cmd.Root().Name()}, b.args...), statusLine(b.stderr)
	c.Sweeps = slices.DeleteFunc(c.Sweeps, func(sweep string) bool { return sweep == "" })
	c.Executable, err = os.Executable()
	if err != nil {
		return err
	}
	if c.Against != "" {
		c.Against, err = exec.LookPath(c.Against)
		if err != nil {
			return usagef("--against takes a build of tamsim: %v", err)
		}
	}
	if b.html == "" {
		return nil
	}
	if info, err := os.Stat(b.html); err == nil && info.IsDir() {
		return usagef("--html needs a file's name, and %s is a directory", b.html)
	}
	return os.MkdirAll(filepath.Dir(b.html), 0o777)
}

func (b *bench) measure(ctx context.Context, experiments []lab.Experiment) (*report.Report, error) {
	r, err := lab.Run(ctx, b.config, experiments...)
	b.config.Progress("")
	if usage, ok := errors.AsType[lab.UsageError](err); ok {
		if e, ok := errors.AsType[*pgerr.Error](usage); ok {
			return nil, usagef("%s", strings.TrimSpace(e.Message+". "+e.Hint))
		}
		return nil, usageError{usage}
	}
	if err != nil && pgerr.From(err).Code == pgerr.DiskFull {
		err = pgerr.From(err).WithHint("Choose another --dir, or a smaller --scale.")
	}
	return r, err
}
