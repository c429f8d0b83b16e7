package profile

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/google/pprof/profile"
)

// Summary is a CPU profile as a report shows it.
type Summary struct {
	Samples int64        `json:"samples"`
	Seconds float64      `json:"seconds"` // of CPU time in one load
	Stages  []StageShare `json:"stages"`  // every stage, in the order of [Stages]
	Top     []Function   `json:"top"`
	Flame   *Frame       `json:"-"`
}

// StageShare is the part of the samples that fell in a stage.
type StageShare struct {
	Stage Stage   `json:"stage"`
	Share float64 `json:"share"`
}

// Function is the part of the samples that fell in a function's own code.
type Function struct {
	Name     string  `json:"name"`
	Postgres string  `json:"postgres,omitempty"` // what does the same job there
	Share    float64 `json:"share"`
}

// Frame is a node of the call tree.
type Frame struct {
	Name, Postgres string
	Stage          Stage
	Samples        int64 // its callees' included
	Callees        []*Frame
}

const topFunctions = 8

// Summarize reads a CPU profile.
func (p Profile) Summarize() *Summary {
	sum := &Summary{Samples: total(p.p), Seconds: sampled(p.p) * p.scale, Flame: &Frame{Name: "all", Stage: Other}}
	byStage, byLeaf := map[Stage]int64{}, map[function]int64{}
	for _, s := range p.p.Sample {
		stack, n := tidy(s), s.Value[0]
		byStage[sum.Flame.add(stack, n)] += n
		byLeaf[stack[len(stack)-1]] += n
	}
	share := func(n int64) float64 { return float64(n) / float64(sum.Samples) }
	for _, stage := range Stages {
		sum.Stages = append(sum.Stages, StageShare{stage, share(byStage[stage])})
	}
	leaves := slices.SortedFunc(maps.Keys(byLeaf), func(a, b function) int {
		return cmp.Or(cmp.Compare(byLeaf[b], byLeaf[a]), cmp.Compare(a.symbol, b.symbol))
	})
	for _, f := range leaves[:min(topFunctions, len(leaves))] {
		sum.Top = append(sum.Top, Function{shortName(f.symbol), f.role().postgres, share(byLeaf[f])})
	}
	return sum
}

// add counts n samples along a stack, given from the root down, and returns
// their stage. Closures that only pass control on get no frame.
func (f *Frame) add(stack []function, n int64) Stage {
	f.Samples += n
	stage := f.Stage
	for depth, call := range stack {
		name, role := shortName(call.symbol), call.role()
		stage = stage.then(role.stage)
		if depth < len(stack)-1 && closure.MatchString(name) {
			continue
		}
		i, found := slices.BinarySearchFunc(f.Callees, name, func(c *Frame, name string) int { return cmp.Compare(c.Name, name) })
		if !found {
			f.Callees = slices.Insert(f.Callees, i, &Frame{Name: name, Postgres: role.postgres, Stage: stage})
		}
		f = f.Callees[i]
		f.Samples += n
	}
	return stage
}

const module = "github.com/tamsim/tamsim"

var (
	typeArguments = regexp.MustCompile(`\[.*\]`)
	closure       = regexp.MustCompile(`(\.func|\.gowrap|-range)\d`)
)

// tidy returns a sample's stack from the root down, without the laboratory's
// own frames. It is never empty, and ends at a name that says something: a
// system call's and not its trampoline's, a function's and not that of a
// nameless helper inlined in it, the garbage collector's and not its parts'.
func tidy(s *profile.Sample) []function {
	var stack []function
	for _, location := range slices.Backward(s.Location) {
		for _, line := range slices.Backward(location.Line) {
			f := function{typeArguments.ReplaceAllString(line.Function.Name, ""), line.Function.Filename}
			inlined := line != location.Line[len(location.Line)-1]
			switch {
			case strings.HasPrefix(shortName(f.symbol), "rig.warm"):
				// The warm files are the laboratory's, but it is the engine that calls them.
			case strings.HasPrefix(f.symbol, module+"/internal/tools/lab"), strings.HasPrefix(f.symbol, module+"/cmd/"):
				stack = stack[:0]
			case opaque[f.symbol]:
				return append(stack, f)
			case strings.Contains(f.symbol, "Syscall"), strings.HasPrefix(f.symbol, "runtime.asyncPreempt"):
			case !inlined || f.role().postgres != "":
				stack = append(stack, f)
			}
		}
	}
	if len(stack) == 0 {
		return []function{{symbol: "bench"}}
	}
	return stack
}

// opaque holds the runtime's entry points, whose insides teach nothing here.
var opaque = map[string]bool{"runtime.gcBgMarkWorker": true, "runtime.mallocgc": true, "runtime.schedule": true}

var receiverMarks = strings.NewReplacer("(*", "", ")", "")

// shortName turns "example.com/a/pkg.(*T).Method" into "pkg.T.Method".
func shortName(symbol string) string {
	return receiverMarks.Replace(path.Base(strings.Replace(symbol, "/v2.", ".", 1)))
}
