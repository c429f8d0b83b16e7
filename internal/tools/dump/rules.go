package dump

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/sql"
)

// addRules gives the target, which has its rows by now, a likeness of each rule.
func (b *builder) addRules() {
	for _, kind := range []struct {
		noun  string
		rules []rule
		add   func(rule) (changes []string, err error)
	}{
		{"check", b.table.checks, b.addCheck}, {"index", b.table.indexes, b.addIndex},
		{"foreign key", b.table.keys, b.addKey}, {"trigger", b.table.triggers, b.addTrigger},
	} {
		for _, r := range kind.rules {
			if changes, err := kind.add(r); err != nil {
				b.note("The %s %s is left out: %s.", kind.noun, r.name, pgerr.From(err).Message)
			} else if changes != nil {
				b.note("The %s %s %s.", kind.noun, r.name, strings.Join(changes, ", and "))
			}
		}
	}
}

// columnsIn returns the table's columns that an expression names.
func (b *builder) columnsIn(p phrase) (names []string) {
	for i, t := range p {
		isType, isFunction := i > 0 && p[i-1].text == ":", i+1 < len(p) && p[i+1].inner != nil && t.text == t.name()
		found := b.columnsIn(t.inner)
		if b.table.column(t.name()) >= 0 && !isType && !isFunction {
			found = []string{t.name()}
		}
		names = append(names, slices.DeleteFunc(found, func(name string) bool { return slices.Contains(names, name) })...)
	}
	return names
}

// readsReplaced reports whether an expression names a column whose values we have changed.
func (b *builder) readsReplaced(p phrase) bool {
	return slices.ContainsFunc(b.columnsIn(p), func(name string) bool {
		return b.schema.likenessOf(b.table.columns[b.table.column(name)].typ).convert != nil
	})
}

// count returns how many rows of a table meet a condition, or -1 if tamsim cannot tell.
func (b *builder) count(table, condition string) int {
	result, err := b.session.Exec(b.ctx, "SELECT count(*) FROM "+table+" WHERE "+condition)
	if err != nil {
		return -1
	}
	rows, _ := strconv.Atoi(result.Rows[0][0]) // a count is a number
	return rows
}

func (b *builder) addCheck(r rule) ([]string, error) {
	const add = "ALTER TABLE " + target + " ADD CHECK "
	if !b.readsReplaced(r.text) && b.try(&b.Bare, add+r.text.first().text) == nil {
		return nil, nil
	}
	tests := []string{"true"}
	for _, name := range b.columnsIn(r.text) {
		tests = append(tests, fmt.Sprintf("(%s IS NULL OR %[1]s IS NOT NULL)", sql.QuoteIdent(name)))
	}
	return []string{"only reads its columns"}, b.try(&b.Bare, add+"("+strings.Join(tests, " AND ")+")")
}

func (b *builder) addIndex(r rule) (changes []string, err error) {
	p := r.text
	if p.take("USING") {
		switch method := p.next().name(); method {
		case "btree":
		case "hash":
			changes = append(changes, "is a B-tree")
		default:
			return nil, fmt.Errorf("nothing is like %s", method)
		}
	}
	if p.take("NULLS NOT DISTINCT") || p.has("NULLS NOT DISTINCT") {
		changes = append(changes, "keeps NULLs distinct")
	}
	if p.has("DEFERRABLE") {
		changes = append(changes, "is checked at once")
	}
	keys, included := p.next().inner, p.after("INCLUDE").inner
	if slices.ContainsFunc(keys.list(), func(key phrase) bool { return len(key) != 1 || key[0].inner != nil }) {
		changes = append(changes, "is on the plain columns, in ascending order")
	}
	if included != nil {
		changes = append(changes, "has its INCLUDE columns in its key")
	}
	if _, predicate, isPartial := p.cut("WHERE"); isPartial {
		// The nearer likeness of a partial index is a whole one, or none.
		if rows := b.count(target, predicate.next().text); rows >= 0 && 2*rows < b.Rows && !b.readsReplaced(p) {
			return nil, fmt.Errorf("it is partial, and holds only %d%% of the rows", 100*rows/b.Rows)
		}
		changes = append(changes, "has every row, though it is partial")
	}
	on := fmt.Sprintf("INDEX ON %s (%s)%s", target, quoteAll(b.columnsIn(slices.Concat(keys, parsePhrase(","), included))), fillfactor(p))
	if r.unique && b.try(&b.Indexes, "CREATE UNIQUE "+on) == nil {
		return changes, nil
	} else if r.unique {
		changes = append(changes, "is not unique")
	}
	return changes, b.try(&b.Indexes, "CREATE "+on)
}

func (b *builder) addKey(r rule) (_ []string, err error) {
	_, p, _ := r.text.cut("REFERENCES")
	name := p.qualifiedName()
	parent, columns := b.schema.tables[name], quoteAll(p.next().inner.names())
	switch {
	case parent == nil:
		return nil, fmt.Errorf("the dump lacks %s", name)
	case p.has("NOT ENFORCED"):
		return nil, fmt.Errorf("it is not enforced")
	case parent.standIn == source:
		name = target
	default:
		name = parent.standIn
		if index := fmt.Sprintf("CREATE UNIQUE INDEX ON %s (%s)", name, columns); !slices.Contains(b.Setup, index) {
			err = b.try(&b.Setup, index)
		}
	}
	add := fmt.Sprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)", target, quoteAll(r.text.first().inner.names()), name, columns)
	for _, option := range []string{"MATCH FULL", "DEFERRABLE INITIALLY DEFERRED"} {
		if p.has(option) {
			add += " " + option
		}
	}
	return nil, cmp.Or(err, b.try(&b.Keys, add))
}

func (b *builder) addTrigger(r rule) ([]string, error) {
	const function = "CREATE FUNCTION do_nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'"
	if !r.text.has("FOR EACH ROW") {
		return nil, fmt.Errorf("it fires only once a statement")
	}
	if !slices.Contains(b.Setup, function) {
		if err := b.try(&b.Setup, function); err != nil {
			return nil, err
		}
	}
	timing, name := r.text.first().text, sql.QuoteIdent(r.name)
	create := fmt.Sprintf("CREATE TRIGGER %s %s INSERT ON %s FOR EACH ROW EXECUTE FUNCTION do_nothing()", name, timing, target)
	if slices.Contains(b.table.disabled, r.name) { // it still counts where a rule looks for triggers
		create += fmt.Sprintf("; ALTER TABLE %s DISABLE TRIGGER %s", target, name)
	}
	return []string{"is an empty " + timing + " trigger"}, b.try(&b.Triggers, create)
}

func quoteAll(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sql.QuoteIdent(name)
	}
	return strings.Join(quoted, ", ")
}
