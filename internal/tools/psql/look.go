package psql

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/inspect"
	"github.com/tamsim/tamsim/slot"
)

// The meta-commands of this file look inside the database, and so need more of a
// session than SQL.

// inside returns the engine's side of the session, or nil if it is not tamsim's own.
func (s *Shell) inside() *session.Session {
	own, _ := s.session.(*tamsim.Session)
	return (*session.Session)(own)
}

// look runs \d, \page or \wal.
func (s *Shell) look(ctx context.Context, name, args string) error {
	args = strings.TrimSpace(strings.TrimSuffix(args, ";"))
	switch {
	case s.inside() == nil:
		return pgerr.Unsupported("meta-command " + name + " in this session")
	case name == `\page`:
		return s.showPage(ctx, args)
	case name == `\wal`:
		return s.showWAL(ctx, args)
	}
	return s.describe(ctx, args)
}

// The arguments of each. Within quotes, a name may have spaces.
var (
	describeForm = regexp.MustCompile(`^((?:"[^"]*"|\S)*)$`)
	pageForm     = regexp.MustCompile(`^((?:"[^"]*"|\S)+)(?:\s+(\d+))?(\s+(?:--)?hex)?$`)
)

func usage(form string) error { return pgerr.New(pgerr.SyntaxError, "the form is %s", form) }

// relationName reads a name as SQL does.
func relationName(word string) (sql.Name, error) {
	if name, err := sql.ParseName(word); err == nil {
		return name, nil
	}
	return sql.Name{}, pgerr.New(pgerr.InvalidName, "%s is not the name of a relation", word)
}

func (s *Shell) describe(ctx context.Context, args string) error {
	var d session.Description
	name, err := relationName(args)
	switch {
	case args == "":
		d, err = s.inside().Relations(ctx)
	case !describeForm.MatchString(args):
		return usage(`\d [NAME]`)
	case err == nil:
		d, err = s.inside().Describe(ctx, name)
	}
	if err != nil {
		return err
	}
	p := printer{Options: s.options, result: &result{held: d.Rows, widths: make([]int, len(d.Columns))}}
	for _, name := range d.Columns {
		p.result.columns = append(p.result.columns, slot.Column{Name: name, Type: slot.Text})
	}
	text := string(p.appendHeld(nil))
	if !p.TuplesOnly {
		text = printable(d.Title) + "\n" + text + printable(d.Remarks) + "\n"
	}
	_, err = fmt.Fprint(s.stdout, text)
	return err
}

func (s *Shell) showPage(ctx context.Context, args string) error {
	match := pageForm.FindStringSubmatch(args)
	if match == nil {
		return usage(`\page TABLE [BLOCK] [hex]`)
	}
	name, err := relationName(match[1])
	if err != nil {
		return err
	}
	number, _ := strconv.ParseUint(match[2], 10, 32) // none gives 0, and too large a one the last that there could be
	withHex := match[3] != ""
	block := inspect.Block{Number: uint32(number), Fate: s.inside().Engine().Transactions.Status, InMemory: true}
	desc, err := s.inside().ReadPage(ctx, name, block.Number, &block.Page)
	if err != nil {
		return err
	}
	if err := block.Print(s.stdout, desc); err != nil || !withHex {
		return err
	}
	return block.PrintHex(s.stdout)
}

// noteWAL notes where a statement's records start. Call the result when it ends.
func (s *Shell) noteWAL() (done func()) {
	if s.inside() == nil {
		return func() {}
	}
	engine := s.inside().Engine()
	start := engine.WAL.InsertLSN()
	return func() {
		if end := engine.WAL.InsertLSN(); end > start {
			s.logged = inspect.Log{Start: start, End: end, Records: engine.Records, Dir: engine.Dir}
		}
	}
}

func (s *Shell) showWAL(ctx context.Context, args string) error {
	const usualLimit = "40"
	limit, err := strconv.Atoi(cmp.Or(args, usualLimit))
	if err != nil || limit < 1 {
		return usage(`\wal [N]`)
	}
	all := s.logged
	if all.End == 0 {
		_, err := fmt.Fprintln(s.stdout, "No statement of this session has written to the WAL.")
		return err
	}
	if err := s.inside().Engine().WAL.Flush(all.End); err != nil {
		return err
	}
	first := all
	first.Limit = limit
	if err := first.PrintRecords(ctx, s.stdout); err != nil {
		return err
	}
	fmt.Fprintf(s.stdout, "\nThe list has at most %d records. The totals are the whole statement's:\n", limit)
	return all.PrintTotals(ctx, s.stdout)
}
