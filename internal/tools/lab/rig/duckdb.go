package rig

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// DuckDB is DuckDB's command line. Like tamsim's, it is timed as a whole
// process on an existing database.
type DuckDB struct{ program, Version string }

// FindDuckDB looks for duckdb on the PATH, and returns nil if it is not there.
func FindDuckDB(ctx context.Context) (*DuckDB, error) {
	program, err := exec.LookPath("duckdb")
	if err != nil {
		return nil, nil
	}
	out, err := exec.CommandContext(ctx, program, "-version").Output()
	if err != nil {
		return nil, fmt.Errorf("%s -version: %w", program, err)
	}
	version, _, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	return &DuckDB{program, version}, nil
}

// Runner returns a contender that loads a CSV file into a database at path.
// DuckDB prints some types in its own way, so its rows are only counted.
func (d *DuckDB) Runner(path, create, csv string) trial.Runner {
	exec := func(ctx context.Context, stdout io.Writer, text string) (trial.Cost, error) {
		cmd := exec.CommandContext(ctx, d.program, "-init", os.DevNull, "-bail", "-list", "-noheader", path, "-c", text)
		cmd.Stdout = stdout
		return run(ctx, cmd)
	}
	// It is told the dialect, as the others are, so that it spends no time guessing.
	load := "COPY " + Target + " FROM " + sql.QuoteLiteral(csv) + " (FORMAT csv, HEADER false, AUTO_DETECT false); CHECKPOINT"
	return trial.Runner{
		Foreign: true,
		Before: func(ctx context.Context) error {
			_, err := exec(ctx, io.Discard, create)
			return err
		},
		Load: func(ctx context.Context) (trial.Cost, error) { return exec(ctx, io.Discard, load) },
		Rows: func(ctx context.Context) (digest trial.Digest, err error) {
			var out strings.Builder
			_, err = exec(ctx, &out, "SELECT count(*) FROM "+Target)
			if err == nil {
				digest.Rows, err = strconv.ParseInt(strings.TrimSpace(out.String()), 10, 64)
			}
			return digest, err
		},
		After: func(context.Context) error { return os.Remove(path) },
	}
}
