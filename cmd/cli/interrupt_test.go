//go:build unix

package cli

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestCtrlCCancelsALoadThatWaitsForInput(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "tamsim", "sql", "-D", dir, "-c", "CREATE TABLE t (a int)", "-c", "COPY t FROM STDIN")
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err == nil {
		_, err = bufio.NewReader(stdout).ReadString('\n')
	}
	if err == nil { // more than a pipe holds, so the COPY has begun when this returns
		_, err = io.WriteString(stdin, strings.Repeat("1\n", 300_000))
	}
	if err == nil {
		err = cmd.Process.Signal(os.Interrupt)
	}
	if err != nil {
		t.Fatal(err, &stderr)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != exitFailure || !strings.Contains(stderr.String(), "57014") {
		t.Errorf("got %v and %q, want status 1 and 57014", err, &stderr)
	}
	if out, err := exec.CommandContext(t.Context(), "tamsim", "sql", "-D", dir, "-Atc", "SELECT count(*) FROM t").Output(); string(out) != "0\n" {
		t.Errorf("the table has %q rows (%v), want none", out, err)
	}
}
