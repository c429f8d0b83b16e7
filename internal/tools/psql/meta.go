package psql

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/suggest"
	"github.com/tamsim/tamsim/internal/engine/session"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/sql"
	"github.com/tamsim/tamsim/internal/tools/inspect"
	"github.com/tamsim/tamsim/slot"
	"github.com/tamsim/tamsim/wal"
)

//go:embed help.txt
var metaHelp string

func isMeta(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), `\`) }

// meta runs a meta-command.
func (s *Shell) meta(ctx context.Context, line string, data copySource) error {
	name := strings.TrimSuffix(strings.Fields(line)[0], ";")
	args := strings.TrimSpace(strings.TrimSpace(line)[len(name):])
	name = strings.ToLower(name)
	switch name {
	case `\q`, `\quit`:
		return ErrQuit
	case `\?`:
		fmt.Fprint(s.stdout, metaHelp)
	case `\echo`:
		fmt.Fprintln(s.stdout, strings.TrimSuffix(strings.TrimPrefix(args, "'"), "'"))
	case `\timing`:
		return s.toggle("Timing", &s.options.Timing, args)
	case `\trace`:
		return s.toggle("Tracing", &s.options.Trace, args)
	case `\d`, `\d+`, `\dt`, `\page`, `\wal`:
		return s.fail(s.look(ctx, name, args), "")
	case `\copy`:
		return s.run(ctx, copyStatement(args), data)
	case `\restrict`, `\unrestrict`: // a dump's guard against meta-commands that we do not have
	default:
		if name == `\set` && strings.HasPrefix(args, "ON_ERROR_STOP") {
			break // a script always stops
		}
		err := pgerr.Unsupported("meta-command " + name).WithHint(`\? lists those that are.`)
		if meant := suggest.Closest(name, regexp.MustCompile(`(?m)^\S+`).FindAllString(metaHelp, -1)); len(meant) > len(`\d`) {
			err = err.WithHint("Perhaps you meant %s.", meant)
		}
		return s.fail(err, "")
	}
	return nil
}

func (s *Shell) toggle(title string, option *bool, arg string) (err error) {
	on := !*option
	if arg != "" {
		on, err = pgtype.ParseBool([]byte(arg))
		if err != nil {
			return s.fail(err, "")
		}
	}
	*option = on
	if !s.options.Quiet {
		fmt.Fprintf(s.stdout, "%s is %s.\n", title, map[bool]string{true: "on", false: "off"}[on])
	}
	return nil
}

// copyToken matches a string, a quoted name, a parenthesis or a bare word.
var copyToken = regexp.MustCompile(`(?:'[^']*')+|(?:"[^"]*")+|[()]|[^\s'"();]+`)

// copyStatement turns the arguments of \copy into COPY. Client and server see
// the same files here, so all there is to do is to quote the file's name.
func copyStatement(args string) string {
	depth, isFile := 0, false
	for _, at := range copyToken.FindAllStringIndex(args, -1) {
		token := args[at[0]:at[1]]
		if isFile {
			return "COPY " + args[:at[0]] + copyFile(token) + args[at[1]:]
		}
		depth += map[string]int{"(": 1, ")": -1}[token]
		isFile = depth == 0 && (strings.EqualFold(token, "from") || strings.EqualFold(token, "to"))
	}
	return "COPY " + args
}

func copyFile(token string) string {
	switch word := strings.ToLower(token); {
	case word == "pstdin", word == "pstdout":
		return token[1:]
	case word == "stdin", word == "stdout", word == "program", token[0] == '\'':
		return token
	}
	return sql.QuoteLiteral(token)
}

// inside returns the engine's side of the session, or nil if it is not tamsim's own.
func (s *Shell) inside() *session.Session {
	own, _ := s.session.(*tamsim.Session)
	return (*session.Session)(own)
}

// look runs \d, \page or \wal, which need more of a session than SQL.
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

// pageForm matches the arguments of \page. Within quotes, a name may have spaces.
var pageForm = regexp.MustCompile(`^((?:"[^"]*"|\S)+)(?:\s+(\d+))?(\s+(?:--)?hex)?$`)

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
	if args == "" {
		d, err = s.inside().Relations(ctx)
	} else if err == nil {
		d, err = s.inside().Describe(ctx, name)
	}
	if err != nil {
		return err
	}
	p := printer{Options: s.options, result: &result{held: d.Rows, widths: make([]int, len(d.Columns))}}
	for _, name := range d.Columns {
		p.result.columns = append(p.result.columns, slot.Column{Name: name, Type: slot.Text})
	}
	text := string(p.takeHeld())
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

// noteWAL notes the records of a statement, if it has written any since start.
func (s *Shell) noteWAL(start wal.LSN) {
	engine := s.inside().Engine()
	if end := engine.WAL.InsertLSN(); end > start {
		s.logged = inspect.Log{Start: start, End: end, Records: engine.Records, Dir: engine.Dir}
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
