package exec

import (
	"cmp"
	"time"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// PlanQuery binds a query, and locks what it reads.
func (st *State) PlanQuery(n *sql.Select) (*query.Plan, error) { return query.Select(n, st.Env()) }

// PlanSelect plans a SELECT whose rows go to the client.
func (st *State) PlanSelect(n *sql.Select) (Plan, error) {
	q, err := st.PlanQuery(n)
	if err != nil {
		return Plan{}, err
	}
	return Plan{Explain: q.Explain, Run: func() (string, error) {
		out, err := st.beginResult(q.Desc())
		if err != nil {
			return "", err
		}
		for row, err := range q.Rows() {
			if err := cmp.Or(err, st.Context.Err()); err != nil {
				return "", err
			}
			if err := out.send(row); err != nil {
				return "", err
			}
			st.Counters.Rows++
		}
		return CountTag("SELECT", st.Counters.Rows), nil
	}}, nil
}

const maxResultRowBytes = 1 << 30

// result sends rows to the client.
type result struct {
	client  *Client
	columns []slot.Column
	binary  []bool // of each column, or nil if all are text
	zone    *time.Location
	fields  [][]byte
	text    []byte
}

func (st *State) beginResult(desc *slot.Desc) (*result, error) {
	// The text is never nil, or an empty string would pass for NULL.
	r := &result{client: st.Client, columns: desc.Columns(), binary: st.Binary, zone: st.Settings.Zone, fields: make([][]byte, desc.Len()), text: []byte{}}
	return r, st.Client.Columns(desc.Columns())
}

func (r *result) send(row *slot.Slot) error {
	values, err := row.Values()
	if err != nil {
		return err
	}
	r.text = r.text[:0]
	for i, v := range values {
		r.fields[i] = nil
		if start := len(r.text); !v.IsNull() {
			r.text = r.appendField(i, v)
			r.fields[i] = r.text[start:len(r.text):len(r.text)]
		}
		if len(r.text) > maxResultRowBytes {
			return pgerr.New(pgerr.ProgramLimitExceeded, "result row is longer than the limit of 1 GB")
		}
	}
	return r.client.Row(r.fields)
}

func (r *result) appendField(i int, v slot.Datum) []byte {
	if r.binary != nil && r.binary[i] {
		return r.columns[i].Type.AppendBinary(r.text, v)
	}
	return r.columns[i].Type.AppendTextIn(r.text, v, r.zone)
}

// SelectAll returns SELECT * FROM table.
func SelectAll(table sql.Name) *sql.Select {
	return &sql.Select{Targets: []sql.Target{{Expr: &sql.Star{}}}, From: &sql.From{Table: table.Unplaced()}}
}
