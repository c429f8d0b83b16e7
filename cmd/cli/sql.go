package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

// sqlSource is one -c or -f.
type sqlSource struct {
	text   string
	isFile bool
}

func (a *app) sqlVerb() *cobra.Command {
	cmd := newVerb("sql", func(_ *cobra.Command, args []string) error {
		if len(args) > 0 {
			return usagef("unexpected argument %q: SQL goes after -c, a script after -f, the directory after -D", args[0])
		}
		return nil
	})
	var options psql.Options
	var profiles profiles
	var sources []sqlSource
	database, flags := databaseFlags(cmd), cmd.Flags()
	sourceFlags(cmd, &sources)
	flags.BoolVarP(&options.Quiet, "quiet", "q", false, "do not print command tags")
	flags.BoolVarP(&options.Unaligned, "no-align", "A", false, "print rows without padding")
	flags.BoolVarP(&options.TuplesOnly, "tuples-only", "t", false, "print rows without header and count")
	flags.StringVarP(&options.Separator, "field-separator", "F", "|", "what -A puts between fields")
	flags.BoolVar(&options.Timing, "timing", false, "print the time that each command takes")
	flags.BoolVar(&options.Trace, "trace", false, "narrate each step of an insert, on standard error")
	flags.StringVar(&profiles.cpu, "cpuprofile", "", "write a CPU profile to `FILE`")
	flags.StringVar(&profiles.memory, "memprofile", "", "write an allocation profile to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return profiles.take(func() error {
			return a.withDB(database, func(db *tamsim.DB) error { return a.runSQL(cmd.Context(), db, sources, options) })
		})
	}
	return cmd
}

// sourceFlags adds -c and -f to a verb. They keep the order in which they are given.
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

func (a *app) runSQL(ctx context.Context, db *tamsim.DB, sources []sqlSource, options psql.Options) (err error) {
	session := db.Session()
	defer session.Close()
	shell := psql.New(session, options, a.stdout, a.stderr)
	if sources == nil && isTerminal(a.stdin) {
		err = a.prompt(ctx, shell)
	} else {
		err = runSources(ctx, shell, sources, cancelable(ctx, a.stdin))
	}
	if err == nil && session.Status() != tamsim.TxIdle {
		a.report(pgerr.Notice(pgerr.SeverityWarning, pgerr.ActiveSQLTransaction, "the open transaction was rolled back").
			WithHint("End it with COMMIT to keep its changes."))
	}
	return err
}

// runSources runs them in turn, until one fails or quits. With none, stdin is the script.
func runSources(ctx context.Context, shell *psql.Shell, sources []sqlSource, stdin io.Reader) (err error) {
	if sources == nil {
		err = shell.Script(ctx, "", stdin)
	}
	for i := 0; i < len(sources) && err == nil; i++ {
		switch source := sources[i]; {
		case !source.isFile:
			err = shell.Command(ctx, source.text, stdin)
		case source.text == "-":
			err = shell.Script(ctx, "", stdin)
		default:
			err = withInput(source.text, nil, func(r io.Reader) error { return shell.Script(ctx, source.text, cancelable(ctx, r)) })
		}
	}
	if errors.Is(err, psql.ErrQuit) {
		return nil
	}
	return err
}
