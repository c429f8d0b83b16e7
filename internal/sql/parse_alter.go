package sql

import "strings"

func (p *parser) alter() Statement {
	a := &Alter{Kind: p.relationKind("ALTER"), IfExists: p.accept("if", "exists")}
	p.refuse(features{"all": "ALL IN TABLESPACE"})
	a.Name = p.relation()
	if a.Kind == Sequence && !p.seesAny("owner", "set", "rename") {
		return &AlterSequence{a.Name, a.IfExists, p.someSequenceOptions()}
	}
	if a.Kind == Table && p.sees("detach", "partition") || (a.Kind == Table || a.Kind == Index) && p.sees("attach", "partition") {
		return p.alterPartition(a)
	}
	a.Actions = list(p, func() Action { return p.action(a.Kind) })
	return a
}

func (p *parser) action(kind RelationKind) Action {
	switch {
	case p.phrase("owner", "to"):
		p.label()
		return &OwnerTo{}
	case kind == Index || kind == Sequence:
	case p.accept("set", "access", "method", "default"):
		return &SetAccessMethod{}
	case p.sees("set", "access") && p.phrase("set", "access", "method"):
		return &SetAccessMethod{p.name().Text}
	case p.sees("set", "("), p.sees("reset", "("):
		reset := p.advance().is("reset")
		return &SetParameters{parenList(p, p.storageParameter), reset}
	case p.phrase("cluster", "on"), p.accept("replica", "identity", "using", "index"):
		return &MarkIndex{p.name().Text}
	case p.accept("set", "without", "cluster"), p.accept("replica", "identity", "full"), p.accept("replica", "identity", "nothing"):
		return &MarkIndex{}
	case kind == MatView:
	case p.sees("enable", "trigger"), p.sees("disable", "trigger"):
		return p.enableTrigger()
	case p.accept("add"):
		p.demand(p.seesConstraint(), "ADD COLUMN")
		return &AddConstraint{p.tableConstraint()}
	case p.accept("drop", "constraint"):
		return &DropConstraint{IfExists: p.accept("if", "exists"), Name: p.name().Text, Cascade: p.cascade()}
	case p.phrase("validate", "constraint"):
		return &ValidateConstraint{p.name().Text}
	case !p.sees("alter", "constraint") && p.accept("alter"):
		p.accept("column")
		return p.columnAction(p.name().Text)
	}
	p.require(otherAlterations[p.tok.spelling()])
	p.unsupported("this form of ALTER " + strings.ToUpper(string(kind)))
	return nil
}

func (p *parser) columnAction(column string) Action {
	switch {
	case p.accept("set", "default"):
		return &SetDefault{column, p.stored(p.expr)}
	case p.accept("drop", "default"):
		return &SetDefault{Column: column}
	case p.accept("set", "not", "null"):
		return &SetNotNull{column, true}
	case p.accept("drop", "not", "null"):
		return &SetNotNull{column, false}
	case p.peek(2).kind == tokInteger && p.accept("set", "statistics"):
		p.advance()
		return &SetStatistics{column}
	case p.accept("add"):
		return &AddIdentity{column, p.identity()}
	}
	p.require(p.tok.isIdent())
	p.unsupported("this form of ALTER COLUMN")
	return nil
}
