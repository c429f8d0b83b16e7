package cli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/wire"
)

func (a *app) serveVerb() *cobra.Command {
	cmd := newVerb("serve", cobra.NoArgs)
	d := databaseFlags(cmd)
	socketDir := cmd.Flags().String("socket-dir", "", "put the socket in `DIR`, not in the data directory")
	port := cmd.Flags().Int("port", 5432, "the `number` in the socket's name; there is no TCP")
	cpuProfile := cmd.Flags().String("cpuprofile", "", "write a CPU profile of the whole run to `FILE`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case d.dir == "":
			return usagef("-D DIR is required")
		case *port < 1 || *port > 65535:
			return usagef("--port must be from 1 to 65535, not %d", *port)
		}
		serve := func(db *tamsim.DB) error {
			listener, err := wire.Listen(cmp.Or(*socketDir, d.dir), *port)
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stderr, "Ready for connections at host %s, port %d.\n", filepath.Dir(listener.Addr().String()), *port)
			return wire.Serve(cmd.Context(), listener, db)
		}
		return profiles{cpu: *cpuProfile}.take(func() error { return a.withDB(d, serve) })
	}
	return cmd
}
