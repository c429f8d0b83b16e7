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
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tamsim/tamsim"
	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/suggest"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/lab"
	"github.com/tamsim/tamsim/internal/tools/lab/report"
	"github.com/tamsim/tamsim/internal/tools/psql"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/wal"
)

// app is what every verb has at hand.
type app struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	onCtrlC        atomic.Pointer[context.CancelFunc] // if set, it is called in place of ending the verb

	added       lab.Config // what the program added: its Options, and the lists of what they add
	experiments []lab.Experiment
}

// Option adds something to the command.
type Option func(*app)

// opening returns an option that adds to every database, and notes that for bench.
func opening(option tamsim.Option, note func(*lab.Config)) Option {
	return func(a *app) {
		a.added.Options = append(a.added.Options, option)
		note(&a.added)
	}
}

// WithAM adds an access method, for CREATE TABLE … USING name.
func WithAM(name string, open tam.OpenAM) Option {
	return opening(tamsim.WithAM(name, open), func(c *lab.Config) { c.AMs = append(c.AMs, name) })
}

// WithBuffer adds an insert buffer, as a value of tamsim.insert_buffer.
func WithBuffer(name string, newBuffer tam.NewBuffer) Option {
	return opening(tamsim.WithBuffer(name, newBuffer), func(c *lab.Config) { c.Buffers = append(c.Buffers, name) })
}

// WithScanner adds a COPY scanner, as a value of tamsim.copy_scanner.
func WithScanner(name string, newScanner pgcopy.NewScanner) Option {
	return opening(tamsim.WithScanner(name, newScanner), func(c *lab.Config) { c.Scanners = append(c.Scanners, pgcopy.Scanner(name)) })
}

// WithDesign adds a value of tamsim.design: a list of settings, as in
// [tamsim.WithDesign].
func WithDesign(name string, list ...string) Option {
	design := settings.Design{Name: name, Settings: list}
	return opening(tamsim.WithDesign(name, list...), func(c *lab.Config) { c.Designs = append(c.Designs, design) })
}

// WithCustomSetting adds a setting, for SET, SHOW, --set and --sweep.
func WithCustomSetting(setting tam.Setting) Option {
	return opening(tamsim.WithCustomSetting(setting), func(c *lab.Config) { c.Settings = append(c.Settings, setting) })
}

// WithTriggerFunction adds a trigger function, for CREATE TRIGGER … EXECUTE FUNCTION name().
func WithTriggerFunction(name string, function func(*tamsim.TriggerCall) error) Option {
	return opening(tamsim.WithTriggerFunction(name, function), func(*lab.Config) {})
}

// WithWALCodec passes every WAL record through a codec, as [tamsim.WithWALCodec] does.
func WithWALCodec(open func(tam.Settings) (wal.Codec, error)) Option {
	return opening(tamsim.WithWALCodec(open), func(*lab.Config) {})
}

// inBrowser lets the linker leave bench, which is a third of the code, out of a live page.
const inBrowser = runtime.GOOS == "js"

// Main runs the command line of the process, and exits.
func Main(options ...Option) {
	a := new(app)
	if !inBrowser {
		a.experiments = lab.Builtin()
	}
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
	a.args = args
	root.SetArgs(args)
	started := false // which tells a verb's errors from those that cobra finds in the call
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	cmd, err := root.ExecuteContextC(ctx)
	_, wrongCall := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case wrongCall || !started:
		fmt.Fprintf(a.stderr, "%s: %v\nRun '%[1]s --help' for usage.\n", cmd.CommandPath(), err)
		return exitUsage
	case errors.Is(err, errReported), errors.Is(err, psql.ErrFailed), errors.Is(err, syscall.EPIPE):
	default:
		a.report(err)
	}
	return exitFailure
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := newVerb("tamsim", nil)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.Version = report.ThisBuild().String()
	root.SetFlagErrorFunc(suggestFlag)
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.AddCommand(a.exploreVerb(), a.benchVerb(), a.sqlVerb(), a.loadVerb(), a.inspectVerb(),
		a.checkVerb(), a.exportVerb(), a.crosscheckVerb(), a.serveVerb())
	return root
}

// help has a file for each verb: its usage, a line about it, and then any paragraphs and examples.
//
//go:embed help
var help embed.FS

func newVerb(name string, args cobra.PositionalArgs) *cobra.Command {
	file, _ := help.ReadFile("help/" + name + ".txt") // a test reads every verb's help
	text, examples, _ := strings.Cut(strings.TrimSpace(string(file)), "\n\nExamples:\n")
	head, long, _ := strings.Cut(text, "\n\n")
	use, short, _ := strings.Cut(head, "\n")
	return &cobra.Command{Use: use, Short: short, Long: long, Example: examples, Args: args, DisableFlagsInUseLine: true}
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

// perhaps returns a line that offers the name closest to word, after a prefix
// such as "--", or returns "".
func perhaps(prefix, word string, names []string) string {
	if name := suggest.Closest(word, names); name != "" {
		return fmt.Sprintf("\nPerhaps you meant %s%s.", prefix, name)
	}
	return ""
}

// suggestFlag adds the closest flag to the error for one that does not exist.
func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	word := unknown.GetSpecifiedName()
	if letters := unknown.GetSpecifiedShortnames(); letters != "" {
		word = letters // as in -header
	}
	var names []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
	return fmt.Errorf("%w%s", err, perhaps("--", word, names))
}
