package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/tamsim/tamsim/internal/tools/lab"
	"github.com/tamsim/tamsim/tam"
	"github.com/tamsim/tamsim/tam/lsm"
)

func TestAProgramsAdditionsAppearInBench(t *testing.T) {
	options := []Option{
		WithAM("my_am", lsm.Open),
		WithBuffer("my_buffer", tam.NewHeapBuffer),
		WithDesign("my_design", "tamsim.design=v25", "tamsim.batch_rows=7"),
		WithCustomSetting(tam.Setting{Name: "my.setting", Default: "a", Choices: []string{"a", "b"}}),
		WithExperiment(Experiment{
			Name: "my-question", Question: "Is it faster?", Rows: 100_000,
			Load: "INSERT INTO t SELECT g::int FROM generate_series(1, :rows) g",
			Contenders: []Contender{
				{Name: "ours", Setup: "CREATE TABLE t (a int)"},
				{Name: "mine", Setup: "CREATE TABLE t (a int) USING my_am"},
			},
		}),
	}
	for args, want := range map[string]string{
		"sweep-batch --only 10":              `\n  my_design +this program's: tamsim.design=v25`,
		"multi-insert --only series":         `\n  my_design( +\S+){3} +43 `,
		"my-question --sweep my.setting=a,b": `\n  mine,b +[\d.]+ [mu]?s`,
		"--list":                             `my-question +Is it faster\?`,
		"my-question":                        `(?s)script: 10 rows\n  ours .* baseline\n  mine .*gave the same rows`,
		"multi-insert --only narrow":         `\n  my_buffer +[\d.]+ [mu]?s`,
		"access-methods --only narrow+key":   `\n  my_am/multi +[\d.]+ [mu]?s`,
	} {
		var out strings.Builder
		a := &app{experiments: lab.Builtin(), stdout: &out, stderr: &out}
		for _, option := range options {
			option(a)
		}
		status := a.run(t.Context(), strings.Fields("bench --scale 0.0001 --rounds 1 --set fsync=off "+args))
		if status != exitOK || !regexp.MustCompile(want).MatchString(out.String()) {
			t.Errorf("bench %s: status %d, want %s in\n%s", args, status, want, &out)
		}
	}
}
