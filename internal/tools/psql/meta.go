package psql

import (
	"context"
	_ "embed"
	"fmt"
	"regexp"
	"strings"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/base/suggest"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/internal/sql"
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
