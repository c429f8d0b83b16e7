package explore

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
)

// Engine is the running program, built anew for a browser. So it has whatever
// access methods and buffers the program has added.
type Engine struct {
	Wasm   []byte `json:"wasm"`   // compressed by gzip
	Worker string `json:"worker"` // the script that runs it
}

// BuildEngine needs the Go toolchain, and the program's source or a way to download it.
func BuildEngine(ctx context.Context) (*Engine, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return nil, errors.New("--live builds the engine with the Go toolchain, and there is no go in PATH: install it from https://go.dev/dl")
	}
	dir, pkg, tags, err := findSource(ctx)
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "tamsim-live-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch) //nolint:errcheck // the page does not depend on it
	built := filepath.Join(scratch, "engine.wasm")
	if _, err := goTool(ctx, dir, "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-tags="+tags, "-o", built, pkg); err != nil {
		return nil, err
	}
	root, err := goTool(ctx, dir, "env", "GOROOT")
	if err != nil {
		return nil, err
	}

	wasm, wasmErr := os.ReadFile(built)
	glue, glueErr := os.ReadFile(filepath.Join(root, "lib", "wasm", "wasm_exec.js")) // it must be that toolchain's
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	_, err = zip.Write(wasm)
	if err := errors.Join(wasmErr, glueErr, err, zip.Close()); err != nil {
		return nil, err
	}
	return &Engine{packed.Bytes(), string(glue) + string(pageFile("worker.js"))}, nil
}

// findSource returns the program's main package, a folder in which the go command
// knows it, and its build tags. The folder is where it was compiled, or the current
// one, or else the module cache's copy of its version.
func findSource(ctx context.Context) (dir, pkg, tags string, err error) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "", "", "", errors.New("this program does not say what it was built from")
	}
	for _, s := range info.Settings {
		if s.Key == "-tags" {
			tags = s.Value
		}
	}
	pkg = strings.Replace(info.Path, "command-line-arguments", ".", 1)
	candidates := []string{mainFolder()}
	if info.Main.Sum == "" { // a checkout here is no source for a release
		candidates = append(candidates, ".")
	}
	for _, dir := range candidates {
		if _, err := goTool(ctx, dir, "list", "-find", pkg); err == nil && dir != "" {
			return dir, pkg, tags, nil
		}
	}
	var module struct{ Dir string }
	if v := info.Main.Version; strings.HasPrefix(v, "v") && !strings.HasSuffix(v, "+dirty") {
		var answer string
		answer, err = goTool(ctx, os.TempDir(), "mod", "download", "-json", info.Main.Path+"@"+v)
		err = cmp.Or(err, json.Unmarshal([]byte(answer), &module))
	}
	if module.Dir == "" {
		return "", "", "", errors.Join(fmt.Errorf("--live needs the source of %s: run it in that checkout", info.Path), err)
	}
	return module.Dir, pkg, tags, nil
}

// mainFolder returns where main.main was compiled, or "" if -trimpath has hidden that.
func mainFolder() string {
	callers := make([]uintptr, 64)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for frame, more := frames.Next(); more; frame, more = frames.Next() { // the last is the runtime's
		if frame.Function == "main.main" && filepath.IsAbs(frame.File) {
			return filepath.Dir(frame.File)
		}
	}
	return ""
}

// goTool runs the go command for WebAssembly, and returns what it prints.
func goTool(ctx context.Context, dir string, args ...string) (string, error) {
	var complaints strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Stderr = dir, &complaints
	cmd.Env = append(cmd.Environ(), "GOOS=js", "GOARCH=wasm", "CGO_ENABLED=0")
	out, err := cmd.Output()
	if err != nil {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("go %s for WebAssembly: %w\n%s", args[0], err, cmp.Or(complaints.String(), string(out))))
	}
	return strings.TrimSpace(string(out)), nil
}
