// Package settings holds what SET can change.
//
// One setting, tamsim.design, sets several others at once, and a transaction
// must be able to take back what it set. Both are simple if a session's state
// is not its values but the list of assignments that led to them: the values
// are that list replayed, RESET strikes an entry out, and a rollback returns to
// an earlier list. A [State] never changes, so keeping one is free.
//
// PostgreSQL's counterpart is guc.c.
package settings

import (
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	pgcopy "github.com/tamsim/tamsim/copy"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/tam"
)

// Method is the way that rows reach the access method.
type Method string

// The insert methods.
const (
	Single Method = "single"
	Multi  Method = "multi"
	Auto   Method = "auto" // a one-row VALUES singly, the rest batched
)

// BatchWhen is the rule for what makes a statement give up batching.
type BatchWhen string

// The rules.
const (
	Safe     BatchWhen = "safe"     // whatever could look at the target
	Defaults BatchWhen = "defaults" // the same, but a function only in a default
	OnRead   BatchWhen = "on_read"  // nothing: a look at the target flushes it
)

// Switch is a setting that by default follows what PostgreSQL does.
type Switch string

// On reports whether the switch is on for a statement where PostgreSQL's is.
func (s Switch) On(inPostgreSQL bool) bool { return s == "on" || s == "auto" && inPostgreSQL }

// Batching is how a kind of statement inserts.
type Batching struct {
	Setting string // that chooses the Method
	Method  Method
	Bytes   int // 0 is no limit
}

// Values are the settings in force.
type Values struct {
	design string // only to be shown

	// tamsim.insert_method and batch_bytes set both of these, and
	// tamsim.copy_method and copy_batch_bytes the second alone.
	Query, Copy Batching
	BatchWhen   BatchWhen
	BatchRows   int
	Buffer      string
	BulkState   Switch
	UseFSM      Switch
	ByBatch     bool // the executor passes many rows at a call
	ByLeaf      bool // the entries of one leaf enter an index together
	KeysInBatch bool // foreign keys are sorted, and checked together
	FusedFill   bool // tuples reach the page and its WAL record in one pass
	WriteBehind bool
	RingSize    int
	Checksum    string // the kernel
	FastPglz    bool
	Convert     pgcopy.Conversion
	CopyWorkers int // or auto
	Scanner     pgcopy.Scanner
	Thresholds  pgcopy.Thresholds
	Writer      pgcopy.WriterKind
	SIMD        simd.Level
	MaxRowBytes int

	FlushEach        bool // a partition has the limits of a batch to itself
	PartitionBuffers int

	DefaultAM          string
	Schemas            []string // those in search_path that exist, in its order
	MaintenanceWorkMem int
	WorkMem            int
	WALSkipThreshold   int64
	LockTimeout        time.Duration
	StatementTimeout   time.Duration
	Zone               *time.Location
	MinMessages        string
	synchronousCommit  string

	CheckFunctionBodies bool

	// Fixed at start.
	SharedBuffers  int64
	Fsync          bool
	FullPageWrites bool
	WALLevel       WALLevel
	DataChecksums  bool
	MaxWALSize     int64
	WALKeepSize    int64
	WALSegmentSize int

	other map[string]string // those that tamsim only remembers
}

// WALLevel is whom the WAL must serve.
type WALLevel string

// The levels.
const (
	Minimal WALLevel = "minimal" // recovery alone
	Replica WALLevel = "replica" // also a standby, which has none of our files
	Logical WALLevel = "logical" // also those who read rows from it
)

// WALLevels lists them in PostgreSQL's order.
var WALLevels = []WALLevel{Minimal, Replica, Logical}

// Workers returns how many goroutines parse COPY's input beside the one that
// inserts. By itself it is one more than there are cores, so that a core that falls
// idle finds a piece waiting. On a single core they would only take turns.
func (v *Values) Workers() int {
	if v.CopyWorkers != auto {
		return v.CopyWorkers
	}
	if cores := runtime.GOMAXPROCS(0); cores > 1 {
		return cores + 1
	}
	return 0
}

