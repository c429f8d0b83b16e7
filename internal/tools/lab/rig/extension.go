package rig

import (
	"cmp"
	"context"
	_ "embed" // for the extension's source
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/sql"
)

//go:embed extension/buffers.c
var buffersSource string

// ErrNoExtension says that this machine lacks what it takes to build the buffers.
var ErrNoExtension = errors.New("the server's buffers cannot be built")

// AddBuffers compiles the extension, with $CC or cc, for all later sessions.
func (p *Postgres) AddBuffers(ctx context.Context) (err error) {
	compiler := strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("CC")), "cc"))
	if _, err := exec.LookPath(compiler[0]); err != nil {
		return fmt.Errorf("%w: there is no C compiler %q", ErrNoExtension, compiler[0])
	}
	flags, err := p.compilerFlags(ctx)
	if err != nil {
		return err
	}
	// A RAM disk often forbids programs, and the server's user may not reach TMPDIR.
	for _, parent := range []string{p.Dir(), os.TempDir()} {
		err = p.addBuffersIn(ctx, parent, append(compiler, flags...))
		if !errors.Is(err, errNotLoaded) {
			break
		}
	}
	return err
}

var errNotLoaded = fmt.Errorf("%w where the server may run them, in --dir or TMPDIR", ErrNoExtension)

func (p *Postgres) addBuffersIn(ctx context.Context, parent string, compiler []string) (err error) {
	p.extensionDir, err = os.MkdirTemp(parent, "tamsim-buffers")
	if err != nil {
		return err
	}
	// A server built against a glibc before 2.26 asks for a header that is gone since.
	if err := os.WriteFile(filepath.Join(p.extensionDir, "xlocale.h"), []byte("#include <locale.h>\n"), 0o600); err != nil {
		return err
	}
	library := filepath.Join(p.extensionDir, "buffers.so")
	cmd := exec.CommandContext(ctx, compiler[0], slices.Concat(compiler[1:], []string{"-idirafter", p.extensionDir, "-o", library, "-x", "c", "-"})...)
	cmd.Stdin = strings.NewReader(buffersSource)
	if out, err := cmd.CombinedOutput(); err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%w: %s: %w: %.300s", ErrNoExtension, compiler[0], err, out))
	}
	if err := errors.Join(p.Own(p.extensionDir), p.Own(library)); err != nil {
		return err
	}
	if err := p.admin.Run(ctx, "LOAD "+sql.QuoteLiteral(library), discard); err != nil {
		return cmp.Or(ctx.Err(), errNotLoaded)
	}
	return p.admin.Run(ctx, "ALTER ROLE postgres SET session_preload_libraries = "+sql.QuoteLiteral(library), discard)
}

// compilerFlags says how to build a library for the server, and where its headers
// are. Those include other packages' headers, which the server's cppflags find.
func (p *Postgres) compilerFlags(ctx context.Context) ([]string, error) {
	out, err := p.Command(ctx, "pg_config", "--includedir-server", "--includedir", "--cppflags").Output()
	answers := strings.Split(strings.ReplaceAll(string(out), "\r", ""), "\n")
	if err != nil || len(answers) < 3 {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w: pg_config does not tell where the server's headers are", ErrNoExtension))
	}
	if _, err := os.Stat(filepath.Join(answers[0], "postgres.h")); err != nil {
		return nil, fmt.Errorf("%w: the server's headers are not in %s", ErrNoExtension, answers[0])
	}
	flags := []string{"-O2", "-fPIC", "-shared", "-fno-strict-aliasing", "-fwrapv", "-I", answers[0], "-I", answers[1]}
	if runtime.GOOS == "darwin" {
		flags = append(flags, "-undefined", "dynamic_lookup") // the server supplies them
	}
	return append(flags, strings.Fields(answers[2])...), nil
}
