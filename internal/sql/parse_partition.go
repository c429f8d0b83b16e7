package sql

import "github.com/tamsim/tamsim/internal/base/pgerr"

// Strategy is how a table is partitioned.
type Strategy string

// The strategies.
const (
	ByRange Strategy = "range"
	ByList  Strategy = "list"
)

// PartitionBy is PARTITION BY.
type PartitionBy struct {
	Strategy Strategy
	Columns  []Name
}

// PartitionOf is PARTITION OF.
type PartitionOf struct {
	Parent Name
	Bound  Bound
}

// Bound is FOR VALUES or, if it has no Strategy, DEFAULT.
type Bound struct {
	Strategy     Strategy
	In, From, To []*StoredExpr // MINVALUE and MAXVALUE are read as columns' names
	Pos          Pos
}

// AlterPartition is ATTACH PARTITION, to a table or an index, or DETACH PARTITION.
type AlterPartition struct {
	Kind              RelationKind
	Parent, Partition Name
	IfExists, Detach  bool
	Bound             Bound // of a table that is attached
}

func (*AlterPartition) statement() {}

func (p *parser) partitionBy() *PartitionBy {
	if !p.phrase("partition", "by") {
		return nil
	}
	p.refuse(features{"hash": "hash partitioning"})
	word := p.name()
	by := &PartitionBy{Strategy(word.Text), parenList(p, p.keyColumn)}
	failIf(by.Strategy != ByRange && by.Strategy != ByList, word.Pos, pgerr.InvalidParameterValue, `unrecognized partitioning strategy "%s"`, word.Text)
	return by
}

func (p *parser) keyColumn() Name {
	p.refuseIf(p.sees("(") || p.seesCall(), "an expression as a partition key")
	column := p.name()
	p.refuse(features{"collate": ""})
	p.refuseIf(p.tok.isName(), "an operator class")
	return column
}

func (p *parser) bound() Bound {
	b := Bound{Pos: p.pos()}
	if p.accept("default") {
		return b
	}
	p.expect("for", "values")
	p.refuse(features{"with": "hash partitioning"})
	values := func() []*StoredExpr {
		return parenList(p, func() *StoredExpr { return p.stored(p.exprNoQuery) })
	}
	b.Pos = p.pos()
	if p.accept("in") {
		b.Strategy, b.In = ByList, values()
		return b
	}
	p.expect("from")
	b.Strategy, b.From = ByRange, values()
	p.expect("to")
	b.To = values()
	return b
}

func (p *parser) alterPartition(a *Alter) *AlterPartition {
	n := &AlterPartition{Kind: a.Kind, Parent: a.Name, IfExists: a.IfExists, Detach: p.advance().is("detach")}
	p.expect("partition")
	n.Partition = p.tableName()
	if n.Detach {
		p.refuse(features{"concurrently": "DETACH PARTITION CONCURRENTLY", "finalize": "DETACH PARTITION FINALIZE"})
	} else if n.Kind == Table {
		n.Bound = p.bound()
	}
	return n
}
