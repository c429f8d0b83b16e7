package catalog

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// Trigger is a trigger that fires for each inserted row.
type Trigger struct {
	Name     string      `json:"name"`
	Timing   sql.Timing  `json:"timing"`
	Function string      `json:"function,omitempty"`
	Key      *ForeignKey `json:"key,omitempty"` // in place of Function
	Disabled bool        `json:"disabled,omitempty"`
	// Inherited marks a partition's copy of its parent's trigger.
	Inherited bool `json:"inherited,omitempty"`
}

// AddTrigger puts a trigger in its place among those of a [Table.Clone].
func (t *Table) AddTrigger(tg Trigger) {
	t.Triggers = append(t.Triggers, tg)
	slices.SortFunc(t.Triggers, func(a, b Trigger) int { return cmp.Compare(a.Name, b.Name) })
}

// Trigger returns the table's trigger with this name, or nil.
func (t *Table) Trigger(name string) *Trigger {
	return find(t.Triggers, func(tg Trigger) bool { return tg.Name == name })
}

// Firing returns the enabled triggers of one timing, in the order in which they fire.
func (t *Table) Firing(timing sql.Timing) []Trigger {
	return slices.DeleteFunc(slices.Clone(t.Triggers), func(tg Trigger) bool { return tg.Timing != timing || tg.Disabled })
}

// Function is a function that a user has created.
type Function struct {
	Params     []slot.Column  `json:"params,omitempty"`
	Result     slot.Type      `json:"result,omitempty"`
	IsTrigger  bool           `json:"is_trigger,omitempty"` // it has no Result, and its Body is PL/pgSQL
	Volatility sql.Volatility `json:"volatility"`
	Body       string         `json:"body"`
}

// FunctionKey is the name under which a function is kept and locked like a relation.
// No relation can have a name with a zero byte.
func FunctionKey(name string) string { return name + "()\x00" }

// Function returns the function with this name, or nil.
func (s *Schema) Function(name string) *Function {
	if entry := s.Table(FunctionKey(name)); entry != nil {
		return entry.Function
	}
	return nil
}

// PutFunction adds a function.
func (s *Schema) PutFunction(name string, fn *Function) {
	s.Put(&Table{Definition: Definition{Name: FunctionKey(name), Function: fn}})
}

// ForeignKey is what the trigger of a foreign key checks. It never changes.
type ForeignKey struct {
	Name          string `json:"name"`
	Number        int    `json:"number"` // stands for the trigger's OID
	Columns       []int  `json:"columns"`
	Parent        string `json:"parent"` // in the same schema
	ParentColumns []int  `json:"parent_columns"`
	Index         string `json:"index"` // the parent's unique index on those
	MatchFull     bool   `json:"match_full,omitempty"`
	NotValid      bool   `json:"not_valid,omitempty"` // older rows may break it
}

// ForeignKeys returns the table's keys, oldest first.
func (t *Table) ForeignKeys() (keys []*ForeignKey) {
	for _, tg := range t.Triggers {
		if tg.Key != nil {
			keys = append(keys, tg.Key)
		}
	}
	return keys
}

// AddForeignKey gives a [Table.Clone] a key's trigger. It is named as PostgreSQL's
// is, so it fires after older keys, after a trigger "A", and before a trigger a.
func (t *Table) AddForeignKey(key *ForeignKey, timing sql.Timing) {
	key.Number = 16384
	for _, older := range t.ForeignKeys() {
		key.Number = older.Number + 1
	}
	t.AddTrigger(Trigger{Name: fmt.Sprint("RI_ConstraintTrigger_c_", key.Number), Timing: timing, Key: key})
}
