package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
)

func (a *app) checkVerb() *cobra.Command {
	cmd := newVerb("check", cobra.NoArgs)
	d := databaseFlags(cmd)
	cmd.PreRunE = func(*cobra.Command, []string) error { return d.mustExist() }
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withDB(d, func(db *tamsim.DB) error {
			findings, err := db.Check(cmd.Context())
			for _, finding := range findings {
				fmt.Fprintln(&screen{raw: a.stdout}, finding)
			}
			switch {
			case err != nil:
				return err
			case len(findings) > 0:
				fmt.Fprintf(a.stderr, "The database is damaged. Findings: %d.\n", len(findings))
				return errReported
			}
			_, err = fmt.Fprintf(a.stdout, "No damage found. Tables checked: %d.\n", len(db.Tables()))
			return err
		})
	}
	return cmd
}
