package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

// sqlSource is one -c or -f.
type sqlSource struct {
	text   string
	isFile bool
}

type sqlFlags struct {
	sources  []sqlSource // in the order given
	options  psql.Options
	profiles profiles
}

func (a *app) sqlVerb() *cobra.Command {
	cmd := newVerb("sql", func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usagef("unexpected argument %q: SQL goes after -c, a script after -f, the directory after -D", args[0])
		}
		return nil
	})
	database, f, flags := databaseFlags(cmd), new(sqlFlags), cmd.Flags()
	sourceFlags(cmd, &f.sources)
	flags.BoolVarP(&f.options.Quiet, "quiet", "q", false, "do not print command tags")
	flags.BoolVarP(&f.options.Unaligned, "no-align", "A", false, "print rows without padding")
	flags.BoolVarP(&f.options.TuplesOnly, "tuples-only", "t", false, "print rows without header and count")
	flags.StringVarP(&f.options.Separator, "field-separator", "F", "|", "what -A puts between fields")
	flags.BoolVar(&f.options.Timing, "timing", false, "print the time that each command takes")
	flags.BoolVar(&f.options.Trace, "trace", false, "narrate each step of an insert, on standard error")
	flags.StringVar(&f.profiles.cpu, "cpuprofile", "", "write a CPU profile to `FILE`")
	flags.StringVar(&f.profiles.memory, "memprofile", "", "write an allocation profile to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return f.profiles.take(func() error {
			return a.withDB(database, func(db *tamsim.DB) error { return a.runSQL(cmd.Context(), db, f) })
		})
	}
	return cmd
}

// sourceFlags adds -c and -f to a verb.
func sourceFlags(cmd *cobra.Command, sources *[]sqlSource) {
	add := func(isFile bool) func(string) error {
		return func(text string) error {
			*sources = append(*sources, sqlSource{text, isFile})
			return nil
		}
	}
	cmd.Flags().FuncP("command", "c", "run `SQL`, as one transaction; may be repeated", add(false))
	cmd.Flags().FuncP("file", "f", "run the script in `FILE` (- is standard input); may be repeated", add(true))
}

func (a *app) runSQL(ctx context.Context, db *tamsim.DB, f *sqlFlags) (err error) {
	session := db.Session()
	defer session.Close()
	shell := psql.New(session, f.options, a.stdout, a.stderr)
	switch {
	case len(f.sources) > 0:
		err = runSources(ctx, shell, f.sources, cancelable(ctx, a.stdin))
	case isTerminal(a.stdin):
		err = a.prompt(ctx, shell)
	default:
		err = shell.Script(ctx, "", cancelable(ctx, a.stdin))
	}
	switch {
	case errors.Is(err, psql.ErrQuit):
		err = nil
	case errors.Is(err, psql.ErrFailed):
		return errReported
	}
	if err == nil && session.Status() != tamsim.TxIdle {
		a.report(psql.UnfinishedTransaction())
	}
	return err
}

func runSources(ctx context.Context, shell *psql.Shell, sources []sqlSource, stdin io.Reader) (err error) {
	for _, source := range sources {
		switch {
		case !source.isFile:
			err = shell.Command(ctx, source.text, stdin)
		case source.text == "-":
			err = shell.Script(ctx, "", stdin)
		default:
			err = withInput(source.text, nil, func(r io.Reader) error { return shell.Script(ctx, source.text, cancelable(ctx, r)) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
