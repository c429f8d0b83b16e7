package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/tools/decode"
	"github.com/tamsim/tamsim/internal/tools/inspect"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

func (a *app) inspectVerb() *cobra.Command {
	cmd := newVerb("inspect", cobra.NoArgs)
	cmd.RunE = func(*cobra.Command, []string) error { return usagef("say what to inspect: page or wal") }
	cmd.AddCommand(a.inspectPage(), a.inspectWAL())
	return cmd
}

func (a *app) inspectPage() *cobra.Command {
	cmd := newVerb("page", cobra.RangeArgs(1, 2))
	d := databaseFlags(cmd)
	types := cmd.Flags().String("types", "", "decode the tuples by this `LIST` of column types")
	withHex := cmd.Flags().Bool("hex", false, "also print the page's bytes")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		number, err := strconv.ParseUint(append(args, "0")[1], 10, 32)
		if err != nil {
			return usagef("BLOCK must be a block number, not %q", args[1])
		}
		block, desc, err := a.readBlock(cmd.Context(), d, args[0], uint32(number))
		if err != nil {
			return err
		}
		if *types != "" {
			desc, err = inspect.ParseTypes(*types)
			if err != nil {
				return usagef("--types: %s", pgerr.From(err).Message)
			}
		}
		if err := block.Print(a.stdout, desc); err != nil || !*withHex {
			return err
		}
		return block.PrintHex(a.stdout)
	}
	return cmd
}

// readBlock returns a page and the columns of a table in d. Without a database,
// name is the file.
func (a *app) readBlock(ctx context.Context, d *database, name string, number uint32) (*inspect.Block, *slot.Desc, error) {
	if d.dir == "" {
		block, err := inspect.ReadBlock(name, number)
		return block, nil, err
	}
	if err := d.mustExist(); err != nil {
		return nil, nil, err
	}
	records, err := decode.Records(a.added.Options...)
	if err != nil {
		return nil, nil, err
	}
	dir, err := inspect.ReadDirectory(ctx, d.dir, records)
	if err != nil {
		return nil, nil, err
	}
	if !dir.Closed {
		a.report(pgerr.Notice(pgerr.SeverityNotice, pgerr.SuccessfulCompletion, "the database is in use or was not closed, so its pages may lack changes that the WAL has").
			WithHint("Opening it, as tamsim check does, replays them."))
	}
	return dir.ReadBlock(name, number)
}

func (a *app) inspectWAL() *cobra.Command {
	var log inspect.Log
	cmd := newVerb("wal", cobra.MaximumNArgs(1))
	cmd.Flags().StringVarP(&log.Dir, "data-dir", "D", "", "another way to give `DIR`")
	stats := cmd.Flags().Bool("stats", false, "print totals by kind of record")
	cmd.Flags().FuncP("start", "s", "leave out records before this `LSN`", setLSN(&log.Start))
	cmd.Flags().FuncP("end", "e", "leave out records from this `LSN` on", setLSN(&log.End))
	cmd.Flags().IntVarP(&log.Limit, "limit", "n", 0, "stop after `N` records")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		switch {
		case (log.Dir == "") == (len(args) == 0):
			return usagef("name one directory")
		case log.Limit < 0:
			return usagef("--limit must not be negative")
		case len(args) == 1:
			log.Dir = args[0]
		}
		log.Records, err = decode.Records(a.added.Options...)
		if err != nil {
			return err
		}
		if *stats {
			return log.PrintTotals(cmd.Context(), a.stdout)
		}
		return log.PrintRecords(cmd.Context(), a.stdout)
	}
	return cmd
}

func setLSN(lsn *wal.LSN) func(string) error {
	return func(text string) (err error) {
		*lsn, err = inspect.ParseLSN(text)
		return err
	}
}
