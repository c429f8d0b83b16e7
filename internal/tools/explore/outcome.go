package explore

import (
	"bytes"
	"context"
	"fmt"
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

// statementDone is a moment that repeats only one of the same command and notices.
func (r *recorder) statementDone(tag, firstRow, notices string) {
	m := r.endStatement(notices, "statement ends: done", tag, firstRow)
	m.variant = strings.TrimRight(tag, " 0123456789") + notices
}

func (r *recorder) statementFailed(message, name string, args ...any) {
	if r.on && !r.full() {
		m := r.endStatement(clip(message), name, args...)
		r.failure, r.ran = &finding{m.Says, strings.TrimSpace(m.text + "\n\n" + m.message), true}, len(r.statements)
	}
}

func (r *recorder) endStatement(message, name string, args ...any) *moment {
	r.count()
	r.endFlushes()
	r.total, r.waiting, r.keysWait = nil, 0, false
	m := r.tell(name, args...)
	m.message, r.held, r.buffers = message, nil, nil
	return m
}

// outcome returns what the last page must say of a run of these statements.
func (r *recorder) outcome(script []string) (found []finding) {
	switch {
	case r.failure != nil:
		found = append(found, *r.failure)
		if r.ran < len(script) {
			found = append(found, finding{"What came after it never ran.", some(script[r.ran:], "\n"), true})
		}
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

// tableRows is what a session sees in a table.
type tableRows struct {
	name, kind string // such as "unlogged table"
	rows       []string
}

func (s session) read(ctx context.Context, table string) (rows []string, err error) {
	err = s.Session.Run(ctx, "SELECT * FROM "+sql.QuoteIdent(table), tamsim.Client{Row: func(fields [][]byte) error {
		rows = append(rows, "("+rowText(fields)+")")
		return nil
	}})
	return rows, err
}

// readTables returns the tables that have rows, those of an open transaction included.
func (s session) readTables(ctx context.Context) (tables []tableRows, err error) {
	if s.Status() == tamsim.TxFailed {
		if _, err := s.Exec(ctx, "ROLLBACK"); err != nil {
			return nil, err
		}
	}
	relations, err := (*engine.Session)(s.Session).Relations(ctx)
	for _, relation := range relations.Rows {
		name, kind, am := relation[0], relation[1], relation[2]
		if am == "" || kind == "partitioned table" {
			continue
		}
		if rows, err := s.read(ctx, name); err == nil && rows != nil {
			tables = append(tables, tableRows{name, kind, rows})
		}
	}
	return tables, err
}

// survivors says of each table which of its rows are there after recovery.
func (s session) survivors(ctx context.Context, before []tableRows) (found []finding) {
	for _, t := range before {
		back, err := s.read(ctx, t.name)
		unmatched := map[string]int{}
		for _, row := range back {
			unmatched[row]++
		}
		lost := slices.DeleteFunc(slices.Clone(t.rows), func(row string) bool {
			unmatched[row]--
			return unmatched[row] >= 0
		})
		f := finding{Says: fmt.Sprintf("After the crash, %s %s has %s. It had %s.", t.kind, t.name, plural(len(back), "row"), commas(len(t.rows)))}
		if err != nil {
			f.Says = fmt.Sprintf("After the crash there is no %s %s. It had %s.", t.kind, t.name, plural(len(t.rows), "row"))
		}
		if len(back) > 0 {
			f.Text = "back: " + some(back, " ") + "\n"
		}
		if len(lost) > 0 {
			f.Text += "lost: " + some(lost, " ")
		}
		found = append(found, f)
	}
	return found
}
