package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/tools/lab/rig"
	"github.com/tamsim/tamsim/internal/tools/lab/workload"
	"github.com/tamsim/tamsim/internal/tools/sniff"
)

// File is the user's own data, in any dialect that `tamsim load` detects.
type File struct {
	Path    string
	Options sniff.Options
	Found   func(finding string) // is told what was detected

	rows data // once its experiment has read them, for the race
}

// Experiment returns the comparisons of scanners, writers and designs on the file.
func (f *File) Experiment() Experiment {
	return Experiment{Name: "file", plans: func(ctx context.Context, s *session) (_ []plan, err error) {
		f.rows, err = f.read(ctx, s)
		if err != nil {
			return nil, err
		}
		from, to, insert := s.copyPlan(copyIn, f.rows), s.copyPlan(copyOut, f.rows), insertPlan(s, f.rows)
		from.part, from.question = "copy-from", "Which scanner loads this file fastest?"
		to.part, to.question = "copy-to", "Which writer dumps its rows fastest?"
		insert.part, insert.question = "multi-insert", "Which design copies its rows fastest, with INSERT ... SELECT?"
		return []plan{from, to, insert}, nil
	}}
}

// read turns the file into plain CSV once, so that no round times gzip or an
// encoding, and loads it once, so that a bad row is reported by its line.
func (f *File) read(ctx context.Context, s *session) (data, error) {
	s.Progress("reading " + f.Path)
	src, err := os.Open(f.Path)
	if err != nil {
		return data{}, err
	}
	defer func() { _ = src.Close() }()
	table, err := sniff.Survey(src, f.Options)
	if err != nil {
		return data{}, err
	}
	for _, finding := range table.Findings {
		f.Found(finding)
	}
	clean, err := os.Create(filepath.Join(s.dir, "file.csv"))
	if err != nil {
		return data{}, err
	}
	d := data{
		name: filepath.Base(f.Path), about: fmt.Sprintf("%d columns", len(table.Columns)),
		create: table.CreateTable, format: workload.CSV, options: table.CopyOptions(),
		write: rig.FromFile(clean.Name()), path: s.input(),
	}
	err = s.withScratchDB(func(db *tamsim.DB) error {
		return rig.SQL(d.create(rig.Target), "COPY target FROM STDIN "+d.options)(ctx, db.Session(), tamsim.Client{
			CopyIn: func(tamsim.CopyInfo) (io.Reader, error) { return io.TeeReader(table, clean), nil },
			Done:   func(r tamsim.Result) error { d.rows = int(r.Counters.Rows); return nil },
		})
	})
	for _, warning := range table.Warnings {
		f.Found(strings.TrimSpace(warning.Verbose()))
	}
	if err != nil {
		err = table.Explain(err)
	} else if d.rows == 0 {
		err = fmt.Errorf("%s has no rows to load", f.Path)
	}
	return d, errors.Join(err, clean.Close())
}

// withScratchDB lends use a database that it then removes.
func (s *session) withScratchDB(use func(*tamsim.DB) error) error {
	dir := filepath.Join(s.dir, "try")
	db, err := tamsim.Open(dir, tamsim.WithSetting("fsync", "off"))
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close(), os.RemoveAll(dir))
}
