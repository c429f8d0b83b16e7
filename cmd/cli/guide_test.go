//go:build unix

package cli

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

var (
	fencedBlock = regexp.MustCompile("(?s)```\\w*\n.*?```")
	// A command goes on over lines that end in a backslash.
	consoleCommand = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	// A block of Go that opens with this comment is a file for the reader to save.
	savedFile     = regexp.MustCompile("(?s)```go\n(// Save as (\\S+)\n.*?)```")
	shellBlock    = regexp.MustCompile("(?s)```sh\n(.*?)```")
	trailingSpace = regexp.MustCompile(`(?m) +$`)
)

// TestGuide follows each chapter of the guide in an empty folder, and requires
// the output that it shows, the answers' too. With -update it rewrites that output.
func TestGuide(t *testing.T) {
	chapters, err := filepath.Glob(filepath.Join(checkout(t), "docs/guide/[0-9]*.md"))
	if err != nil || len(chapters) == 0 {
		t.Fatalf("found no chapter: %v", err)
	}
	for _, path := range chapters {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			shown := readText(t, path)
			if savedFile.MatchString(shown) {
				skipUnlessLong(t)
			}
			if !consoleCommand.MatchString(shown) {
				t.Fatal("the chapter has no command")
			}
			dir := t.TempDir()
			actual := fencedBlock.ReplaceAllStringFunc(shown, func(block string) string { return follow(t, dir, block) })
			if *update {
				writeText(t, path, actual)
			} else if diff := cmp.Diff(shown, actual); diff != "" {
				t.Errorf("the chapter differs from its commands' output (-shown +actual):\n%s", diff)
			}
		})
	}
}

// follow does what a block asks of the reader, and returns the block as it should read.
func follow(t *testing.T, dir, block string) string {
	if file := savedFile.FindStringSubmatch(block); file != nil {
		writeText(t, filepath.Join(dir, file[2]), file[1])
	}
	if !strings.HasPrefix(block, "```console\n") {
		return block
	}
	var rerun strings.Builder
	for _, m := range consoleCommand.FindAllStringSubmatch(block, -1) {
		out, err := shell(t, dir, m[1]).CombinedOutput()
		if err != nil && !strings.Contains(string(out), "ERROR:") {
			t.Fatalf("%s: %v\n%s", m[1], err, out)
		}
		rerun.WriteString(m[0] + trailingSpace.ReplaceAllString(string(out), ""))
	}
	return "```console\n" + rerun.String() + "```"
}

// TestReadmeCommands runs the README's commands in order, in an empty folder.
// There "go run ./cmd/tamsim" is spelt "tamsim", which is the same program.
func TestReadmeCommands(t *testing.T) {
	t.Parallel()
	blocks := shellBlock.FindAllStringSubmatch(readText(t, filepath.Join(checkout(t), "README.md")), -1)
	if len(blocks) == 0 {
		t.Fatal("the README has no command")
	}
	dir := pgtest.SocketDir(t)
	for _, block := range blocks {
		for line := range strings.Lines(block[1]) {
			line = strings.Replace(line, "go run ./cmd/tamsim", "tamsim", 1)
			words := strings.Fields(line)
			t.Run(words[0]+" "+words[1], func(t *testing.T) {
				switch words[1] {
				case "test":
					t.Skip("it is running")
				case "serve":
					serveAndStop(t, shell(t, dir, "exec "+line))
					return
				case "bench":
					skipUnlessLong(t)
				case "crosscheck":
					skipUnlessLong(t)
					line = "PATH='" + pgtest.Bin(t) + "':$PATH; " + line
				}
				if out, err := shell(t, dir, line).CombinedOutput(); err != nil {
					t.Errorf("%s%v\n%s", line, err, out)
				}
			})
		}
	}
}

// TestReadmeBuildsPureGo asks what the README's first go command would compile on a
// machine that has a C compiler.
func TestReadmeBuildsPureGo(t *testing.T) {
	t.Parallel()
	block := shellBlock.FindStringSubmatch(readText(t, filepath.Join(checkout(t), "README.md")))[1]
	before, _, _ := strings.Cut(block, "go run ")
	list := "export CGO_ENABLED=1\n" + before + `go list -deps -f '{{if .CgoFiles}}{{.ImportPath}}{{end}}' ./cmd/tamsim`
	if out, err := shell(t, checkout(t), list).Output(); err != nil || len(out) > 0 {
		t.Errorf("packages with C in them: %s(%v)", out, err)
	}
}

func serveAndStop(t *testing.T, server *exec.Cmd) {
	stderr, err := server.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	said, _ := bufio.NewReader(stderr).ReadString('\n')
	_ = server.Process.Signal(os.Interrupt) // Wait tells how it ended
	if err := server.Wait(); err != nil || !strings.HasPrefix(said, "Ready") {
		t.Errorf("the server said %q, and ended with %v", said, err)
	}
}

// shell prepares a line of a page. The deadline ends one that waits for ever.
func shell(t *testing.T, dir, line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", line)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "TAMSIM="+checkout(t))
	cmd.WaitDelay = time.Minute
	return cmd
}

func skipUnlessLong(t *testing.T) {
	if testing.Short() || os.Getenv("TAMSIM_LONG") == "" {
		t.Skip("only with TAMSIM_LONG")
	}
}

func writeText(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}
