package dump

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/internal/base/suggest"
)

// schema is what a dump declares, by qualified name.
type schema struct {
	tables  map[string]*table
	domains map[string]string         // the base type
	records map[string]phrase         // a composite type's columns
	enums   map[string]map[string]int // a number for each label that the rows have shown

	hasInserts bool
}

func newSchema() *schema {
	return &schema{tables: map[string]*table{}, domains: map[string]string{}, records: map[string]phrase{}, enums: map[string]map[string]int{}}
}

type table struct {
	name       string
	unlogged   bool
	options    phrase // all that follows its name
	columns    []column
	rows       int    // with those of its partitions
	whole      *table // that this is a partition of
	partitions int
	standIn    string // the name of the table that has its rows in the copy, if any

	checks, indexes, keys, triggers []rule

	disabled []string // the names of triggers
	storage  []string // what is said about how columns are stored
}

type column struct {
	name, typ string
	notNull   bool
	generated phrase // what follows GENERATED ALWAYS AS, unless that is IDENTITY
}

// A rule is a check, an index, a foreign key or a trigger.
type rule struct {
	name   string
	text   phrase // what follows the name, or the kind of constraint
	unique bool
}

func (t *table) column(name string) int {
	return slices.IndexFunc(t.columns, func(c column) bool { return c.name == name })
}

// ofInterest spares us the picking apart of all other statements.
var ofInterest = regexp.MustCompile(`^(COPY|ALTER TABLE|CREATE (UNLOGGED |UNIQUE |CONSTRAINT )?(TABLE|INDEX|TRIGGER|TYPE|DOMAIN)) `)

// readSchema is the first pass.
func readSchema(ctx context.Context, path string) (*schema, error) {
	s := newSchema()
	return s, readFile(ctx, path, func(f *file, statement string) error {
		s.hasInserts = s.hasInserts || strings.HasPrefix(statement, "INSERT INTO")
		if !ofInterest.MatchString(statement) {
			return nil
		}
		p := parsePhrase(statement)
		if !p.take("COPY") {
			return s.declare(p)
		}
		rows, err := f.rows(nil)
		for t := s.tables[p.qualifiedName()]; t != nil; t = t.whole {
			t.rows += rows
		}
		return err
	})
}

func (s *schema) declare(p phrase) error {
	unlogged, unique := p.has("CREATE UNLOGGED"), p.has("CREATE UNIQUE")
	switch {
	case p.take("CREATE TABLE"), p.take("CREATE UNLOGGED TABLE"):
		name := p.qualifiedName()
		return s.createTable(&table{name: name, unlogged: unlogged, options: p}, p)
	case p.take("ALTER TABLE"):
		t := s.takeTable(&p)
		s.alterTable(t, p)
	case p.take("CREATE INDEX"), p.take("CREATE UNIQUE INDEX"):
		name := p.next().name()
		p.take("ON")
		t := s.takeTable(&p)
		t.indexes = append(t.indexes, rule{name, p, unique})
	case p.take("CREATE TRIGGER"), p.take("CREATE CONSTRAINT TRIGGER"):
		name := p.next().name()
		if events, rest, _ := p.cut("ON"); events.has("INSERT") {
			t := s.takeTable(&rest)
			t.triggers = append(t.triggers, rule{name: name, text: p})
		}
	case p.take("CREATE DOMAIN"):
		name := p.qualifiedName()
		p.take("AS")
		s.domains[name] = typeOf(p)
	case p.take("CREATE TYPE"):
		if name := p.qualifiedName(); p.take("AS ENUM") {
			s.enums[name] = map[string]int{}
		} else {
			s.records[name] = p.after("AS").inner
		}
	}
	return nil
}

// takeTable takes a table's name. What is said of another kind of relation goes
// to a table that nobody reads.
func (s *schema) takeTable(p *phrase) *table {
	p.take("ONLY")
	return cmp.Or(s.tables[p.qualifiedName()], &table{})
}

func (s *schema) createTable(t *table, p phrase) error {
	if s.tables[t.name] != nil {
		return fmt.Errorf("it creates %s twice, as a dump of several databases does; %s", t.name, howToDump)
	}
	s.tables[t.name] = t
	for _, item := range p.after("INHERITS").inner.list() {
		parent := s.takeTable(&item)
		t.columns, t.checks = append(t.columns, parent.columns...), append(t.checks, parent.checks...)
	}
	var items []phrase
	if p.take("OF") {
		items = s.records[p.qualifiedName()].list()
	}
	for _, item := range append(items, p.next().inner.list()...) {
		if t.addConstraint(item) {
			continue
		}
		if slices.ContainsFunc([]string{"PRIMARY KEY", "UNIQUE", "REFERENCES", "CHECK"}, item.has) {
			return fmt.Errorf("pg_dump did not write its table %s; restore it, and %s", t.name, howToDump)
		}
		name := item.next().name()
		c := column{name: name, typ: typeOf(item), notNull: item.has("NOT NULL")}
		if !item.has("AS IDENTITY") {
			_, c.generated, _ = item.cut("GENERATED ALWAYS AS")
		}
		if i := t.column(c.name); i < 0 {
			t.columns = append(t.columns, c)
		} else if c.notNull {
			t.columns[i].notNull = true
		}
	}
	return nil
}

