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

// longestText is how much of a statement or a message is kept, in characters.
const longestText = 2000

func (r *recorder) statementBegins(text string) {
	r.place = place{statement: len(r.statements)}
	r.text = fmt.Sprintf("%.*s", longestText, text)
	r.statements = append(r.statements, r.text)
}

// statementDone is a moment that repeats only one of the same command and notices.
func (r *recorder) statementDone(tag, firstRow, notices string) {
	says := fmt.Sprintf("The statement is done, with the tag %s%s.", tag, firstRow)
	r.endStatement(statementEnds, strings.TrimRight(tag, " 0123456789")+notices, says, notices)
}

func (r *recorder) statementFailed(says, message string) {
	if !r.on || r.full() {
		return
	}
	if r.statement == len(r.statements) {
		r.text = ""
	}
	message = fmt.Sprintf("%.*s", longestText, message)
	r.failure, r.ran = &finding{says, strings.TrimSpace(r.text + "\n\n" + message), true}, len(r.statements)
	r.endStatement(statementFails, "", says, message)
}

func (r *recorder) endStatement(k kind, variant, says, message string) {
	r.count()
	r.endFlushes()
	r.total, r.waiting, r.keysWait, r.message = nil, 0, false, message
	r.add(k, variant, caption{Says: says, Go: "tamsim.Session.Run", Postgres: "exec_simple_query"})
	r.held, r.buffers, r.message = nil, nil, ""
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

// some joins the first few items, and says how many more there are.
func some(items []string, separator string) string {
	const most = 8
	if len(items) > most {
		items = append(items[:most:most], fmt.Sprintf("and %s more", commas(len(items)-most)))
	}
	return fmt.Sprintf("%.*s", longestText, strings.Join(items, separator))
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
