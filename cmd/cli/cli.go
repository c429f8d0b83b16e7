// Package cli is the tamsim command, as a library. A program that calls [Main]
// with an access method, an insert buffer or an experiment of its own gets
// every verb, with its additions in them:
//
//	func main() { cli.Main(cli.WithAM("mine", mine.Open)) }
//
// Each verb is one file. All keep the same rules: results go to standard
// output; progress, notices and errors to standard error; the status is 1 for
// a failure and 2 for a wrong call; Ctrl-C cancels the command's context.
//
// PostgreSQL's counterparts are psql, pg_waldump and the other client programs.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/lab"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/tam"
)

// verbs lists the commands, in the order of the help text.
var verbs = []func(*app) *cobra.Command{
	(*app).exploreVerb,
	(*app).benchVerb,
	(*app).sqlVerb,
	(*app).loadVerb,
	(*app).inspectVerb,
	(*app).checkVerb,
	(*app).exportVerb,
	(*app).crosscheckVerb,
	(*app).serveVerb,
}

// app is what every verb has at hand.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	interrupts     interrupts

	extensions     []tamsim.Option // what the program added
	ams, buffers   []string        // the names of those
	scanners       []pgcopy.Scanner
	designs        []settings.Design
	customSettings []tam.Setting
	experiments    []lab.Experiment
}

// Option adds something to the command.
type Option func(*app)

// WithAM adds an access method, for CREATE TABLE … USING name.
func WithAM(name string, open tam.OpenAM) Option {
	return func(a *app) {
		a.extensions, a.ams = append(a.extensions, tamsim.WithAM(name, open)), append(a.ams, name)
	}
}

// WithBuffer adds an insert buffer, as a value of tamsim.insert_buffer.
func WithBuffer(name string, newBuffer tam.NewBuffer) Option {
	return func(a *app) {
		a.extensions, a.buffers = append(a.extensions, tamsim.WithBuffer(name, newBuffer)), append(a.buffers, name)
	}
}

// WithScanner adds a COPY scanner, as a value of tamsim.copy_scanner.
func WithScanner(name string, newScanner pgcopy.NewScanner) Option {
	return func(a *app) {
		a.extensions = append(a.extensions, tamsim.WithScanner(name, newScanner))
		a.scanners = append(a.scanners, pgcopy.Scanner(name))
	}
}

// WithDesign adds a value of tamsim.design: a list of settings, as in
// [tamsim.WithDesign].
func WithDesign(name string, list ...string) Option {
	return func(a *app) {
		a.extensions = append(a.extensions, tamsim.WithDesign(name, list...))
		a.designs = append(a.designs, settings.Design{Name: name, Settings: list})
	}
}

// WithCustomSetting adds a setting, for SET, SHOW, --set and --sweep.
func WithCustomSetting(setting tam.Setting) Option {
	return func(a *app) {
		a.extensions = append(a.extensions, tamsim.WithCustomSetting(setting))
		a.customSettings = append(a.customSettings, setting)
	}
}

// Main runs the command line of the process, and exits.
func Main(options ...Option) {
	a := new(app)
	for _, option := range options {
		option(a)
	}
	os.Exit(a.start())
}

// The exit statuses.
const (
	exitOK = iota
	exitFailure
	exitUsage
)

// errReported ends a verb with status 1 when it has already said why.
var errReported = errors.New("failed")

// usageError is a wrong call that a verb finds for itself.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run runs one command line and returns its exit status.
func (a *app) run(ctx context.Context, args []string) int {
	root := a.root()
	root.SetArgs(args)
	started := false
	noteStart(root, &started)
	cmd, err := root.ExecuteContextC(ctx)
	_, wrongCall := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case wrongCall || !started:
		fmt.Fprintf(a.stderr, "%s: %v\nRun '%[1]s --help' for usage.\n", cmd.CommandPath(), err)
		return exitUsage
	case errors.Is(err, errReported), errors.Is(err, syscall.EPIPE):
	default:
		a.report(err)
	}
	return exitFailure
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "tamsim",
		Short: "A model of PostgreSQL 18's insert path, from COPY input to heap pages and WAL",
		Example: `  tamsim explore                write a page that shows inserts step by step
  tamsim bench                  compare the insert designs and COPY scanners
  tamsim load -D db data.csv    load a file, whatever its dialect
  tamsim sql -D db              type SQL at a prompt`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.Version = report.ThisBuild().String()
	root.SetFlagErrorFunc(suggestFlag)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	for _, verb := range verbs {
		root.AddCommand(verb(a))
	}
	return root
}

// noteStart makes every command set started when it runs, which tells its
// errors from those that cobra finds in the call.
func noteStart(cmd *cobra.Command, started *bool) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			*started = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		noteStart(sub, started)
	}
}

// report prints an error as psql's verbose mode does. One that has no SQLSTATE
// is not given one.
func (a *app) report(err error) {
	e := pgerr.From(err)
	if _, coded := errors.AsType[*pgerr.Error](err); !coded && e.Code == pgerr.InternalError {
		fmt.Fprintf(a.stderr, "%s:  %s\n", e.Severity, e.Message)
		return
	}
	fmt.Fprint(a.stderr, e.Verbose())
}
