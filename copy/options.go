package copy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
	"github.com/tamsim/tamsim/slot"
)

// Direction tells COPY FROM from COPY TO.
type Direction uint8

// The directions.
const (
	From Direction = iota
	To
)

// Format is the value of the FORMAT option.
type Format uint8

// The formats.
const (
	Text Format = iota
	CSV
	Binary
)

// Header is the value of the HEADER option.
type Header uint8

// What the first line is.
const (
	HeaderOff   Header = iota // a row
	HeaderOn                  // column names: skipped, or written
	HeaderMatch               // column names, which must be the table's
)

// Verbosity is the value of the LOG_VERBOSITY option.
type Verbosity uint8

// What is said about the rows that ON_ERROR skips.
const (
	LogDefault Verbosity = iota // their number
	LogSilent                   // nothing
	LogVerbose                  // each of them, and their number
)

// ColumnSet is the value of FORCE_QUOTE, FORCE_NULL or FORCE_NOT_NULL.
type ColumnSet struct {
	All   bool // written as *
	Names []string
}

// Options are a COPY's options, checked and with their defaults filled in.
// Get them from [ParseOptions].
type Options struct {
	Format   Format
	Header   Header
	Freeze   bool
	Encoding string // "UTF8", "LATIN1" or "WIN1252"

	Delimiter     byte
	Quote, Escape byte // in CSV
	Null          string
	Default       string // stands for a column's default, if HasDefault
	HasDefault    bool

	ForceQuote, ForceNull, ForceNotNull ColumnSet

	IgnoreErrors bool  // ON_ERROR ignore
	RejectLimit  int64 // 0 means none
	LogVerbosity Verbosity
}

// resolveColumns returns the position in desc of each name; with no names, of
// every column. The table is "" for a query.
func resolveColumns(table string, desc *slot.Desc, names []string) ([]int, error) {
	var positions []int
	if len(names) == 0 {
		for i := range desc.Len() {
			positions = append(positions, i)
		}
	}
	for _, name := range names {
		i := desc.Index(name)
		switch {
		case i < 0 && table == "":
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name)
		case i < 0:
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table)
		case slices.Contains(positions, i):
			return nil, pgerr.New(pgerr.DuplicateColumn, `column "%s" specified more than once`, name)
		}
		positions = append(positions, i)
	}
	return positions, nil
}

// resolve reports, for each of the copied columns, whether it is in s, which
// is the value of option.
func (s ColumnSet) resolve(option, table string, desc *slot.Desc, copied []int) ([]bool, error) {
	in := slices.Repeat([]bool{s.All}, len(copied))
	if len(s.Names) == 0 {
		return in, nil
	}
	positions, err := resolveColumns(table, desc, s.Names)
	if err != nil {
		return nil, err
	}
	for _, p := range positions {
		i := slices.Index(copied, p)
		if i < 0 {
			return nil, pgerr.New(pgerr.InvalidColumnReference, `%s column "%s" not referenced by COPY`,
				strings.ToUpper(option), desc.Column(p).Name)
		}
		in[i] = true
	}
	return in, nil
}

// OptionKind tells how an option's value was written.
type OptionKind uint8

// The kinds of value.
const (
	OptionNone   OptionKind = iota // HEADER
	OptionString                   // FORMAT csv, NULL ''
	OptionNumber                   // REJECT_LIMIT 5
	OptionStar                     // FORCE_QUOTE *
	OptionList                     // FORCE_NULL (a, b)
)

// Option is one option as a statement gave it.
type Option struct {
	Name  string // in lower case, unless it was quoted
	Kind  OptionKind
	Value string   // a string, a word or a number
	List  []string // for OptionList
	// Position is its place in the statement, for an error that points at it.
	Position int
}

func (o Option) syntaxError(message string) error {
	err := pgerr.New(pgerr.SyntaxError, "%s", message)
	err.Position = o.Position
	return err
}

// ParseOptions checks a statement's options as PostgreSQL does, and fills in
// the defaults.
func ParseOptions(opts []Option, dir Direction) (Options, error) {
	p := optionParser{Options: Options{Encoding: charset.UTF8.String()}, dir: dir, given: map[string]bool{}}
	for _, o := range opts {
		// Of a second FORMAT, PostgreSQL first says that it lacks a value.
		if p.given[o.Name] && (o.Name != "format" || o.Kind != OptionNone) {
			return Options{}, o.syntaxError("conflicting or redundant options")
		}
		p.given[o.Name] = true
		if err := p.set(o); err != nil {
			return Options{}, err
		}
	}
	p.fillDefaults()
	for _, r := range p.rules() {
		if r.broken {
			return Options{}, pgerr.New(r.code, "%s", r.message)
		}
	}
	p.Delimiter = p.delimiter[0]
	if p.Format == CSV {
		p.Quote, p.Escape = p.quote[0], p.escape[0]
	}
	return p.Options, nil
}

