package profile

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
)

// declared returns this module's packages, files, types and functions, as symbols.txt names them after its ./.
func declared(t *testing.T) map[string]bool {
	const root = "../../../.."
	names := map[string]bool{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		pkg := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), root+"/")
		names[pkg], names[pkg+"/"+filepath.Base(path)] = true, true
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok {
				owner := pkg + receiver(f)
				names[owner], names[owner+"."+f.Name.Name] = true, true
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func receiver(f *ast.FuncDecl) string {
	if f.Recv != nil {
		for node := range ast.Preorder(f.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return "." + name.Name
			}
		}
	}
	return ""
}

func TestEveryMappedSymbolExists(t *testing.T) {
	names := declared(t)
	for symbol, role := range roles {
		if name, ours := strings.CutPrefix(symbol, "./"); ours && !names[name] {
			t.Errorf("%s no longer exists: update symbols.txt", symbol)
		}
		if role.stage != "" && !slices.Contains(Stages, role.stage) {
			t.Errorf("%s: there is no stage %q", symbol, role.stage)
		}
	}
}

// withStacks makes a profile. In a stack, ~ is this module, and + marks inlining.
func withStacks(stacks map[string]int64) Profile {
	p := &profile.Profile{Period: int64(10 * time.Millisecond)}
	for stack, n := range stacks {
		sample := &profile.Sample{Value: []int64{n}}
		for _, frame := range slices.Backward(strings.Fields(strings.ReplaceAll(stack, "~", module))) {
			location := new(profile.Location)
			for _, name := range slices.Backward(strings.Split(frame, "+")) {
				location.Line = append(location.Line, profile.Line{Function: &profile.Function{Name: name}})
			}
			sample.Location = append(sample.Location, location)
		}
		p.Sample = append(p.Sample, sample)
	}
	return Profile{p, 1}
}

func TestSummary(t *testing.T) {
	sum := withStacks(map[string]int64{
		"main.main ~/internal/tools/lab/rig.SQL.func1 ~.(*Session).Run ~/wal.(*Log).Insert runtime.memmove+other.inlined runtime.asyncPreempt": 5,
		"~/wal.Open.func1 ~/wal.(*Log).Flush syscall.pwrite syscall.Syscall6 internal/runtime/syscall/linux.Syscall6":                          3,
		"runtime.gcBgMarkWorker runtime.scanObject": 2,
	}).Summarize()

	stages := slices.DeleteFunc(sum.Stages, func(s StageShare) bool { return s.Share == 0 })
	if got, want := fmt.Sprint(stages), "[{WAL 0.5} {I/O 0.3} {other 0.2}]"; got != want {
		t.Errorf("stages %s, want %s", got, want)
	}
	if got, want := fmt.Sprint(sum.Top), "[{runtime.memmove memcpy 0.5} {syscall.pwrite (the kernel) 0.3} {runtime.gcBgMarkWorker (Go's garbage collector) 0.2}]"; got != want {
		t.Errorf("top %s, want %s", got, want)
	}
	var roots []string
	for _, f := range sum.Flame.Callees {
		roots = append(roots, fmt.Sprint(f.Name, " ", f.Samples))
	}
	if got, want := fmt.Sprint(roots), "[runtime.gcBgMarkWorker 2 tamsim.Session.Run 5 wal.Log.Flush 3]"; got != want {
		t.Errorf("flame %s, want %s", got, want)
	}
}

func TestAFunctionTakesItsFilesRole(t *testing.T) {
	for f, want := range map[function]role{
		{module + "/heap.(*table).justAdded.func1", "/src/heap/record.go"}: {"WAL", "XLogRegisterBuffer, ...BufData"},
		{module + "/heap.(*table).extend", "/src/heap/choose.go"}:          {"place", "RelationAddBlocks"},
		{module + "/heap.justAdded", "/src/heap/other.go"}:                 {stage: "place"},
	} {
		if got := f.role(); got != want {
			t.Errorf("%v: %v, want %v", f, got, want)
		}
	}
}

func TestWarmFilesDoNotCutAStack(t *testing.T) {
	flame := withStacks(map[string]int64{"a.write ~/internal/tools/lab/rig.warmFile.WriteAt syscall.pwrite": 1}).Summarize().Flame
	if flame.callee("a.write").callee("syscall.pwrite").Samples != 1 {
		t.Errorf("the stack starts at %s", flame.Callees[0].Name)
	}
}

func TestAnIndexOwnsItsRecordsButNotItsSystemCalls(t *testing.T) {
	sum := withStacks(map[string]int64{
		"~/internal/engine/index.Add ~/wal.(*Log).Insert":                3,
		"~/internal/engine/index.Add ~/wal.(*Log).Insert syscall.pwrite": 1,
	}).Summarize()
	stages := slices.DeleteFunc(sum.Stages, func(s StageShare) bool { return s.Share == 0 })
	if got, want := fmt.Sprint(stages), "[{index 0.75} {I/O 0.25}]"; got != want {
		t.Errorf("stages %s, want %s", got, want)
	}
}

