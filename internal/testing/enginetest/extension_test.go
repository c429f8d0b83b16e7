package enginetest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/tam"
)

// picky is a buffer that refuses, or panics at, the value of a setting.
type picky struct {
	tam.Buffer
	settings tam.Settings
}

func (p picky) Add(row *slot.Slot) (int, error) {
	if v, _ := row.Value(0); int(v.Int()) == p.settings.Int("picky.value") {
		if p.settings.Text("picky.how") == "panic" {
			_, _ = row.Value(99)
		}
		return 0, tam.Errorf("22003", "not %d", v.Int()).WithHint("Try another.")
	}
	return p.Buffer.Add(row)
}

var pickyOptions = []tamsim.Option{
	tamsim.WithBuffer("picky", func(env tam.BufferEnv) tam.Buffer { return picky{tam.NewHeapBuffer(env), env.Settings} }),
	tamsim.WithCustomSetting(tam.Setting{Name: "picky.value", Default: "13", Max: 100}),
	tamsim.WithCustomSetting(tam.Setting{Name: "picky.how", Default: "error", Choices: []string{"error", "panic"}}),
	tamsim.WithDesign("fussy", "tamsim.design=tuned", "tamsim.insert_buffer=picky", "picky.value=7", "tamsim.copy_workers=1"),
}

func TestAnOutsidersDesignSettingsAndErrors(t *testing.T) {
	s := connect(t, open(t, "", pickyOptions...))
	s.expect("SHOW picky.value", "13")
	s.refuse("SET picky.value = 101", "22023")
	s.refuse("SET picky.how = loudly", "22023")
	s.exec("CREATE TABLE t (a int); SET tamsim.design = fussy")
	s.expect("SHOW tamsim.design", "fussy")
	if plan := s.text("EXPLAIN INSERT INTO t VALUES (1), (2)"); !strings.Contains(plan, "Settings: picky.value = 7") {
		t.Errorf("the plan does not show the setting:\n%s", plan)
	}
	s.exec("INSERT INTO t VALUES (13), (14)")
	_, err := s.Exec(t.Context(), "INSERT INTO t VALUES (6), (7)")
	if e := wantCode(t, err, "22003"); e.Message != "not 7" || e.Hint != "Try another." {
		t.Errorf("got %s", e.Verbose())
	}
	s.exec("SET tamsim.design = tuned")
	s.expect("SHOW picky.value", "13")
}

func TestBadDesignsAndSettingsAreRefusedAtOpen(t *testing.T) {
	for want, option := range map[string]tamsim.Option{
		`in design "d": invalid value for parameter "tamsim.design": "d"`: tamsim.WithDesign("d", "tamsim.design=d"),
		`in design "d": unrecognized configuration parameter "tamsim.x"`:  tamsim.WithDesign("d", "tamsim.x=1"),
		`in design "d": parameter "fsync" is fixed at start`:              tamsim.WithDesign("d", "fsync=off"),
		"needs a prefix":          tamsim.WithCustomSetting(tam.Setting{Name: "bare", Default: "0"}),
		"attempt to redefine":     tamsim.WithCustomSetting(tam.Setting{Name: "tamsim.simd", Default: "0"}),
		"outside the valid range": tamsim.WithCustomSetting(tam.Setting{Name: "my.n", Default: "5", Max: 4}),
		"panic in":                tamsim.WithAM("am", func(tam.Env) (tam.AM, error) { panic("at start") }),
	} {
		if _, err := tamsim.Open("", option); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAPanicFailsTheStatementAndLosesNoCommit(t *testing.T) {
	// COPY inserts on a goroutine of its own.
	for _, sql := range []string{"INSERT INTO t VALUES (6), (7)", "COPY t FROM STDIN", "CREATE TABLE u AS SELECT 7"} {
		dir := t.TempDir()
		db, err := tamsim.Open(dir, append(pickyOptions, tamsim.WithSetting("fsync", "off"))...)
		if err != nil {
			t.Fatal(err)
		}
		s := connect(t, db)
		s.exec("CREATE TABLE t AS SELECT 1 AS a; SET tamsim.design = fussy; SET picky.how = panic")
		_, err = s.copyIn(sql, "6\n7\n")
		if e := wantCode(t, err, "XX000"); !strings.Contains(e.Message, "picky.Add (extension_test.go:") {
			t.Errorf("%s: the culprit is not named: %s", sql, e.Message)
		}
		s.expect("TABLE t", "1")
		s.refuse("INSERT INTO t VALUES (2)", "55000")
		_ = wantCode(t, db.Close(), "55000")

		s = connect(t, open(t, dir))
		s.exec("INSERT INTO t VALUES (2)")
		s.expect("TABLE t", "1\n2")
	}
}
