package exec

import (
	"cmp"
	"iter"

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
	return Plan{Desc: q.Desc, Explain: func() []string { return q.Explain }, Run: func() (string, error) {
		sent, err := st.Send(q.Desc, q.Rows)
		st.Counters.Rows += sent
		return CountTag("SELECT", sent), err
	}}, nil
}

const maxResultRowBytes = 1 << 30

// Send sends the client a result, and returns how many rows it had.
func (st *State) Send(desc *slot.Desc, rows iter.Seq2[*slot.Slot, error]) (sent int64, err error) {
	if err := st.Client.Columns(desc.Columns()); err != nil {
		return 0, err
	}
	fields, text := make([][]byte, desc.Len()), []byte{} // not nil, or an empty string would pass for NULL
	for row, err := range rows {
		if err := cmp.Or(err, st.Context.Err()); err != nil {
			return sent, err
		}
		text, err = st.encode(fields, text[:0], desc, row)
		if err == nil {
			err = st.Client.Row(fields)
		}
		if err != nil {
			return sent, err
		}
		sent++
	}
	return sent, nil
}

// encode appends a row's values to text, and points fields at them.
func (st *State) encode(fields [][]byte, text []byte, desc *slot.Desc, row *slot.Slot) ([]byte, error) {
	values, err := row.Values()
	clear(fields)
	for i, v := range values {
		start := len(text)
		switch t := desc.Column(i).Type; {
		case v.IsNull():
			continue
		case st.Binary != nil && st.Binary[i]:
			text = t.AppendBinary(text, v)
		default:
			text = t.AppendTextIn(text, v, st.Settings.Zone)
		}
		if len(text) > maxResultRowBytes {
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "result row is longer than the limit of 1 GB")
		}
		fields[i] = text[start:len(text):len(text)]
	}
	return text, err
}

// TextDesc describes rows that are all text.
func TextDesc(titles ...string) *slot.Desc {
	columns := make([]slot.Column, len(titles))
	for i, title := range titles {
		columns[i] = slot.Column{Name: title, Type: slot.Text}
	}
	return slot.NewDesc(columns...)
}

// TextRows yields such rows.
func TextRows(desc *slot.Desc, rows ...[]string) iter.Seq2[*slot.Slot, error] {
	return func(yield func(*slot.Slot, error) bool) {
		out, values := slot.New(desc, nil), make([]slot.Datum, desc.Len())
		for _, row := range rows {
			for i, text := range row {
				values[i] = slot.BytesDatum([]byte(text))
			}
			out.StoreVirtual(values)
			if !yield(out, nil) {
				return
			}
		}
	}
}

// SelectAll returns SELECT * FROM table.
func SelectAll(table sql.Name) *sql.Select {
	return &sql.Select{Targets: []sql.Target{{Expr: &sql.Star{}}}, From: &sql.From{Table: table.Unplaced()}}
}