type optionParser struct {
	Options
	dir                      Direction
	given                    map[string]bool
	delimiter, quote, escape string // not yet known to be one byte each
}

func (p *optionParser) set(o Option) (err error) {
	switch o.Name {
	case "format":
		p.Format, err = o.format()
	case "freeze":
		p.Freeze, err = o.boolean("")
	case "header":
		p.Header, err = o.header(p.dir)
	case "encoding":
		p.Encoding, err = o.encoding()
	case "delimiter":
		p.delimiter, err = o.text()
	case "quote":
		p.quote, err = o.text()
	case "escape":
		p.escape, err = o.text()
	case "null":
		p.Null, err = o.text()
	case "default":
		p.HasDefault = true
		p.Default, err = o.text()
	case "force_quote":
		p.ForceQuote, err = o.columns()
	case "force_null":
		p.ForceNull, err = o.columns()
	case "force_not_null":
		p.ForceNotNull, err = o.columns()
	case "on_error":
		p.IgnoreErrors, err = choice(o, map[string]bool{"stop": false, "ignore": true})
		if p.dir == To && o.Kind != OptionNone {
			err = pgerr.New(pgerr.InvalidParameterValue, "COPY ON_ERROR cannot be used with COPY TO")
		}
	case "log_verbosity":
		p.LogVerbosity, err = choice(o, map[string]Verbosity{"default": LogDefault, "silent": LogSilent, "verbose": LogVerbose})
	case "reject_limit":
		p.RejectLimit, err = o.rejectLimit()
	case "convert_selectively":
		err = pgerr.Unsupported("COPY CONVERT_SELECTIVELY")
	default:
		err = o.syntaxError(`option "` + o.Name + `" not recognized`)
	}
	return err
}

func (p *optionParser) fillDefaults() {
	fill := func(name string, value *string, text, csv string) {
		if p.given[name] {
			return
		}
		*value = text
		if p.Format == CSV {
			*value = csv
		}
	}
	fill("delimiter", &p.delimiter, "\t", ",")
	fill("null", &p.Null, `\N`, "")
	fill("quote", &p.quote, "", `"`)
	fill("escape", &p.escape, "", p.quote)
}

// rule is a way in which options can contradict one another.
type rule struct {
	broken  bool
	code    pgerr.Code
	message string
}

// rules lists them in the order in which PostgreSQL reports them.
func (p *optionParser) rules() []rule {
	const syntax, feature, value = pgerr.SyntaxError, pgerr.FeatureNotSupported, pgerr.InvalidParameterValue
	const lineEnds, escapable = "\r\n", `\.abcdefghijklmnopqrstuvwxyz0123456789`
	csv, binary, to, given := p.Format == CSV, p.Format == Binary, p.dir == To, p.given
	has := strings.ContainsAny
	return []rule{
		{binary && given["delimiter"], syntax, "cannot specify DELIMITER in BINARY mode"},
		{binary && given["null"], syntax, "cannot specify NULL in BINARY mode"},
		{binary && p.HasDefault, syntax, "cannot specify DEFAULT in BINARY mode"},
		{len(p.delimiter) != 1, feature, "COPY delimiter must be a single one-byte character"},
		{has(p.delimiter, lineEnds), value, "COPY delimiter cannot be newline or carriage return"},
		{has(p.Null, lineEnds), value, "COPY null representation cannot use newline or carriage return"},
		{has(p.Default, lineEnds), value, "COPY default representation cannot use newline or carriage return"},
		{!csv && has(p.delimiter, escapable), value, `COPY delimiter cannot be "` + p.delimiter + `"`},
		{binary && p.Header != HeaderOff, feature, "cannot specify HEADER in BINARY mode"},
		{!csv && given["quote"], feature, "COPY QUOTE requires CSV mode"},
		{csv && len(p.quote) != 1, feature, "COPY quote must be a single one-byte character"},
		{csv && p.delimiter == p.quote, value, "COPY delimiter and quote must be different"},
		{!csv && given["escape"], feature, "COPY ESCAPE requires CSV mode"},
		{csv && len(p.escape) != 1, feature, "COPY escape must be a single one-byte character"},
		{!csv && given["force_quote"], feature, "COPY FORCE_QUOTE requires CSV mode"},
		{!to && given["force_quote"], feature, "COPY FORCE_QUOTE cannot be used with COPY FROM"},
		{!csv && given["force_not_null"], feature, "COPY FORCE_NOT_NULL requires CSV mode"},
		{to && given["force_not_null"], value, "COPY FORCE_NOT_NULL cannot be used with COPY TO"},
		{!csv && given["force_null"], feature, "COPY FORCE_NULL requires CSV mode"},
		{to && given["force_null"], value, "COPY FORCE_NULL cannot be used with COPY TO"},
		{has(p.Null, p.delimiter), value, "COPY delimiter character must not appear in the NULL specification"},
		{has(p.Null, p.quote), value, "CSV quote character must not appear in the NULL specification"},
		{to && p.Freeze, value, "COPY FREEZE cannot be used with COPY TO"},
		{to && p.HasDefault, feature, "COPY DEFAULT cannot be used with COPY TO"},
		{has(p.Default, p.delimiter), feature, "COPY delimiter character must not appear in the DEFAULT specification"},
		{has(p.Default, p.quote), feature, "CSV quote character must not appear in the DEFAULT specification"},
		{p.HasDefault && p.Default == p.Null, feature, "NULL specification and DEFAULT specification cannot be the same"},
		{binary && p.IgnoreErrors, syntax, "only ON_ERROR STOP is allowed in BINARY mode"},
		{p.RejectLimit > 0 && !p.IgnoreErrors, value, "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE"},
	}
}

