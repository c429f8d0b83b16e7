package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim/internal/tools/crosscheck"
)

func (a *app) crosscheckVerb() *cobra.Command {
	var bin, file string
	var seed uint64
	var settings []string
	cmd := newVerb("crosscheck", cobra.NoArgs)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if bin == "" {
			return usagef("--pg-bin BIN is required")
		}
		if file != "" {
			name := file
			if file == "-" {
				name = "standard input"
			}
			return withInput(file, a.stdin, func(r io.Reader) error { return a.crosscheck(cmd.Context(), bin, []trial{{name, r}}, settings) })
		}
		var trials []trial
		for _, load := range crosscheck.Loads(seed) {
			trials = append(trials, trial{load.Name, strings.NewReader(load.Script)})
		}
		return a.crosscheck(cmd.Context(), bin, trials, settings)
	}
	cmd.Flags().StringVar(&bin, "pg-bin", "", "the directory `BIN` that holds PostgreSQL 18's initdb and postgres")
	cmd.Flags().StringVarP(&file, "file", "f", "", "run the script in `FILE`; - for standard input")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "pick other rows for the standard loads")
	setFlag(cmd, &settings, "start tamsim with a setting, given as `name=value`; may be repeated")
	return cmd
}

// trial is a script to run on both sides.
type trial struct {
	name   string
	script io.Reader
}

func (a *app) crosscheck(ctx context.Context, bin string, trials []trial, settings []string) (err error) {
	shared := slices.DeleteFunc(slices.Clone(settings), func(s string) bool { // with the server
		name, _, _ := strings.Cut(s, "=")
		return !slices.Contains(crosscheck.ForBoth, name)
	})
	judge, err := crosscheck.Start(ctx, bin, shared...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, judge.Close()) }()
	fmt.Fprintf(a.stdout, "Comparing with PostgreSQL %s. Masked:\n  %s\n\n", judge.Version, strings.Join(crosscheck.Masks, "\n  "))
	fmt.Fprintf(a.stdout, verdictLine, "", "rows", "pages", "records", "")
	differing := 0
	for _, t := range trials {
		verdict, err := judge.Run(ctx, t.script, a.openOptions(settings)...)
		if err != nil {
			return err
		}
		printVerdict(a.stdout, t.name, verdict)
		if !verdict.Agrees() {
			differing++
		}
	}
	if differing > 0 {
		fmt.Fprintf(a.stdout, "\nDifferences in %d of %d.\n", differing, len(trials))
		return errReported
	}
	fmt.Fprintln(a.stdout, "\nNo differences.")
	return nil
}

const verdictLine = "  %-20s %8v %7v %8v%s\n"

func printVerdict(w io.Writer, name string, v crosscheck.Verdict) {
	fmt.Fprintln(w, name)
	for _, refusal := range v.Refused {
		fmt.Fprintln(w, "  on both:", refusal)
	}
	if v.Stopped != nil {
		fmt.Fprintln(w, "  DIFFERENT:", v.Stopped)
	}
	for _, t := range v.Tables {
		switch {
		case len(t.Differences) > 0:
			fmt.Fprintf(w, "  %s is DIFFERENT\n", t.Name)
		case t.Partitioned:
			fmt.Fprintf(w, verdictLine, t.Name, t.Rows, "-", t.Records, "  same order over its partitions")
		default:
			fmt.Fprintf(w, verdictLine, t.Name, t.Rows, t.Pages, t.Records, "  identical")
		}
		for _, p := range t.Parts {
			if p.Skipped != "" {
				fmt.Fprintf(w, verdictLine, "  "+p.Name, "", "-", "-", "  not compared: "+p.Skipped)
			} else if len(t.Differences) == 0 {
				fmt.Fprintf(w, verdictLine, "  "+p.Name, "", p.Pages, "", "  identical")
			}
		}
		for _, d := range t.Differences {
			fmt.Fprintf(w, "    %v\n", strings.ReplaceAll(d.String(), "\n", "\n  "))
		}
	}
}
