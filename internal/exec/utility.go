package exec

import (
	"fmt"

	"github.com/tamsim/tamsim/internal/pgerr"
	"github.com/tamsim/tamsim/internal/settings"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// utility runs the statements that touch no table.
func (st *statement) utility(node sql.Statement) (tag string, err error) {
	switch n := node.(type) {
	case *sql.Begin:
		return st.control(n)
	case *sql.Checkpoint:
		return "CHECKPOINT", st.engine.Checkpointer.Checkpoint(&st.Statement)
	case *sql.Set:
		if n.Local && st.session.status == Idle && st.alone {
			st.warn(pgerr.NoActiveSQLTransaction, "SET LOCAL can only be used in transaction blocks")
		}
		return "SET", st.assign(settings.Assignment{Name: n.Name, Value: n.Value, Reset: n.Default, Local: n.Local})
	case *sql.Reset:
		if n.Name == "" {
			st.session.settings = st.settings.ResetAll()
			return "RESET", nil
		}
		return "RESET", st.assign(settings.Assignment{Name: n.Name, Reset: true})
	case *sql.Show:
		return "SHOW", st.show(n.Name)
	}
	return "", pgerr.Unsupported(fmt.Sprintf("statement %T", node))
}

func (st *statement) assign(a settings.Assignment) error {
	next, err := st.settings.With(a)
	if err == nil {
		st.session.settings = next
	}
	return err
}

func (st *statement) show(name string) error {
	if name != "" {
		title, value, err := st.settings.Show(name)
		if err != nil {
			return err
		}
		return st.sendText([]string{title}, [][]string{{value}})
	}
	var rows [][]string
	for _, name := range st.settings.Names() {
		title, value, err := st.settings.Show(name)
		if err != nil {
			return err
		}
		rows = append(rows, []string{title, value})
	}
	return st.sendText([]string{"name", "setting"}, rows)
}

// sendText sends the client a result that is all text.
func (st *statement) sendText(titles []string, rows [][]string) error {
	columns := make([]slot.Column, len(titles))
	for i, title := range titles {
		columns[i] = slot.Column{Name: title, Type: slot.Text}
	}
	if err := st.client.Columns(columns); err != nil {
		return err
	}
	fields := make([][]byte, len(titles))
	for _, row := range rows {
		for i, text := range row {
			fields[i] = append([]byte{}, text...)
		}
		if err := st.client.Row(fields); err != nil {
			return err
		}
	}
	return nil
}