// text returns the value as a string, which every kind but none can be.
func (o Option) text() (string, error) {
	switch o.Kind {
	case OptionNone:
		return "", pgerr.New(pgerr.SyntaxError, "%s requires a parameter", o.Name)
	case OptionStar:
		return "*", nil
	case OptionList:
		return strings.Join(o.List, "."), nil
	}
	return o.Value, nil
}

// choice returns the value that o names, in any letter case.
func choice[T any](o Option, values map[string]T) (T, error) {
	s, err := o.text()
	v, ok := values[strings.ToLower(s)]
	if err == nil && !ok {
		err = pgerr.New(pgerr.InvalidParameterValue, `COPY %s "%s" not recognized`, strings.ToUpper(o.Name), s)
	}
	return v, err
}

func (o Option) format() (Format, error) {
	s, err := o.text()
	f, ok := map[string]Format{"text": Text, "csv": CSV, "binary": Binary}[s]
	if err == nil && !ok {
		err = pgerr.New(pgerr.InvalidParameterValue, `COPY format "%s" not recognized`, s)
	}
	return f, err
}

// boolean reads a Boolean. The error ends in orElse.
func (o Option) boolean(orElse string) (bool, error) {
	s, _ := o.text()
	s = strings.ToLower(s)
	switch number := o.Kind == OptionNumber; {
	case o.Kind == OptionNone, s == "true", s == "on", number && s == "1":
		return true, nil
	case s == "false", s == "off", number && s == "0":
		return false, nil
	}
	return false, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value%s", o.Name, orElse)
}

func (o Option) header(dir Direction) (Header, error) {
	if s, _ := o.text(); strings.EqualFold(s, "match") {
		if dir == To {
			return 0, pgerr.New(pgerr.FeatureNotSupported, `cannot use "%s" with HEADER in COPY TO`, s)
		}
		return HeaderMatch, nil
	}
	on, err := o.boolean(` or "match"`)
	if on {
		return HeaderOn, nil
	}
	return HeaderOff, err
}

func (o Option) encoding() (string, error) {
	s, err := o.text()
	c, unknown := charset.Lookup(s)
	return c.String(), cmp.Or(err, unknown)
}

func (o Option) columns() (ColumnSet, error) {
	if o.Kind != OptionStar && o.Kind != OptionList {
		return ColumnSet{}, pgerr.New(pgerr.InvalidParameterValue, `argument to option "%s" must be a list of column names`, o.Name)
	}
	return ColumnSet{All: o.Kind == OptionStar, Names: o.List}, nil
}

func (o Option) rejectLimit() (int64, error) {
	if o.Kind != OptionString && o.Kind != OptionNumber {
		return 0, pgerr.New(pgerr.SyntaxError, "%s requires a numeric value", o.Name)
	}
	n, err := pgtype.ParseInt([]byte(o.Value), 64)
	if err == nil && n <= 0 {
		err = pgerr.New(pgerr.InvalidParameterValue, "REJECT_LIMIT (%d) must be greater than zero", n)
	}
	return n, err
}
