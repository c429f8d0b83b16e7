package session

import (
	"fmt"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// utility runs the statements that touch no table.
func (st *statement) utility(node sql.Statement) (tag string, err error) {
	switch n := node.(type) {
	case *sql.Begin:
		return st.control(n)
	case *sql.Deallocate:
		return st.session.deallocate(n)
	case *sql.Close:
		return st.session.closeCursor(n.Name)
	case *sql.Discard:
		return "DISCARD " + n.What, st.discard(n.What)
	case *sql.Checkpoint:
		return "CHECKPOINT", st.Engine.Checkpointer.Checkpoint(&st.Statement)
	case *sql.Set:
		if n.Local && st.session.status == Idle && st.alone {
			st.Warn(pgerr.NoActiveSQLTransaction, "SET LOCAL can only be used in transaction blocks")
		}
		return "SET", st.assign(settings.Assignment{Name: n.Name, Value: n.Value, Reset: n.Default, Local: n.Local})
	case *sql.Reset:
		if n.Name == "" {
			st.Backend.Settings = st.Settings.ResetAll()
			return "RESET", nil
		}
		return "RESET", st.assign(settings.Assignment{Name: n.Name, Reset: true})
	case *sql.Show:
		return "SHOW", st.show(n.Name)
	}
	return "", pgerr.Unsupported(fmt.Sprintf("statement %T", node))
}

func (st *statement) assign(a settings.Assignment) error {
	next, err := st.Settings.With(a)
	if err == nil {
		st.Backend.Settings = next
	}
	return err
}

// asSetConfig recognises SELECT set_config('name', 'value', false), the spelling
// of SET with which every dump begins.
func asSetConfig(n *sql.Select) (a settings.Assignment, ok bool) {
	if len(n.Targets) != 1 || n.Targets[0].Alias != "" || n.From != nil || n.Where != nil || n.Limit != nil || n.Offset != nil {
		return a, false
	}
	call, ok := n.Targets[0].Expr.(*sql.Call)
	if !ok || call.Name != "set_config" || len(call.Args) != 3 {
		return a, false
	}
	var args []string
	for i, kind := range []sql.LiteralKind{sql.String, sql.String, sql.Boolean} {
		literal, ok := call.Args[i].(*sql.Literal)
		if !ok || literal.Kind != kind {
			return a, false
		}
		args = append(args, literal.Text)
	}
	return settings.Assignment{Name: strings.ToLower(args[0]), Value: args[1], Local: args[2] == "true"}, true
}

func (st *statement) setConfig(a settings.Assignment) error {
	if err := st.assign(a); err != nil {
		return err
	}
	_, value, err := st.Backend.Settings.Show(a.Name)
	if err != nil {
		return err
	}
	return st.sendText([]string{"set_config"}, [][]string{{value}})
}

func (st *statement) show(name string) error {
	if name != "" {
		title, value, err := st.Settings.Show(name)
		if err != nil {
			return err
		}
		return st.sendText([]string{title}, [][]string{{value}})
	}
	var rows [][]string
	for _, name := range st.Settings.Names() {
		title, value, err := st.Settings.Show(name)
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
	if err := st.Client.Columns(columns); err != nil {
		return err
	}
	fields := make([][]byte, len(titles))
	for _, row := range rows {
		for i, text := range row {
			fields[i] = append([]byte{}, text...)
		}
		if err := st.Client.Row(fields); err != nil {
			return err
		}
	}
	return nil
}
