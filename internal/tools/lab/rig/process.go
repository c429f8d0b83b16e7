package rig

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// Process is tamsim as a user runs it: each load is a whole `tamsim sql`, which
// starts, opens an existing data directory, works and closes it.
type Process struct {
	Executable string
	Dir        string
	Settings   []settings.Assignment
	OneCore    bool // hold the process to one core, on Linux
}

// Run runs a text in a process of its own, which makes a Process a [Session].
func (p Process) Run(ctx context.Context, text string, c tamsim.Client) error {
	out, err := c.CopyOut(tamsim.CopyInfo{})
	if err == nil {
		_, err = p.run(ctx, out, "-c", text)
	}
	return err
}

// Status is idle, since no transaction outlives its process.
func (Process) Status() tamsim.TxStatus { return tamsim.TxIdle }

// Close does nothing.
func (Process) Close() {}

func (p Process) run(ctx context.Context, stdout io.Writer, flags ...string) (trial.Cost, error) {
	cmd := exec.CommandContext(ctx, p.Executable, slices.Concat([]string{"sql", "-qAt", "-D", p.Dir}, setFlags(p.Settings), flags)...)
	cmd.Stdout = stdout
	if p.OneCore {
		return runOnOneCore(ctx, cmd)
	}
	return run(ctx, cmd)
}

func setFlags(assignments []settings.Assignment) (flags []string) {
	for _, a := range assignments {
		flags = append(flags, "--set", a.Name+"="+a.Value)
	}
	return flags
}

// Runner returns a contender that does some work, whose load is the given text. The
// engine has made the fixture in the data directory, and is closed before the first round.
func (p Process) Runner(maker *Engine, work Work, load string) trial.Runner {
	e := &Engine{admin: p, connect: func(context.Context) (Session, error) { return p, nil }, catalog: ourCatalog, fixture: maker.fixture}
	r, timed := e.Runner("", nil, work), []string{"-c", load}
	if work.Output == "" {
		timed = append(timed, "-c", "CHECKPOINT")
	}
	r.Load = func(ctx context.Context) (trial.Cost, error) { return p.run(ctx, io.Discard, timed...) }
	r.CPUProfile = func(ctx context.Context) ([]byte, error) {
		path := p.Dir + ".pprof"
		if _, err := p.run(ctx, io.Discard, append(timed, "--cpuprofile", path)...); err != nil {
			return nil, err
		}
		return os.ReadFile(path)
	}
	return r
}

// run runs a program to its end.
func run(ctx context.Context, cmd *exec.Cmd) (trial.Cost, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return trial.Cost{}, errors.Join(ctx.Err(), fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, bytes.TrimSpace(stderr.Bytes())))
	}
	return trial.Cost{CPU: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}, nil
}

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
