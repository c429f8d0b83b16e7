package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/sniff"
	"github.com/tamsim/tamsim/slot"
)

func (a *app) loadVerb() *cobra.Command {
	cmd := newVerb("load", cobra.ExactArgs(1))
	database, options := databaseFlags(cmd), sniffFlags(cmd)
	table := cmd.Flags().String("table", "", "load into table `T` (default: the file's name)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := options.Check(); err != nil {
			return usageError{err}
		}
		l := loader{app: a, out: &screen{raw: a.stdout}, options: *options}
		l.table = cmp.Or(*table, sniff.TableName(filepath.Base(args[0])))
		return withInput(args[0], a.stdin, func(in io.Reader) error { return l.run(cmd.Context(), database, in) })
	}
	return cmd
}

// sniffFlags adds the flags that override what is detected in a file.
func sniffFlags(cmd *cobra.Command) *sniff.Options {
	o, flags := &sniff.Options{Types: map[string]slot.Type{}}, cmd.Flags()
	flags.StringVar(&o.Encoding, "encoding", "", "the encoding `NAME` of a file that is not UTF-8, such as windows-1252")
	flags.StringVar(&o.Delimiter, "delimiter", "", "the `CHAR` between fields, or tab, or none")
	flags.StringVar(&o.Quote, "quote", "", "the `CHAR` around fields, or none")
	flags.StringVar(&o.Escape, "escape", "", "the `CHAR` before a quote inside quotes")
	flags.Func("skip", "the table starts after `N` lines", setPointer(&o.Skip, strconv.Atoi))
	flags.Int64Var(&o.LastLine, "last-line", 0, "the table ends with line `N`")
	flags.BoolFunc("header", "the first row holds names; --header=false says that it does not", setPointer(&o.Header, strconv.ParseBool))
	flags.BoolFunc("trim", "take spaces off unquoted text; --trim=false keeps them", setPointer(&o.Trim, strconv.ParseBool))
	flags.BoolVar(&o.Pad, "pad", false, "fill short rows with NULL, and drop empty fields past the last column")
	flags.BoolVar(&o.Round, "round", false, "let an existing table's types round values, as COPY does")
	flags.Func("null", "the one `TEXT` that, beside an empty field, means NULL", setPointer(&o.Null, func(s string) (string, error) { return s, nil }))
	flags.StringVar(&o.Decimal, "decimal", "", "the decimal `MARK`: point or comma")
	flags.StringVar(&o.DateOrder, "date-order", "", "the `ORDER` of dates like 05/04/22: dmy, mdy or ymd")
	flags.StringSliceVar(&o.Columns, "columns", nil, "the columns' `NAMES` in the file's order; - leaves one out")
	flags.Func("type", "give a new table's column a type, as `COLUMN=TYPE`; may be repeated", func(s string) error {
		at := strings.LastIndexByte(s, '=')
		if at < 0 {
			return errors.New("it must be COLUMN=TYPE")
		}
		var typ slot.Type
		err := typ.UnmarshalText([]byte(strings.ToLower(s[at+1:])))
		o.Types[s[:at]] = typ
		return err
	})
	return o
}

// setPointer returns the setter of a flag whose absence differs from its zero.
func setPointer[T any](target **T, parse func(string) (T, error)) func(string) error {
	return func(s string) error {
		v, err := parse(s)
		*target = &v
		return err
	}
}

// loader is one run of the load verb.
type loader struct {
	*app
	out     io.Writer // for the report
	table   string
	options sniff.Options
	shown   string // the plan that was printed last
}

func (l *loader) run(ctx context.Context, d *database, in io.Reader) error {
	_, statErr := os.Stat(d.dir)
	created, opened := d.dir != "" && errors.Is(statErr, os.ErrNotExist), false
	err := l.withDB(d, func(db *tamsim.DB) error {
		opened = true
		return l.loadInto(ctx, db, in)
	})
	if err != nil && created && opened {
		_ = os.RemoveAll(d.dir) // the load's error is the one to report
	}
	if err == nil && d.dir == "" {
		fmt.Fprintln(l.stderr, "The database was thrown away; -D DIR keeps it.")
	}
	return err
}

