package cli

import (
	"encoding/hex"
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/tamsim/tamsim/internal/testing/pgtest"
)

var update = flag.Bool("update", false, "rewrite the expected output in the scripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"tamsim": func() { Main() }})
}

// TestScripts runs testdata/script. Beside testscript's own commands there are:
//
//	status N ARGS...   run tamsim with ARGS, and require exit status N
//	unhex FILE...      replace each file of hex digits by its bytes
//
// A script whose name starts with "pg_" needs PostgreSQL, and finds it in $PG_BIN.
// With "pg17_" it also needs version 17, from TAMSIM_PG17_BIN, in $PG17_BIN.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:           "testdata/script",
		UpdateScripts: *update,
		Cmds:          map[string]func(*testscript.TestScript, bool, []string){"status": status, "unhex": unhex},
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			needs17 := strings.Contains(t.Name(), "/pg17_")
			if needs17 || strings.Contains(t.Name(), "/pg_") {
				env.Setenv("PG_BIN", pgtest.Bin(t))
			}
			if needs17 {
				bin := os.Getenv("TAMSIM_PG17_BIN")
				if bin == "" && os.Getenv("CI") == "" {
					t.Skip("needs PostgreSQL 17: set TAMSIM_PG17_BIN to its bin directory")
				}
				env.Setenv("PG17_BIN", bin)
			}
			return nil
		},
	})
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	err = ts.Exec("tamsim", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

func unhex(ts *testscript.TestScript, _ bool, files []string) {
	for _, file := range files {
		data, err := hex.DecodeString(strings.Join(strings.Fields(ts.ReadFile(file)), ""))
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs(file), data, 0o600))
	}
}
