package cli

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/heap/page"
	"github.com/tamsim/tamsim/internal/sql"
)

func (a *app) exportVerb() *cobra.Command {
	var output string
	cmd := newVerb("export", cobra.ExactArgs(1))
	d := databaseFlags(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `FILE` to write")
	cmd.PreRunE = func(*cobra.Command, []string) error { return d.mustExist() }
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if output == "" {
			return usagef("--output FILE is required")
		}
		return a.withDB(d, func(db *tamsim.DB) error { return a.export(cmd.Context(), db, args[0], output) })
	}
	return cmd
}

//go:embed help/attach-steps.txt
var attachSteps string

func (a *app) export(ctx context.Context, db *tamsim.DB, table, path string) error {
	info, err := lookUpTable(db, table)
	if err != nil {
		return err
	}
	out := &segmentWriter{path: path, limit: 1 << 30}
	if err := out.next(); err != nil {
		return err
	}
	if err := out.finish(db.Export(ctx, info.Name, out)); err != nil {
		return err
	}
	var columns []string
	for _, c := range info.Desc.Columns() {
		columns = append(columns, visibleSQL(sql.QuoteIdent(c.Name))+" "+c.Type.String())
	}
	name, more := sql.QuoteIdent(info.Name), ""
	if len(out.files) > 1 {
		more = fmt.Sprintf(", and each %s.N to that file's name with .N", path)
	}
	fmt.Fprintf(&screen{raw: a.stdout}, attachSteps, out.written/page.Size, path,
		visibleSQL(name), strings.Join(columns, ", "), visibleSQL(sql.QuoteLiteral(name)), more)
	return nil
}

// visibleSQL writes the control characters of a quoted name or string as
// Unicode escapes, which a terminal shows and PostgreSQL reads back.
func visibleSQL(quoted string) string {
	if !strings.ContainsFunc(quoted, unicode.IsControl) {
		return quoted
	}
	text := []byte("U&")
	for _, c := range quoted {
		if unicode.IsControl(c) || c == '\\' {
			text = fmt.Appendf(text, `\%04X`, c)
		} else {
			text = append(text, string(c)...)
		}
	}
	return string(text)
}

// segmentWriter cuts a relation into files as PostgreSQL does.
type segmentWriter struct {
	path           string
	limit, written int64
	files          []*os.File
}

func (w *segmentWriter) next() error {
	name := w.path
	if len(w.files) > 0 {
		name = fmt.Sprintf("%s.%d", w.path, len(w.files))
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		w.files = append(w.files, f)
	}
	return err
}

func (w *segmentWriter) Write(p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		room := int64(len(w.files))*w.limit - w.written
		if room == 0 {
			err = w.next()
			continue
		}
		var wrote int
		wrote, err = w.files[len(w.files)-1].Write(p[n:][:min(int64(len(p)-n), room)])
		n, w.written = n+wrote, w.written+int64(wrote)
	}
	return n, err
}

// finish closes the files. After any error it removes them: half a table would
// pass for a whole one.
func (w *segmentWriter) finish(err error) error {
	for _, f := range w.files {
		err = cmp.Or(err, f.Close())
	}
	for i := 0; err != nil && i < len(w.files); i++ {
		err = errors.Join(err, os.Remove(w.files[i].Name()))
	}
	return err
}
