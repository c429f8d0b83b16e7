package apitest

import (
	"os/exec"
	"strings"
	"testing"
)

// pebbleIn reports whether packages of ours bring Pebble along, when built in an environment.
func pebbleIn(t *testing.T, env []string, paths ...string) bool {
	list := exec.Command("go", "list", "-deps")
	for _, path := range paths {
		list.Args = append(list.Args, module+path)
	}
	list.Env = append(list.Environ(), env...)
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Contains(string(out), "cockroachdb")
}

func TestTheCoreImportsNoPebble(t *testing.T) {
	if pebbleIn(t, nil, "/tam", "/tam/vfs", "/heap/...", "/slot", "/wal", "/copy", "/checksum") {
		t.Error("the core imports Pebble")
	}
	if pebbleIn(t, []string{"GOOS=js", "GOARCH=wasm"}, "") {
		t.Error("the root package imports Pebble in a browser")
	}
	if !pebbleIn(t, nil, "") {
		t.Error("the root package imports no Pebble, so this test would not see it elsewhere")
	}
}

// A copy of the heap must build outside this module.
func TestTheHeapImportsOnlyItsOwnInternals(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{join .Imports "\n"}}`, module+"/heap/...").Output()
	if err != nil || !strings.Contains(string(out), module+"/heap/internal/") {
		t.Fatalf("%v\n%s", err, out)
	}
	for path := range strings.Lines(string(out)) {
		if strings.Contains(path, "/internal/") && !strings.HasPrefix(path, module+"/heap/internal/") {
			t.Errorf("the heap imports %s", path)
		}
	}
}