// Choices are the names that a program can add to.
type Choices struct {
	AMs, Buffers []string
	Scanners     []pgcopy.Scanner // beside the built-in ones
	Designs      []Design
	Settings     []tam.Setting
}

// Assignment is one SET.
type Assignment struct {
	Name, Value string
	Reset       bool // in place of Value
	Local       bool // until the transaction ends
}

// State is the assignments made so far, and the values that they come to.
type State struct {
	Values

	table       table
	start       Values
	assignments []Assignment
}

// New returns the state in which sessions begin: the defaults, and then the
// given assignments, which may include the settings that are fixed at start.
func New(choices Choices, assignments []Assignment) (*State, error) {
	table, err := newTable(choices)
	if err != nil {
		return nil, err
	}
	s := &State{table: table, Values: defaults()}
	for _, a := range slices.Concat([]Assignment{{Name: designSetting, Value: "tuned"}}, assignments) {
		if err := s.table.set(&s.Values, strings.ToLower(a.Name), a.Value); err != nil {
			return nil, err
		}
	}
	s.start = s.Values
	return s, nil
}

// With returns the state after one more assignment.
func (s *State) With(a Assignment) (*State, error) {
	p, err := s.table.find(a.Name)
	if err != nil {
		return nil, err
	}
	if p.fixed {
		return nil, pgerr.New(pgerr.CantChangeRuntimeParam, "parameter %q cannot be changed without restarting the server", a.Name).
			WithHint("Give it when the database is opened: --set %s=VALUE.", a.Name)
	}
	// SET LOCAL only covers an earlier SET, which must come back afterwards.
	kept := slices.DeleteFunc(slices.Clone(s.assignments), func(old Assignment) bool {
		return old.Name == a.Name && (old.Local || !a.Local)
	})
	return s.replay(append(kept, a))
}

// ResetAll returns the state in which the session began.
func (s *State) ResetAll() *State { return &State{Values: s.start, table: s.table, start: s.start} }

// AsStart returns the same values as those to which RESET goes back.
func (s *State) AsStart() *State { return &State{Values: s.Values, table: s.table, start: s.Values} }

// AfterCommit returns the state without what SET LOCAL did.
func (s *State) AfterCommit() *State {
	local := func(a Assignment) bool { return a.Local }
	if !slices.ContainsFunc(s.assignments, local) {
		return s
	}
	next, _ := s.replay(slices.DeleteFunc(slices.Clone(s.assignments), local)) // all were valid before
	return next
}

func (s *State) replay(assignments []Assignment) (*State, error) {
	next := s.ResetAll()
	next.assignments = assignments
	next.other = maps.Clone(next.other)
	for i, a := range assignments {
		overridden := slices.ContainsFunc(assignments[i+1:], func(later Assignment) bool { return later.Name == a.Name })
		if a.Reset || overridden {
			continue
		}
		if err := s.table.set(&next.Values, a.Name, a.Value); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// Show returns a setting's name as PostgreSQL spells it, and its value.
func (s *State) Show(name string) (title, value string, err error) {
	p, err := s.table.find(name)
	if err != nil {
		return "", "", err
	}
	if _, set := s.other[name]; !set && s.table[name] == nil {
		return "", "", unrecognized(name)
	}
	return p.name, p.show(&s.Values), nil
}

// Names lists the settings, in order.
func (s *State) Names() []string { return slices.Sorted(maps.Keys(s.table)) }

// Text implements [tam.Settings].
func (s *State) Text(name string) string {
	_, value, _ := s.Show(strings.ToLower(name))
	return value
}

// Int implements [tam.Settings].
func (s *State) Int(name string) int {
	n, _ := strconv.Atoi(s.Text(name))
	return n
}

// Changed lists, as "name = value", the settings that may shape any path and
// are not at their defaults: tamsim.simd, and the program's own.
func (s *State) Changed() (list []string) {
	for _, name := range s.Names() {
		p := s.table[name]
		if (p.custom || name == "tamsim.simd") && p.show(&s.Values) != p.show(new(Values)) {
			list = append(list, name+" = "+p.show(&s.Values))
		}
	}
	return list
}
