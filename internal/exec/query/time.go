package query

import (
	"github.com/tamsim/tamsim/internal/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

func now(c *callSite) slot.Datum { return c.fail(pgerr.Unsupported("the current time")) }

func today(c *callSite) slot.Datum { return now(c) }

func (b *binder) timeArithmetic(name string, pos sql.Pos, x, y expr) expr {
	return b.noOperator(name, pos, x, y)
}
