package sql

import "github.com/tamsim/tamsim/internal/base/pgerr"

// References is what a foreign key says after its own columns. Its actions are
// dropped, since no row is ever updated or deleted.
type References struct {
	Table     Name
	Columns   []Name // nil for the primary key
	MatchFull bool
	Deferred  bool // until the commit
}

// references makes c a foreign key.
func (p *parser) references(c *Constraint) {
	p.expect("references")
	r := &References{Table: p.tableName(), Columns: p.optionalNames()}
	if p.sees("match", "partial") {
		failAt(p.pos(), pgerr.New(pgerr.FeatureNotSupported, "MATCH PARTIAL not yet implemented"))
	}
	r.MatchFull = !p.accept("match", "simple") && p.phrase("match", "full")
	for p.accept("on") {
		p.take(p.sees("delete") || p.sees("update"))
		if p.accept("set") {
			p.take(p.sees("null") || p.sees("default"))
			p.optionalNames()
		} else if !p.acceptAny("cascade", "restrict") {
			p.expect("no", "action")
		}
	}
	c.Kind, c.References = ForeignKey, r
	p.keyAttributes(c)
}

// keyAttributes parses when a foreign key is checked, and whether for old rows.
func (p *parser) keyAttributes(c *Constraint) {
	var notDeferrable bool
	for {
		switch pos := p.pos(); {
		case p.accept("not", "deferrable"):
			notDeferrable = true
		case p.accept("initially", "deferred"):
			c.References.Deferred = true
			if notDeferrable {
				failAt(pos, pgerr.New(pgerr.SyntaxError, "constraint declared INITIALLY DEFERRED must be DEFERRABLE"))
			}
		case p.accept("not", "valid"):
			c.NotValid = true
		case p.sees("not", "enforced"):
			p.unsupported("a foreign key that is NOT ENFORCED")
		case !p.acceptAny("deferrable", "enforced") && !p.phrase("initially", "immediate"):
			return
		}
	}
}