// typeOf returns the type with which a column's definition starts.
func typeOf(p phrase) string {
	for _, word := range []string{"COLLATE", "DEFAULT", "CONSTRAINT", "NOT", "GENERATED"} {
		p, _, _ = p.cut(word)
	}
	return p.String()
}

// addConstraint reports whether p was a table's constraint.
func (t *table) addConstraint(p phrase) bool {
	name := "without a name"
	if p.take("CONSTRAINT") {
		name = p.next().name()
	}
	switch {
	case p.take("CHECK"):
		t.checks = append(t.checks, rule{name: name, text: p})
	case p.take("PRIMARY KEY"), p.take("UNIQUE"):
		t.indexes = append(t.indexes, rule{name, p, true})
	case p.take("EXCLUDE USING"):
		t.indexes = append(t.indexes, rule{name: name, text: append(parsePhrase("USING"), p...)})
	case p.take("FOREIGN KEY"):
		t.keys = append(t.keys, rule{name: name, text: p})
	case p.take("NOT NULL"):
		if i := t.column(p.next().name()); i >= 0 && !p.has("NOT VALID") {
			t.columns[i].notNull = true
		}
	default:
		return false
	}
	return true
}

func (s *schema) alterTable(t *table, p phrase) {
	switch {
	case p.take("ADD"):
		t.addConstraint(p)
	case p.take("ATTACH PARTITION"):
		if part := s.takeTable(&p); !t.isPartOf(part) {
			part.whole = t
			t.partitions++
			// Older dumps attach a partition after its rows.
			for ; t != nil; t = t.whole {
				t.rows += part.rows
			}
		}
	case p.take("DISABLE TRIGGER"), p.take("ENABLE REPLICA TRIGGER"):
		t.disabled = append(t.disabled, p.next().name())
	case p.take("ALTER COLUMN") && (p.has("SET STORAGE") || p.has("SET COMPRESSION")):
		t.storage = append(t.storage, p.String())
	}
}

// hasOwnRules reports whether a partition has more than its parent gives it. A dump
// repeats only the parent's checks and indexes.
func (t *table) hasOwnRules() bool {
	return len(t.keys)+len(t.triggers) > 0 || len(t.checks) > len(t.whole.checks) || len(t.indexes) > len(t.whole.indexes)
}

// isPartOf reports whether t is whole itself, or one of its partitions at any depth.
func (t *table) isPartOf(whole *table) bool {
	return t != nil && (t == whole || t.whole.isPartOf(whole))
}

// choose returns the table of a name, which may lack its schema, or else the one with the most rows.
func (s *schema) choose(name string) (*table, error) {
	var names []string
	var matches []*table
	for _, qualified := range slices.Sorted(maps.Keys(s.tables)) {
		t := s.tables[qualified]
		_, short, _ := strings.Cut(qualified, ".")
		spellings := []string{name, parsePhrase(name).String()}
		if name == "" && t.whole == nil || slices.Contains(spellings, qualified) || slices.Contains(spellings, short) {
			matches = append(matches, t)
		}
		names = append(names, qualified, short)
	}
	switch meant := suggest.Closest(name, names); {
	case len(s.tables) == 0:
		return nil, errors.New("it creates no table, so it is not a plain dump with both schema and data; " + howToDump)
	case len(matches) == 0 && meant != "":
		return nil, fmt.Errorf("it has no table %s; perhaps you meant %s", name, meant)
	case len(matches) == 0:
		return nil, fmt.Errorf("it has no table %s", name)
	case len(matches) > 1 && name != "":
		return nil, fmt.Errorf("it has both %s and %s; give --table with the schema", matches[0].name, matches[1].name)
	}
	t := slices.MaxFunc(matches, func(a, b *table) int { return cmp.Compare(a.rows, b.rows) })
	switch {
	case t.rows > 0:
		return t, nil
	case s.hasInserts:
		return nil, errors.New("its rows are INSERT statements, and we need a dump without --inserts; " + howToDump)
	}
	return nil, fmt.Errorf("it has no rows of %s, and we need a dump with data; %s", cmp.Or(name, "any table"), howToDump)
}
