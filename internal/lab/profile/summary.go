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
	Stages  []StageShare `json:"stages"` // every stage, in the order of [Stages]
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
	sum := &Summary{Samples: p.Total(), Flame: &Frame{Name: "all", Stage: Other}}
	byStage, byLeaf := map[Stage]int64{}, map[string]int64{}
	for _, s := range p.p.Sample {
		leaf := sum.Flame.add(tidy(s), s.Value[0])
		byStage[leaf.Stage] += s.Value[0]
		byLeaf[leaf.symbol] += s.Value[0]
	}
	share := func(n int64) float64 { return float64(n) / float64(sum.Samples) }
	for _, stage := range Stages {
		sum.Stages = append(sum.Stages, StageShare{stage, share(byStage[stage])})
	}
	leaves := slices.SortedFunc(maps.Keys(byLeaf), func(a, b string) int {
		return cmp.Or(cmp.Compare(byLeaf[b], byLeaf[a]), cmp.Compare(a, b))
	})
	for _, symbol := range leaves[:min(topFunctions, len(leaves))] {
		sum.Top = append(sum.Top, Function{shortName(symbol), lookup(symbol).postgres, share(byLeaf[symbol])})
	}
	return sum
}

type leaf struct {
	symbol string
	Stage  Stage
}

// add counts n samples along a stack, given from the root down. A function
// with no stage of its own, such as memmove, takes its caller's.
func (f *Frame) add(stack []string, n int64) leaf {
	f.Samples += n
	last := "unknown"
	for _, symbol := range stack {
		name := shortName(symbol)
		i, found := slices.BinarySearchFunc(f.Callees, name, func(c *Frame, name string) int { return cmp.Compare(c.Name, name) })
		if !found {
			role := lookup(symbol)
			f.Callees = slices.Insert(f.Callees, i, &Frame{Name: name, Postgres: role.postgres, Stage: cmp.Or(role.stage, f.Stage)})
		}
		f, last = f.Callees[i], symbol
		f.Samples += n
	}
	return leaf{last, f.Stage}
}

const module = "github.com/tamsim/tamsim"

var typeArguments = regexp.MustCompile(`\[.*\]`)

// tidy returns a sample's stack from the root down, without the laboratory's
// own frames. It ends at a name that says something: a system call's, not its
// trampoline's, and a function's, not that of a nameless helper inlined in it.
func tidy(s *profile.Sample) []string {
	names := stack(s)
	for i, symbol := range names {
		names[i] = typeArguments.ReplaceAllString(symbol, "")
	}
	if i := slices.IndexFunc(names, isHarness); i > 0 {
		names = names[:i]
	}
	for depth := 1; len(names) > 1; depth++ {
		inlined := depth < len(s.Location[0].Line)
		if !strings.Contains(names[0], "Syscall") && (!inlined || lookup(names[0]).postgres != "") {
			break
		}
		names = names[1:]
	}
	slices.Reverse(names)
	return names
}

func isHarness(symbol string) bool {
	return strings.HasPrefix(symbol, module+"/internal/lab") || strings.HasPrefix(symbol, module+"/cmd/")
}

var receiverMarks = strings.NewReplacer("(*", "", ")", "")

// shortName turns "example.com/a/pkg.(*T).Method" into "pkg.T.Method".
func shortName(symbol string) string {
	return receiverMarks.Replace(path.Base(strings.Replace(symbol, "/v2.", ".", 1)))
}
