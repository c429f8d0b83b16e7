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

	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// Process is tamsim as a user runs it: each load is a whole `tamsim sql`, which
// starts, opens an existing data directory, works and closes it.
type Process struct {
	Executable string
	Dir        string
	Settings   []settings.Assignment
	OneCore    bool // hold the process to one core; see [CanHoldToOneCore]
}

// Exec runs statements in one process.
func (p Process) Exec(ctx context.Context, statements ...string) error {
	_, err := p.run(ctx, io.Discard, statements)
	return err
}

func (p Process) run(ctx context.Context, stdout io.Writer, statements []string, flags ...string) (cost trial.Cost, err error) {
	args := slices.Concat([]string{"sql", "-qAt", "-D", p.Dir}, setFlags(p.Settings), flags)
	for _, s := range statements {
		args = append(args, "-c", s)
	}
	cmd := exec.CommandContext(ctx, p.Executable, args...)
	cmd.Stdout = stdout
	if !p.OneCore {
		return run(ctx, cmd)
	}
	err = onOneCore(func() (err error) {
		cost, err = run(ctx, cmd)
		return err
	})
	return cost, err
}

func setFlags(assignments []settings.Assignment) (flags []string) {
	for _, a := range assignments {
		flags = append(flags, "--set", a.Name+"="+a.Value)
	}
	return flags
}

// Runner returns a contender that does the job.
func (p Process) Runner(name string, job Job) trial.Runner {
	timed := []string{job.Load}
	r := trial.Runner{Name: name, Elsewhere: true}
	if job.Output != "" {
		r.Rows = func(context.Context) (trial.Digest, error) { return trial.DigestFile(job.Output) }
		r.After = func(context.Context) error { return os.Remove(job.Output) }
	} else {
		timed = append(timed, "CHECKPOINT")
		r.Before = func(ctx context.Context) error { return p.Exec(ctx, job.Create, "CHECKPOINT") }
		r.Rows = func(ctx context.Context) (trial.Digest, error) { return p.digest(ctx, job.Format) }
		r.After = func(ctx context.Context) error { return p.Exec(ctx, "DROP TABLE "+Target) }
	}
	r.Load = func(ctx context.Context) (trial.Cost, error) { return p.run(ctx, io.Discard, timed) }
	r.CPUProfile = func(ctx context.Context) ([]byte, error) {
		path := filepath.Join(filepath.Dir(p.Dir), "cpu.pprof")
		if _, err := p.run(ctx, io.Discard, timed, "--cpuprofile", path); err != nil {
			return nil, err
		}
		return os.ReadFile(path)
	}
	return r
}

func (p Process) digest(ctx context.Context, format string) (trial.Digest, error) {
	return trial.DigestOf(func(w io.Writer) error {
		_, err := p.run(ctx, w, []string{"COPY " + Target + " TO STDOUT (FORMAT " + format + ")"})
		return err
	})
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
