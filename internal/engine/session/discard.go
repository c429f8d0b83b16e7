package session

import (
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/ddl"
	"github.com/tamsim/tamsim/internal/sql"
)

// What a pool runs before it gives a connection to its next user.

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

// discard runs DISCARD. A plan checks for itself whether it still holds.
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
