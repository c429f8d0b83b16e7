package partition

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/catalog"
	"github.com/tamsim/tamsim/internal/engine/query"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/slot"
)

// bounder makes the bound of one new partition.
type bounder struct {
	schema *catalog.Schema
	parent *catalog.Table
	name   string
	env    *query.Env // in which its values are computed
}

// New is transformPartitionBound and check_new_partition_bound: it returns what
// would make the named table a partition of parent, if the bound is free.
func New(schema *catalog.Schema, parent *catalog.Table, name string, written sql.Bound, env *query.Env) (*catalog.Partition, error) {
	b := bounder{schema, parent, name, env}
	switch strategy := parent.PartitionKey.Strategy; {
	case written.Strategy == "":
		if other := schema.DefaultPartition(parent.Name); other != nil {
			return nil, sql.At(written.Pos, pgerr.New(pgerr.InvalidObjectDefinition, `partition "%s" conflicts with existing default partition "%s"`, name, other.Name))
		}
		return &catalog.Partition{Parent: parent.Name, Bound: "DEFAULT", Spans: []catalog.Span{{}}}, nil
	case written.Strategy != strategy:
		return nil, sql.At(written.Pos, pgerr.New(pgerr.InvalidTableDefinition, "invalid bound specification for a %s partition", strategy))
	case strategy == sql.ByList:
		return b.list(written.In)
	}
	return b.between(written.From, written.To)
}

func (b bounder) list(values []*sql.StoredExpr) (*catalog.Partition, error) {
	p := &catalog.Partition{Parent: b.parent.Name}
	var texts []string
	seen := map[string]bool{}
	for _, e := range values {
		key, text, err := b.value(e, 0)
		if err != nil {
			return nil, err
		}
		if seen[string(key)] {
			continue
		}
		seen[string(key)] = true
		if other, _ := b.schema.PartitionIn(p.Parent, only(key)); other != nil {
			return nil, b.overlaps(other, e)
		}
		p.Spans, texts = append(p.Spans, only(key)), append(texts, text)
	}
	slices.SortFunc(p.Spans, func(x, y catalog.Span) int { return bytes.Compare(x.From, y.From) })
	p.Bound = "FOR VALUES IN " + parenthesized(texts)
	return p, nil
}

func (b bounder) between(from, to []*sql.StoredExpr) (*catalog.Partition, error) {
	lower, lowerErr := b.edge("FROM", from)
	upper, upperErr := b.edge("TO", to)
	if err := cmp.Or(lowerErr, upperErr); err != nil {
		return nil, err
	}
	if bytes.Compare(lower.key, upper.key) >= 0 {
		return nil, sql.At(lower.differing(upper.key).Pos, pgerr.New(pgerr.InvalidObjectDefinition, `empty range bound specified for partition "%s"`, b.name)).
			WithDetail("Specified lower bound %s is greater than or equal to upper bound %s.", lower.text, upper.text)
	}
	span := catalog.Span{From: lower.key, To: upper.key}
	if other, theirs := b.schema.PartitionIn(b.parent.Name, span); other != nil {
		if holds(theirs, lower.key) {
			return nil, b.overlaps(other, lower.differing(theirs.From))
		}
		return nil, b.overlaps(other, upper.differing(theirs.From))
	}
	return &catalog.Partition{Parent: b.parent.Name, Bound: "FOR VALUES FROM " + lower.text + " TO " + upper.text, Spans: []catalog.Span{span}}, nil
}

func (b bounder) overlaps(other *catalog.Table, at *sql.StoredExpr) error {
	return sql.At(at.Pos, pgerr.New(pgerr.InvalidObjectDefinition, `partition "%s" would overlap partition "%s"`, b.name, other.Name))
}

var infinities = map[string]byte{"MINVALUE": minValue, "MAXVALUE": maxValue}

// edge is one end of a range.
type edge struct {
	key    []byte
	text   string // as SQL
	values []*sql.StoredExpr
	ends   []int // of each value's part of the key
}

// differing returns the value at which the edge first differs from another key.
func (e edge) differing(other []byte) *sql.StoredExpr {
	i := slices.IndexFunc(e.ends, func(end int) bool { return !bytes.HasPrefix(other, e.key[:end]) })
	return e.values[max(i, 0)]
}

func (b bounder) edge(clause string, values []*sql.StoredExpr) (result edge, err error) {
	if len(values) != len(b.parent.PartitionKey.Columns) {
		return edge{}, pgerr.New(pgerr.InvalidTableDefinition, "%s must specify exactly one value per partitioning column", clause)
	}
	var texts []string
	for i, e := range values {
		text := strings.ToUpper(e.Text)
		tag, infinite := infinities[text]
		part := []byte{tag}
		if !infinite {
			part, text, err = b.value(e, i)
		}
		if err != nil {
			return edge{}, err
		}
		if part[0] == null {
			return edge{}, pgerr.New(pgerr.InvalidObjectDefinition, "cannot specify NULL in range bound")
		}
		if i > 0 && text != texts[i-1] {
			if _, follows := infinities[texts[i-1]]; follows {
				return edge{}, sql.At(e.Pos, pgerr.New(pgerr.DatatypeMismatch, "every bound following %[1]s must also be %[1]s", texts[i-1]))
			}
		}
		result.key = append(result.key, part...)
		result.ends, texts = append(result.ends, len(result.key)), append(texts, text)
	}
	result.text, result.values = parenthesized(texts), values
	return result, nil
}

// value returns a value for the ith column of the key, as a key and as SQL.
func (b bounder) value(e *sql.StoredExpr, i int) (key []byte, text string, err error) {
	column := b.parent.Desc().Column(b.parent.PartitionKey.Columns[i])
	d, err := query.BoundValue(e.Expr, column, b.env)
	if err != nil || d.IsNull() {
		return []byte{null}, "NULL", err
	}
	return appendValue(nil, column.Type, d), literal(column.Type, d), nil
}

// literal quotes a value, unless it would be read as its own type without.
func literal(t slot.Type, d slot.Datum) string {
	text := string(t.AppendText(nil, d))
	switch base := t.Base(); {
	case base == slot.Bool:
		return map[bool]string{true: "true", false: "false"}[d.Bool()]
	case text == "" || text[0] == '-':
	case base == slot.Int4, base == slot.Numeric && strings.Contains(text, "."):
		return text
	}
	return sql.QuoteLiteral(text)
}

func parenthesized(texts []string) string { return "(" + strings.Join(texts, ", ") + ")" }
