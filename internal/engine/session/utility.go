package session

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/ddl"
	"github.com/tamsim/tamsim/internal/engine/exec"
	"github.com/tamsim/tamsim/internal/engine/settings"
	"github.com/tamsim/tamsim/internal/engine/xact"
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
func asSetConfig(n *sql.Select) *settings.Assignment {
	if len(n.Targets) != 1 || n.Targets[0].Alias != "" || n.From != nil || n.Where != nil || n.Limited() {
		return nil
	}
	isLiteral := func(e sql.Expr, kind sql.LiteralKind) bool {
		literal, ok := e.(*sql.Literal)
		return ok && literal.Kind == kind
	}
	call, ok := n.Targets[0].Expr.(*sql.Call)
	if !ok || call.Name != "set_config" || !slices.EqualFunc(call.Args, []sql.LiteralKind{sql.String, sql.String, sql.Boolean}, isLiteral) {
		return nil
	}
	text := func(i int) string { return call.Args[i].(*sql.Literal).Text }
	return &settings.Assignment{Name: strings.ToLower(text(0)), Value: text(1), Local: text(2) == "true"}
}

func (st *statement) planSetConfig(a settings.Assignment) exec.Plan {
	desc := exec.TextDesc("set_config")
	return exec.Plan{Desc: desc, Run: func() (string, error) {
		if err := st.assign(a); err != nil {
			return "", err
		}
		return "SELECT 1", st.sendText(desc, []string{st.Backend.Settings.Text(a.Name)})
	}}
}

// planShow plans to show one setting, or all for the name "".
func (st *statement) planShow(name string) (exec.Plan, error) {
	title, value, err := st.Settings.Show(name)
	desc, rows := exec.TextDesc(title), [][]string{{value}}
	if name == "" {
		desc, rows, err = exec.TextDesc("name", "setting"), nil, nil
		for _, name := range st.Settings.Names() {
			title, value, _ := st.Settings.Show(name) // they all exist
			rows = append(rows, []string{title, value})
		}
	}
	return exec.Plan{Desc: desc, Run: func() (string, error) { return "SHOW", st.sendText(desc, rows...) }}, err
}

func (st *statement) sendText(desc *slot.Desc, rows ...[]string) error {
	_, err := st.Send(desc, exec.TextRows(desc, rows...))
	return err
}

// closeCursor runs CLOSE. The only cursors are the protocol's portals.
func (s *Session) closeCursor(name string) (tag string, err error) {
	if name == "" {
		s.closePortals()
		return "CLOSE CURSOR ALL", nil
	}
	if s.portals[name] == nil {
		return "", pgerr.New(pgerr.InvalidCursorName, `cursor "%s" does not exist`, name)
	}
	s.closePortal(name)
	return "CLOSE CURSOR", nil
}

// discard runs DISCARD, as a pool does for its next user. A plan checks for itself whether it still holds.
func (st *statement) discard(what string) error {
	s := st.session
	if what == "ALL" {
		if s.status != Idle || !st.alone {
			return pgerr.New(pgerr.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
		}
		s.closePortals()
		_, _ = s.deallocate(&sql.Deallocate{}) // only a name can be wrong
		st.Backend.Settings = st.Settings.ResetAll()
	}
	if what == "ALL" || what == "SEQUENCES" {
		st.Backend.ForgetSequences()
	}
	if what == "ALL" || what == "TEMP" {
		return ddl.DropTemp(st.State)
	}
	return nil
}

// planVacuum accepts what a load script ends with. Rows are never deleted, and no
// planner wants statistics.
func (st *statement) planVacuum(n *sql.Vacuum) (exec.Plan, error) {
	if n.Verb == "VACUUM" && (st.session.status != Idle || !st.alone) {
		return exec.Plan{}, pgerr.New(pgerr.ActiveSQLTransaction, "VACUUM cannot run inside a transaction block")
	}
	for _, name := range n.Tables {
		if _, err := st.Relation(name.Unplaced(), xact.Share); err != nil {
			return exec.Plan{}, err
		}
	}
	st.Notice(pgerr.SuccessfulCompletion, "%s does nothing in tamsim", n.Verb)
	return exec.Done(n.Verb), nil
}
