package catalog

import "fmt"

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
func (t *Table) AddForeignKey(key *ForeignKey, deferred bool) {
	key.Number = 16384
	for _, older := range t.ForeignKeys() {
		key.Number = older.Number + 1
	}
	tg := Trigger{Name: fmt.Sprint("RI_ConstraintTrigger_c_", key.Number), Timing: After, Key: key}
	if deferred {
		tg.Timing = Deferred
	}
	t.AddTrigger(tg)
}
