package cli

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim/internal/tools/explore"
	"github.com/tamsim/tamsim/internal/tools/psql"
)

type exploreFlags struct {
	sources           []sqlSource
	designs, settings []string
	output            string
	crash, live       bool
}

func (a *app) exploreVerb() *cobra.Command {
	var f exploreFlags
	cmd := newVerb("explore", cobra.NoArgs)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return a.explore(cmd.Context(), &f) }
	sourceFlags(cmd, &f.sources)
	flags := cmd.Flags()
	flags.StringVarP(&f.output, "output", "o", "explore.html", "write the page to `FILE`")
	flags.StringSliceVar(&f.designs, "designs", nil, "compare the designs `A,B`, each with any +name=value after it (for your statements, pg18,v25)")
	setFlag(cmd, &f.settings, "give both designs a setting, as `name=value`; may be repeated")
	flags.BoolVar(&f.crash, "crash", false, "cut the power after your statements, and record the recovery")
	flags.BoolVar(&f.live, "live", false, "put the engine in the page, so that a reader can change the SQL and run it there (needs Go)")
	return cmd
}

func (a *app) explore(ctx context.Context, f *exploreFlags) (err error) {
	switch {
	case f.designs != nil && (len(f.designs) != 2 || f.designs[0] == "" || f.designs[1] == ""):
		return usagef("--designs needs two designs, such as pg18,tuned")
	case f.crash && f.sources == nil:
		return usagef("--crash needs statements of your own, after -c or -f")
	}
	cfg := explore.Config{Settings: f.settings, Options: a.added.Options, Errors: a.stderr}
	copy(cfg.Designs[:], f.designs)
	if err := cfg.Check(f.crash); err != nil {
		return usageError{err}
	}
	if f.live {
		fmt.Fprintln(a.stderr, "Building the engine for the browser. The first time, that takes a minute or two.")
		if cfg.Engine, err = explore.BuildEngine(ctx); err != nil {
			return err
		}
	}

	var recording *explore.Recording
	if f.sources == nil {
		recording, err = explore.Lessons(ctx, cfg)
	} else {
		recording, err = explore.Statements(ctx, cfg, a.repeatable(f.sources), f.crash)
	}
	if recording == nil {
		return err
	}
	if err := withOutput(f.output, recording.WriteHTML); err != nil {
		return err
	}
	if why := recording.Stopped(); why != "" {
		fmt.Fprintln(a.stderr, "The recording stopped early.", why)
	}
	fmt.Fprintf(a.stderr, "Wrote %s. Open it in a browser.\n", f.output)
	if err != nil { // a statement failed, and has said so
		return errReported
	}
	return nil
}

// repeatable returns a script that runs the sources each time it is called.
// Standard input can be read only once, so what has been read of it is kept.
func (a *app) repeatable(sources []sqlSource) explore.Script {
	var seen bytes.Buffer
	return func(ctx context.Context, shell *psql.Shell) error {
		stdin := io.MultiReader(bytes.NewReader(seen.Bytes()), io.TeeReader(cancelable(ctx, a.stdin), &seen))
		return runSources(ctx, shell, sources, stdin)
	}
}
