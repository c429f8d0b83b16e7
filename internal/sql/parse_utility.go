package sql

import (
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

func (p *parser) script() []Statement {
	var all []Statement
	for p.tok.kind != tokEnd {
		if !p.accept(";") {
			all = append(all, p.statement())
			p.require(p.seesEnd())
		}
	}
	return all
}

func (p *parser) statement() Statement {
	if p.phrase("insert", "into") { // first, since a script may have millions
		return p.insert()
	}
	if inert := p.inert(); inert != nil {
		return inert
	}
	switch {
	case p.sees("create", "index"), p.sees("create", "unique"):
		return p.createIndex()
	case p.accept("create", "function"):
		return p.createFunction()
	case p.accept("create", "trigger"):
		return p.createTrigger()
	case p.accept("create"):
		return p.createRelation()
	case p.phrase("refresh", "materialized", "view"):
		p.refuse(features{"concurrently": "REFRESH MATERIALIZED VIEW CONCURRENTLY"})
		return &Refresh{Name: p.tableName(), NoData: p.withNoData()}
	case p.accept("drop", "function"):
		return &DropFunction{IfExists: p.accept("if", "exists"), Functions: list(p, p.signature), Cascade: p.cascade()}
	case p.accept("drop", "trigger"):
		return p.dropTrigger()
	case p.accept("drop"):
		return p.drop()
	case p.accept("truncate"):
		return p.truncate()
	case p.accept("alter"):
		return p.alter()
	case p.seesAny("vacuum", "analyze", "analyse"):
		return p.vacuum()
	case p.accept("copy"):
		return p.copy()
	case p.accept("explain"):
		return p.explain()
	case p.accept("checkpoint"):
		return &Checkpoint{}
	case p.accept("set"):
		return p.set()
	case p.accept("show"):
		return &Show{p.settingOrAll()}
	case p.accept("reset"):
		return &Reset{p.settingOrAll()}
	case p.accept("deallocate"):
		p.accept("prepare")
		return &Deallocate{p.nameOrAll()}
	case p.accept("close"):
		return &Close{p.nameOrAll()}
	case p.accept("discard", "temporary"):
		return &Discard{"TEMP"}
	case p.accept("discard"):
		what := p.takeAny("all", "plans", "sequences", "temp")
		return &Discard{strings.ToUpper(what.text)}
	case p.accept("begin"):
		p.acceptAny("work", "transaction")
		return p.begin("BEGIN")
	case p.phrase("start", "transaction"):
		return p.begin("START TRANSACTION")
	case p.acceptAny("commit", "end"):
		p.transactionEnd()
		return &Commit{}
	case p.acceptAny("rollback", "abort"):
		p.transactionEnd()
		return &Rollback{}
	}
	p.refuse(otherStatements)
	return p.query()
}

func (p *parser) nameOrAll() string {
	if p.accept("all") {
		return ""
	}
	return p.name().Text
}

// begin accepts the transaction modes that ask for what tamsim always does.
func (p *parser) begin(tag string) *Begin {
	for {
		switch {
		case p.phrase("isolation", "level"):
			p.refuse(features{"serializable": "", "repeatable": "REPEATABLE READ"})
			p.expect("read")
			p.takeAny("committed", "uncommitted")
		case p.accept("read"):
			p.refuse(features{"only": "READ ONLY"})
			p.expect("write")
		case p.accept("deferrable"), p.phrase("not", "deferrable"):
		default:
			return &Begin{tag}
		}
		if p.accept(",") {
			p.require(p.tok.isIdent())
		}
	}
}

func (p *parser) transactionEnd() {
	p.acceptAny("work", "transaction")
	p.refuse(features{"to": "SAVEPOINT", "prepared": "a prepared transaction"})
	if p.accept("and") {
		p.refuse(features{"chain": "AND CHAIN"})
		p.expect("no", "chain")
	}
}

// seesAssignment reports whether the next word, keyword or not, begins a setting's name.
func (p *parser) seesAssignment() bool {
	next := p.peek(1)
	return !p.sees("role") && (next.is(".") || next.is("=") || next.is("to"))
}

func (p *parser) set() *Set {
	s := &Set{}
	if !p.seesAssignment() {
		s.Local = p.sees("local")
		p.acceptAny("local", "session")
	}
	p.refuseIf(p.sees("session", "authorization"), "SET SESSION AUTHORIZATION")
	if !p.seesAssignment() {
		p.refuse(otherSets)
	}
	switch {
	case p.accept("time", "zone"):
		p.refuse(features{"interval": "a time zone given as an interval"})
		s.Name, s.Default = "timezone", p.accept("local")
	case !p.seesAssignment() && p.accept("names"):
		s.Name, s.Default = "client_encoding", p.seesEnd()
	default:
		s.Name = p.setting()
		p.refuse(features{"from": "SET FROM CURRENT"})
		p.takeAny("to", "=")
	}
	s.Default = s.Default || p.accept("default")
	if !s.Default {
		values := list(p, p.settingValue)
		failIf(len(values) > 1 && !listSettings[s.Name], 0, pgerr.InvalidParameterValue, "SET %s takes only one argument", s.Name)
		s.Value = strings.Join(values, ", ")
	}
	return s
}

func (p *parser) setting() string {
	parts := []string{p.name().Text}
	for p.accept(".") {
		parts = append(parts, p.name().Text)
	}
	return lowerASCII(strings.Join(parts, "."))
}

func (p *parser) settingOrAll() string {
	switch {
	case p.accept("all"):
		return ""
	case p.accept("time", "zone"):
		return "timezone"
	case p.accept("transaction", "isolation", "level"):
		return "transaction_isolation"
	case p.accept("session", "authorization"):
		return "session_authorization"
	}
	return p.setting()
}

func (p *parser) seesNumber() bool { return p.tok.isNumber() || p.seesAny("-", "+") }

func (p *parser) signedNumber() string {
	if p.accept("-") {
		return "-" + p.take(p.tok.isNumber()).text
	}
	p.accept("+")
	return p.take(p.tok.isNumber()).text
}

// settingValue parses a number, a string or a word.
func (p *parser) settingValue() string {
	if p.seesNumber() {
		return p.signedNumber()
	}
	word := p.tok.isIdent() && !reserved[p.tok.spelling()] || p.seesAny("true", "false", "on")
	return p.take(word || p.tok.kind == tokString).text
}

var explainable = wordSet(`select values table with ( insert update delete merge declare execute
	create refresh copy`)

func (p *parser) explain() *Explain {
	e := &Explain{}
	if p.sees("(") && !p.peek(1).startsQuery() && !p.peek(1).is("(") {
		for _, o := range parenList(p, p.option) {
			e.apply(o)
		}
	} else {
		e.Analyze = p.acceptAny("analyze", "analyse")
		p.accept("verbose")
	}
	p.require(explainable[p.tok.spelling()])
	e.Statement = p.statement()
	switch e.Statement.(type) {
	case *CreateTable, *CreateIndex, *CreateSequence:
		p.syntaxError() // of all that CREATE makes, only a query has a plan
	}
	return e
}

// apply takes an option in parentheses. Those that only choose details of
// PostgreSQL's report are checked and dropped: ours always has the counters.
func (e *Explain) apply(o Option) {
	switch o.Name {
	case "analyze", "analyse":
		e.Analyze = o.boolean()
	case "timing", "summary":
		e.NoTiming = !o.boolean() || e.NoTiming
	case "verbose", "costs", "buffers", "wal", "settings", "memory":
		o.boolean()
	case "format":
		e.JSON = o.Value == "json"
		refuseAt(o.Value != "text" && !e.JSON, o.Pos, "an EXPLAIN format other than text and JSON")
	case "serialize", "generic_plan":
		failAt(o.Pos, pgerr.Unsupported("EXPLAIN option "+strings.ToUpper(o.Name)))
	default:
		failAt(o.Pos, pgerr.New(pgerr.SyntaxError, `unrecognized EXPLAIN option "%s"`, o.Name))
	}
}

func (o Option) boolean() bool {
	value := lowerASCII(o.Value)
	on := o.Kind == OptionNone || value == "true" || value == "on" || o.Kind == OptionNumber && value == "1"
	off := value == "false" || value == "off" || o.Kind == OptionNumber && value == "0"
	failIf(!on && !off, 0, pgerr.SyntaxError, "%s requires a Boolean value", o.Name)
	return on
}
