package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

// database says which database a verb opens, and with what settings.
type database struct {
	dir      string   // "" for a throw-away one
	settings []string // name=value
}

// databaseFlags adds -D and --set to a verb.
func databaseFlags(cmd *cobra.Command) *database {
	d := new(database)
	cmd.Flags().StringVarP(&d.dir, "data-dir", "D", "", "the data directory `DIR`")
	_ = cmd.MarkFlagDirname("data-dir") // it fails only for a flag that does not exist
	setFlag(cmd, &d.settings, "start with a setting, given as `name=value`; may be repeated")
	return d
}

// setFlag adds --set to a verb. It leaves no spaces around a name or a value.
func setFlag(cmd *cobra.Command, settings *[]string, usage string) {
	cmd.Flags().Func("set", usage, func(s string) error {
		name, value, ok := strings.Cut(s, "=")
		if !ok {
			return errors.New("it needs name=value")
		}
		*settings = append(*settings, strings.ToLower(strings.TrimSpace(name))+"="+strings.TrimSpace(value))
		return nil
	})
}

// openOptions returns what the program added, and the settings from --set.
func (a *app) openOptions(settings []string) []tamsim.Option {
	options := slices.Clone(a.added.Options)
	for _, s := range settings {
		name, value, _ := strings.Cut(s, "=")
		options = append(options, tamsim.WithSetting(name, value))
	}
	return options
}

// withDB opens the database, creating it if need be, calls use, and closes it.
func (a *app) withDB(d *database, use func(*tamsim.DB) error) error {
	db, err := tamsim.Open(d.dir, a.openOptions(d.settings)...)
	if err != nil {
		return err
	}
	if recovery, ok := db.Recovery(); ok {
		fmt.Fprintf(a.stderr, "LOG:  %v\n", recovery)
	}
	return cmp.Or(use(db), db.Close())
}

// mustExist is for a verb to which a new, empty database would be a wrong answer.
func (d *database) mustExist() error {
	if d.dir == "" {
		return usagef("-D DIR is required")
	}
	if entries, err := os.ReadDir(d.dir); errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return pgerr.New(pgerr.UndefinedFile, "there is no database in %q", d.dir)
	}
	return nil
}

// lookUpTable finds a table by its exact name, or else as SQL would fold it.
func lookUpTable(db *tamsim.DB, name string) (tamsim.TableInfo, error) {
	name = sql.TruncateName(name)
	info, err := db.Table(name)
	if err != nil {
		if folded, foldedErr := db.Table(strings.ToLower(name)); foldedErr == nil {
			return folded, nil
		}
	}
	return info, err
}
