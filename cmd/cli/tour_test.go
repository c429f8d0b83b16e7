package cli

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n.*?```")
	// A command goes on over lines that end in a backslash.
	consoleCommand = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n`)
	trailingSpace  = regexp.MustCompile(`(?m) +$`)
)

// TestTour runs the commands of the tour in one folder, and requires the output
// that it shows. With -update it rewrites that output.
func TestTour(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the tour is written for a Unix shell")
	}
	const path = "../../docs/tour.md"
	shown, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	dir, commands := t.TempDir(), 0
	actual := consoleBlock.ReplaceAllStringFunc(string(shown), func(block string) string {
		rerun := "```console\n"
		for _, m := range consoleCommand.FindAllStringSubmatch(block, -1) {
			cmd := exec.CommandContext(t.Context(), "sh", "-c", m[1])
			cmd.Dir = dir
			out, err := cmd.CombinedOutput()
			if err != nil && !strings.Contains(string(out), "ERROR:") {
				t.Fatalf("%s: %v\n%s", m[1], err, out)
			}
			rerun += m[0] + trailingSpace.ReplaceAllString(string(out), "")
			commands++
		}
		return rerun + "```"
	})
	if *update {
		if err := os.WriteFile(path, []byte(actual), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(shown), actual); diff != "" || commands == 0 {
		t.Errorf("%d commands ran, and the tour differs from their output (-shown +actual):\n%s", commands, diff)
	}
}
