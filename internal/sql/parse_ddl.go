package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// relationKind parses what verb is to work on.
func (p *parser) relationKind(verb string) RelationKind {
	if kind, ok := otherObjects[p.tok.spelling()]; ok {
		p.unsupported(verb + " " + cmp.Or(kind, strings.ToUpper(p.tok.text)))
	}
	switch {
	case p.phrase("materialized", "view"):
		return MatView
	case p.accept("index"):
		return Index
	case p.accept("sequence"):
		return Sequence
	}
	p.expect("table")
	return Table
}

func (p *parser) createRelation() Statement {
	var rel NewRelation
	if p.acceptAny("local", "global") {
		p.require(p.seesAny("temp", "temporary"))
	}
	rel.Temporary = p.acceptAny("temp", "temporary")
	rel.Unlogged = !rel.Temporary && p.accept("unlogged")
	p.require(!p.sees("index") && (!rel.Temporary || !p.sees("materialized")))
	kind := p.relationKind("CREATE")
	rel.IfNotExists = p.ifNotExists()
	rel.Name = p.tableName()
	if kind == Sequence {
		return &CreateSequence{rel, p.sequenceOptions()}
	}
	p.refuse(features{"of": "a typed table"})
	// Names without types can only be for the columns of a query.
	onlyNames := p.peek(1).isName() && (p.peek(2).is(",") || p.peek(2).is(")"))
	if kind == Table && p.seesAny("partition", "(") && !onlyNames {
		return p.createTable(rel)
	}
	return p.createTableAs(rel, kind)
}

func (p *parser) ifNotExists() bool { return p.sees("if", "not") && p.phrase("if", "not", "exists") }

// createTable parses what follows the name. A partition's columns have no types:
// they only add to the parent's.
func (p *parser) createTable(rel NewRelation) *CreateTable {
	t := &CreateTable{TableHead: TableHead{NewRelation: rel}}
	if p.phrase("partition", "of") {
		t.PartitionOf = &PartitionOf{Parent: p.tableName()}
	}
	if p.sees("(") {
		p.tableElements(t)
	}
	if t.PartitionOf != nil {
		t.PartitionOf.Bound = p.bound()
	} else {
		p.refuse(features{"inherits": ""})
	}
	t.PartitionBy = p.partitionBy()
	p.storageClauses(&t.TableHead)
	return t
}

func (p *parser) createTableAs(rel NewRelation, kind RelationKind) *CreateTableAs {
	as := &CreateTableAs{TableHead: TableHead{NewRelation: rel}, MatView: kind == MatView, Columns: p.optionalNames()}
	p.storageClauses(&as.TableHead)
	p.expect("as")
	p.refuse(features{"execute": ""})
	start := p.tok.start
	as.QueryPos = p.pos()
	as.Query = p.query()
	as.QueryText = p.sourceFrom(start)
	as.NoData = p.withNoData()
	failIf(as.MatView && as.Unlogged, 0, pgerr.FeatureNotSupported, "materialized views cannot be unlogged")
	return as
}

func (p *parser) withNoData() bool {
	return !p.accept("with", "data") && p.phrase("with", "no", "data")
}

// storageClauses parses what follows a new table's columns.
func (p *parser) storageClauses(head *TableHead) {
	if p.accept("using") {
		head.Using = p.name().Text
	}
	if !p.phrase("without", "oids") {
		head.Parameters = p.withParameters()
	}
	switch {
	case !p.phrase("on", "commit"):
	case p.accept("drop"):
		head.OnCommit = DropTable
	case p.phrase("delete", "rows"):
		head.OnCommit = DeleteRows
	default:
		p.expect("preserve", "rows")
		head.OnCommit = PreserveRows
	}
	p.refuse(features{"tablespace": ""})
}

func (p *parser) withParameters() []Option {
	if !p.accept("with") {
		return nil
	}
	return parenList(p, p.storageParameter)
}

func (p *parser) storageParameter() Option {
	o := Option{Pos: p.pos(), Name: p.setting()}
	if p.accept("=") {
		o.Kind, o.Value = OptionString, p.settingValue()
	}
	return o
}

func (p *parser) createIndex() *CreateIndex {
	p.expect("create")
	c := &CreateIndex{Unique: p.accept("unique")}
	p.expect("index")
	p.refuse(features{"concurrently": "CREATE INDEX CONCURRENTLY"})
	c.IfNotExists = p.ifNotExists()
	if c.IfNotExists || !p.sees("on") {
		c.Name = p.name().Text
	}
	p.expect("on")
	c.Table = p.relation()
	if p.accept("using") {
		c.Using = p.name().Text
	}
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		p.indexColumn(c)
	}
	p.expect(")")
	p.refuse(features{"include": ""})
	p.nullsDistinct()
	c.Parameters = p.withParameters()
	p.refuse(features{"tablespace": "", "where": "a partial index"})
	return c
}

func (p *parser) indexColumn(c *CreateIndex) {
	p.refuseIf(p.sees("(") || p.seesCall(), "an index on an expression")
	c.Columns = append(c.Columns, p.name())
	if p.tok.isName() && !p.sees("nulls") {
		p.accept("pg_catalog", ".")
		p.demand(slices.Contains([]string{"text_pattern_ops", "varchar_pattern_ops", "bpchar_pattern_ops"}, p.tok.text), "an operator class")
		c.Classes = append(c.Classes, Class{len(c.Columns) - 1, p.advance().text})
	}
	p.refuse(features{"collate": "", "desc": "a descending index"})
	p.accept("asc")
	p.refuseIf(p.sees("nulls", "first"), "NULLS FIRST")
	p.phrase("nulls", "last")
}

func (p *parser) nullsDistinct() {
	p.refuseIf(p.sees("nulls", "not"), "NULLS NOT DISTINCT")
	p.phrase("nulls", "distinct")
}

func (p *parser) drop() *Drop {
	d := &Drop{Kind: p.relationKind("DROP")}
	p.refuse(features{"concurrently": "DROP INDEX CONCURRENTLY"})
	d.IfExists = p.accept("if", "exists")
	d.Names = list(p, p.tableName)
	d.Cascade = p.cascade()
	return d
}

func (p *parser) cascade() bool { return !p.accept("restrict") && p.accept("cascade") }

func (p *parser) truncate() *Truncate {
	p.accept("table")
	t := &Truncate{Names: list(p, p.relation)}
	t.RestartIdentity = !p.phrase("continue", "identity") && p.phrase("restart", "identity")
	t.Cascade = p.cascade()
	return t
}

func (p *parser) vacuum() *Vacuum {
	v, flags := &Vacuum{Verb: "ANALYZE"}, []string{"verbose"}
	if p.advance().is("vacuum") {
		v.Verb, flags = "VACUUM", []string{"full", "freeze", "verbose", "analyze", "analyse"}
	}
	if p.sees("(") {
		parenList(p, p.option)
	} else {
		for _, flag := range flags {
			p.accept(flag)
		}
	}
	if !p.seesEnd() {
		v.Tables = list(p, func() Name {
			table := p.relation()
			p.optionalNames()
			return table
		})
	}
	return v
}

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
		return new(p.tableConstraint())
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