// findTable looks for an existing table. A new one gets its name in lower case,
// if that needs no quotes.
func (l *loader) findTable(db *tamsim.DB) {
	l.table = sql.TruncateName(l.table)
	if info, err := lookUpTable(db, l.table); err == nil {
		l.table, l.options.Target = info.Name, info.Desc
	} else if folded := strings.ToLower(l.table); sql.QuoteIdent(folded) == folded {
		l.table = folded
	}
}

// loadInto guesses from the start of the file. If the data then proves a guess
// wrong, and the file can be read again, it surveys all of it and starts over.
func (l *loader) loadInto(ctx context.Context, db *tamsim.DB, in io.Reader) error {
	l.findTable(db)
	if l.options.Target != nil && len(l.options.Types) > 0 {
		return usagef("--type is for a new table, and %q exists", l.table)
	}
	source := newProgress(ctx, in, l.stderr)
	defer source.show("")

	file, err := sniff.Detect(source, l.options)
	if err == nil {
		err = l.load(ctx, db, file, source)
	}
	const dataExceptions = "22" // the class of SQLSTATEs for bad data
	if err == nil || source.file == nil || !strings.HasPrefix(string(pgerr.From(err).Code), dataExceptions) {
		return err
	}
	file, surveyErr := sniff.Survey(source, l.options)
	if surveyErr != nil {
		return surveyErr
	}
	if l.plan(file) == l.shown {
		return err
	}
	source.show("")
	if l.shown != "" {
		e := pgerr.From(err)
		l.report(pgerr.Notice(pgerr.SeverityNotice, pgerr.SuccessfulCompletion, "starting over with what the whole file shows").
			WithDetail("Line %d: %s.", e.Line, e.Message))
	}
	return l.load(ctx, db, file, source)
}

// plan returns what is printed before a load.
func (l *loader) plan(file *sniff.File) string {
	action := fmt.Sprintf("Appending to the table %s.", sql.QuoteIdent(l.table))
	if l.options.Target == nil {
		action = file.CreateTable(l.table) + ";"
	}
	return strings.Join(slices.Concat(file.Findings, []string{"", action, ""}), "\n")
}

// load creates the table and fills it in one transaction.
func (l *loader) load(ctx context.Context, db *tamsim.DB, file *sniff.File, source *progress) error {
	source.show("")
	l.shown = l.plan(file)
	fmt.Fprintln(l.out, l.shown)

	statements := file.Copy(l.table)
	if l.options.Target == nil {
		statements = file.CreateTable(l.table) + "; " + statements
	}
	session := db.Session()
	defer session.Close()
	var result tamsim.Result
	start := time.Now()
	err := session.Run(ctx, statements, tamsim.Client{
		CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return file, nil },
		Notice: func(e *tamsim.Error) { l.report(e) },
		Done: func(r tamsim.Result) error {
			result = r
			return nil
		},
	})
	source.show("")
	if err != nil {
		return file.Explain(err)
	}
	l.summarize(file, &result.Counters, time.Since(start))
	for _, warning := range file.Warnings {
		l.report(warning)
	}
	return nil
}

func (l *loader) summarize(file *sniff.File, counters *tamsim.Counters, elapsed time.Duration) {
	noun := "rows"
	if counters.Rows == 1 {
		noun = "row"
	}
	fmt.Fprintf(l.out, "Loaded %d %s into %s in %.3f s.\n", counters.Rows, noun, sql.QuoteIdent(l.table), elapsed.Seconds())
	for _, line := range file.Omissions() {
		fmt.Fprintf(l.out, "Note: %s\n", line)
	}
	for name, n := range counters.All() {
		if n != 0 {
			fmt.Fprintf(l.out, "  %-24s %12d\n", name, n)
		}
	}
}
