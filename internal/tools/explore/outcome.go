package explore

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	engine "github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/internal/sql"
)

func (r *recorder) statementBegins(text string) {
	r.place, r.number, r.text = place{statement: len(r.statements)}, 0, clip(text)
	r.statements, r.rows = append(r.statements, r.text), map[string]int{}
}

func (r *recorder) statementFailed(message, name string, args ...any) {
	if r.on && !r.full() {
		m := r.endStatement(clip(message), name, args...)
		r.failures = append(r.failures, finding{m.Says, strings.TrimSpace(m.text + "\n\n" + m.message), true})
	}
}

func (r *recorder) endStatement(message, name string, args ...any) *moment {
	r.count()
	r.endFlushes()
	r.total, r.waiting, r.keysWait = nil, 0, false
	m := r.tell(name, args...)
	m.message, r.input, r.held, r.buffers = message, nil, nil, nil
	return m
}

// outcome returns what the last page must say of the run.
func (r *recorder) outcome() (found []finding) {
	switch {
	case r.failures != nil:
		found = r.failures
	case r.full():
		found = append(found, finding{"The run was stopped in this statement, and nothing after it ran.", r.text, true})
	case r.uncommitted:
		found = append(found, finding{Says: "The last transaction was never committed, so its rows do not count."})
	}
	return append(found, r.survivors...)
}

func rowText(fields [][]byte) string {
	return fmt.Sprintf("%.80s", bytes.Join(fields, []byte(" | ")))
}

// readTables returns the rows that a session sees in each table, by such a name as
// "unlogged table u". Those of its open transaction are among them.
func (s session) readTables(ctx context.Context) (map[string][]string, error) {
	if s.Status() == tamsim.TxFailed {
		if _, err := s.Exec(ctx, "ROLLBACK"); err != nil {
			return nil, err
		}
	}
	tables := map[string][]string{}
	relations, err := (*engine.Session)(s.Session).Relations(ctx)
	for _, relation := range relations.Rows {
		name, kind, am := relation[0], relation[1], relation[2]
		var rows []string
		client := tamsim.Client{Row: func(fields [][]byte) error {
			rows = append(rows, "("+rowText(fields)+")")
			return nil
		}}
		if am != "" && kind != "partitioned table" && s.Session.Run(ctx, "SELECT * FROM "+sql.QuoteIdent(name), client) == nil {
			tables[kind+" "+name] = rows
		}
	}
	return tables, err
}

// survivors says of each table that had rows which of them are there after recovery.
func survivors(before, after map[string][]string) (found []finding) {
	for _, table := range slices.Sorted(maps.Keys(before)) {
		had := len(before[table])
		back, exists := after[table]
		unmatched := map[string]int{}
		for _, row := range back {
			unmatched[row]++
		}
		lost := slices.DeleteFunc(before[table], func(row string) bool {
			unmatched[row]--
			return unmatched[row] >= 0
		})
		f := finding{Says: fmt.Sprintf("After the crash, %s has %s. It had %s.", table, plural(len(back), "row"), commas(had))}
		if !exists {
			f.Says = fmt.Sprintf("After the crash there is no %s. It had %s.", table, plural(had, "row"))
		}
		if len(back) > 0 {
			f.Text = "back: " + some(back, " ") + "\n"
		}
		if len(lost) > 0 {
			f.Text += "lost: " + some(lost, " ")
		}
		if f.Text != "" {
			found = append(found, f)
		}
	}
	return found
}
