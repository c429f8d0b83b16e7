package dump

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

// The tables that a [Copy] reads and writes.
const source, target = "source", "target"

// Copy is an INSERT…SELECT of one table's rows into a new table like it, in SQL
// that both tamsim and PostgreSQL take.
type Copy struct {
	Name          string // of the table in the dump
	Rows, Columns int

	Tables []Table  // the source, and the parents of its foreign keys
	Setup  []string // what follows their loading, once

	// Bare makes the target with its NOT NULLs and checks, and the others add to it.
	Bare, Indexes, Keys, Triggers []string
	Insert                        string

	Changes []string // how the copy differs from the dump's table, as sentences
}

// Table is a statement that creates a table, and its rows in COPY's text format.
type Table struct{ Name, Create, File string }

// Extract reads the table of a name from the dump at path, or else the one with the
// most rows. It writes files in dir, and tries its SQL in db, which must be empty.
func Extract(ctx context.Context, path, name, dir string, db *tamsim.DB) (*Copy, error) {
	s, err := readSchema(ctx, path)
	if err != nil {
		return nil, err
	}
	t, err := s.choose(name)
	if err != nil {
		return nil, err
	}
	b := &builder{ctx: ctx, session: db.Session(), schema: s, table: t, Copy: Copy{Name: t.name, Rows: t.rows}}
	defer b.session.Close()
	for whole := t.whole; whole != nil; whole = whole.whole { // a dump does not repeat these for a partition
		t.keys, t.triggers = append(t.keys, whole.keys...), append(t.triggers, whole.triggers...)
	}
	b.addTable(source, t, dir)
	for _, key := range t.keys {
		_, referenced, _ := key.text.cut("REFERENCES") // a table that the dump may lack
		if parent := s.tables[referenced.qualifiedName()]; parent != nil && parent.standIn == "" {
			b.addTable(fmt.Sprint("parent", len(b.extracts)), parent, dir)
		}
	}
	if err := b.loadTables(path); err != nil {
		return nil, err
	}
	if err := b.createTarget(); err != nil {
		return nil, err
	}
	b.addRules()
	for _, name := range slices.Sorted(maps.Keys(s.tables)) {
		if part := s.tables[name]; part.whole.isPartOf(t) && part.hasOwnRules() {
			b.note("The partition %s has rules of its own, which are left out; --table %[1]s has them.", name)
		}
	}
	return &b.Copy, ctx.Err()
}

// builder makes a Copy. It keeps only what has worked on the real rows.
type builder struct {
	Copy
	ctx      context.Context
	session  *tamsim.Session
	schema   *schema
	table    *table
	extracts []*extract
}

func (b *builder) note(format string, args ...any) {
	b.Changes = append(b.Changes, fmt.Sprintf(format, args...))
}

// try runs a statement, and if that works adds it to a list.
func (b *builder) try(list *[]string, statement string) error {
	err := b.session.Run(b.ctx, statement, tamsim.Client{})
	if err == nil {
		*list = append(*list, statement)
	}
	return err
}

func (b *builder) addTable(name string, t *table, dir string) {
	e := &extract{Table: Table{Name: name, File: filepath.Join(dir, name+".txt")}, from: t}
	t.standIn = name
	if t.partitions > 0 {
		b.note("%s is one table, with the rows of all its partitions.", t.name)
	}
	for _, said := range t.storage {
		b.note("%s stores every column in the default way, despite %q.", t.name, said)
	}
	var definitions, replaced []string
	for _, c := range t.columns {
		if c.generated != nil {
			continue
		}
		like := b.schema.likenessOf(c.typ)
		if like.typ != c.typ {
			replaced = append(replaced, fmt.Sprintf("%s (%s) as %s", c.name, c.typ, like.typ))
		}
		e.columns, e.likenesses = append(e.columns, c), append(e.likenesses, like)
		definitions = append(definitions, sql.QuoteIdent(c.name)+" "+like.typ)
	}
	if replaced != nil {
		b.note("%s stores %s.", t.name, strings.Join(replaced, ", "))
	}
	e.Create = fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(definitions, ", "))
	b.extracts, b.Tables = append(b.extracts, e), append(b.Tables, e.Table)
}

func (b *builder) loadTables(path string) error {
	for _, e := range b.extracts {
		if err := os.WriteFile(e.File, nil, 0o600); err != nil {
			return err
		}
	}
	if err := b.schema.writeRows(b.ctx, path, b.extracts); err != nil {
		return err
	}
	for _, e := range b.extracts {
		if err := b.session.Run(b.ctx, e.Create+"; COPY "+e.Name+" FROM "+sql.QuoteLiteral(e.File), tamsim.Client{}); err != nil {
			return fmt.Errorf("the rows of %s do not load: %s (%s)", e.from.name, pgerr.From(err).Message, pgerr.From(err).Context)
		}
	}
	return nil
}

// createTarget makes the target and fills it. The query computes a generated column.
func (b *builder) createTarget() error {
	t := b.table
	var definitions, values []string
	for _, c := range t.columns {
		value, typ := sql.QuoteIdent(c.name), b.schema.likenessOf(c.typ).typ
		if c.generated != nil {
			value = fmt.Sprintf("%s::%s", c.generated.first().text, typ)
			switch {
			case !c.generated.has("STORED"):
				continue
			case b.readsReplaced(c.generated) || b.count(source, value+" IS NULL") < 0:
				b.note("The generated column %s is left out, since tamsim cannot compute it.", c.name)
				continue
			}
			b.note("The generated column %s is computed by the query.", c.name)
		}
		if c.notNull {
			typ += " NOT NULL"
		}
		definitions, values = append(definitions, sql.QuoteIdent(c.name)+" "+typ), append(values, value)
	}
	b.Columns = len(values)
	create := fmt.Sprintf("TABLE %s (%s)", target, strings.Join(definitions, ", "))
	if t.unlogged {
		create = "UNLOGGED " + create
	}
	if err := b.try(&b.Bare, "CREATE "+create+fillfactor(t.options)); err != nil {
		return err
	}
	if b.Columns == len(b.extracts[0].columns) {
		values = []string{"*"}
	}
	b.Insert = fmt.Sprintf("INSERT INTO %s SELECT %s FROM %s", target, strings.Join(values, ", "), source)
	return b.session.Run(b.ctx, b.Insert, tamsim.Client{})
}

// fillfactor returns the one storage parameter of a table or an index that an insert feels.
func fillfactor(p phrase) string {
	if percent := p.after("WITH").inner.after("fillfactor ="); percent.text != "" {
		return fmt.Sprintf(" WITH (fillfactor = %s)", percent.text)
	}
	return ""
}