func TestDiffComparesOneLoadWithOneLoad(t *testing.T) {
	slow := withStacks(map[string]int64{"a.run a.gone": 60, "a.run a.same": 20})
	fast := withStacks(map[string]int64{"a.run a.new": 40, "a.run a.same": 80})
	fast.scale = 0.25
	run := Diff(slow.Summarize(), fast.Summarize()).Root.Callees[0]
	var got []string
	for _, c := range append(run.Callees, run) {
		got = append(got, fmt.Sprintf("%s %.1f %.1f %.1f", c.Name, c.Before, c.After, c.Width))
	}
	if want := []string{"a.gone 0.6 0.0 0.6", "a.new 0.0 0.1 0.1", "a.same 0.2 0.2 0.2", "a.run 0.8 0.3 0.9"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFunctionIsJudgedOverAllItsCallers(t *testing.T) {
	slow := withStacks(map[string]int64{"a.single a.log": 10, "a.single a.log a.copy a.log": 30})
	fast := withStacks(map[string]int64{"a.multi a.log": 15, "a.multi a.log a.copy": 5})
	var got []string
	for _, f := range Diff(slow.Summarize(), fast.Summarize()).Functions {
		got = append(got, fmt.Sprintf("%s %.2f %.2f", f.Name, f.Own, f.Whole))
	}
	want := []string{
		"a.log {0.40 0.15} {0.40 0.20}", "a.copy {0.00 0.05} {0.30 0.05}",
		"a.single {0.00 0.00} {0.40 0.00}", "a.multi {0.00 0.00} {0.00 0.20}", "all {0.00 0.00} {0.40 0.20}",
	}
	slices.Sort(got[2:])
	slices.Sort(want[2:])
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// recording returns the CPU profile of a load of so many samples.
func recording(samples int64) ([]byte, error) {
	const period = int64(10 * time.Millisecond)
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
		PeriodType: &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}, Period: period,
	}
	if samples > 0 {
		p.Sample = []*profile.Sample{{Value: []int64{samples, samples * period}}}
	}
	var raw bytes.Buffer
	err := p.Write(&raw)
	return raw.Bytes(), err
}

func TestASavedProfileHoldsOneLoad(t *testing.T) {
	// Of 29 loads, each third is never sampled, and the rest have 30 samples.
	for measured, want := range map[float64]time.Duration{0.025: 25 * time.Millisecond, 0: 300 * time.Millisecond / 29} {
		loads := int64(0)
		p, err := CPU(30, measured, func() ([]byte, error) {
			loads++
			return recording(loads % 3)
		})
		path := filepath.Join(t.TempDir(), "cpu.pprof")
		if err = errors.Join(err, p.WriteFile(path)); err != nil {
			t.Fatal(err)
		}
		raw, _ := os.ReadFile(path)
		saved, err := profile.ParseData(raw)
		if err != nil {
			t.Fatal(err)
		}
		if got := time.Duration(total(saved)); len(saved.SampleType) != 1 || (got-want).Abs() > 1 {
			t.Errorf("saved %v of %v, want %v", got, saved.SampleType, want)
		}
	}
}

// within returns the part of a profile that was recorded under a function.
func within(p Profile, function string) (n int64) {
	for _, s := range p.p.Sample {
		if slices.ContainsFunc(stack(s), func(name string) bool { return strings.HasSuffix(name, "."+function) }) {
			n += s.Value[0]
		}
	}
	return n
}

func spin() {
	for start := time.Now(); time.Since(start) < 30*time.Millisecond; {
	}
}

func setUp()                    { spin() }
func helper(done chan<- string) { spin(); close(done) }

func TestCPUProfileCountsHelpersAndNotSetUp(t *testing.T) {
	defer func(old time.Duration) { leastRecording = old }(leastRecording)
	for _, leastRecording = range []time.Duration{0, 100 * time.Millisecond} {
		starts, loads := 0, 0
		p, err := CPU(15, 0, func() ([]byte, error) {
			starts++
			setUp()
			return Record(func() error {
				loads++
				done := make(chan string)
				go helper(done)
				<-done
				return nil
			}, func() error { setUp(); return nil })
		})
		if err != nil {
			t.Fatal(err)
		}
		if total(p.p) < 15 || within(p, "helper") == 0 || within(p, "setUp") != 0 {
			t.Errorf("%d samples, %d in the helper, %d in set-up", total(p.p), within(p, "helper"), within(p, "setUp"))
		}
		if (loads > starts) != (leastRecording > 0) {
			t.Errorf("%d loads in %d recordings of at least %v", loads, starts, leastRecording)
		}
	}
}

var sink []byte

func allocate(n int) {
	for range n {
		sink = make([]byte, 100)
	}
}

func TestAllocationProfileHoldsOneLoadAlone(t *testing.T) {
	for _, n := range []int{500, 70, 0} {
		allocate(20_000)
		p, err := Allocations(func() error { allocate(n); return nil })
		if err != nil {
			t.Fatal(err)
		}
		if got := within(p, "allocate"); got != int64(n) || total(p.p) > got+20 {
			t.Errorf("%d allocations were recorded as %d, of %d in all", n, got, total(p.p))
		}
		if err := p.p.CheckValid(); err != nil {
			t.Error(err)
		}
	}
}

// stack returns a sample's functions from the leaf up, inlined ones included.
func stack(s *profile.Sample) []string {
	var names []string
	for _, loc := range s.Location {
		for _, line := range loc.Line {
			names = append(names, line.Function.Name)
		}
	}
	return names
}
