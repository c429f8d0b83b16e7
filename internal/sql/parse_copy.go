package sql

import "github.com/tamsim/tamsim/internal/base/pgerr"

func (p *parser) copy() *Copy {
	c := &Copy{}
	if p.accept("(") {
		p.refuse(features{"insert": "COPY (INSERT)", "update": "", "delete": "", "merge": ""})
		c.Query = p.query()
		p.expect(")", "to")
	} else {
		if p.sees("binary") {
			c.Options = append(c.Options, p.oldCopyOption())
		}
		c.Table, c.Columns = p.tableName(), p.optionalNames()
		c.From = p.takeAny("from", "to").is("from")
	}
	p.refuse(features{"program": "COPY with PROGRAM"})
	c.Stdio = p.acceptAny("stdin", "stdout")
	if !c.Stdio {
		c.File = p.string()
	}
	if pos := p.pos(); p.phrase("using", "delimiters") || p.accept("delimiters") {
		c.Options = append(c.Options, Option{Name: "delimiter", Kind: OptionString, Value: p.string(), Pos: pos})
	}
	p.accept("with")
	if p.sees("(") {
		c.Options = append(c.Options, parenList(p, p.option)...)
	} else {
		for oldCopyOptions[p.tok.spelling()] {
			c.Options = append(c.Options, p.oldCopyOption())
		}
	}
	if pos := p.pos(); c.Query == nil && p.accept("where") {
		c.Where = p.expr()
		failIf(!c.From, pos, pgerr.SyntaxError, "WHERE clause not allowed with COPY TO")
	}
	return c
}

// option parses an entry of a list in parentheses: a name and an argument of
// any form. Whether they go together is for the statement to say.
func (p *parser) option() Option {
	o := Option{Pos: p.pos()}
	o.Name = p.label()
	switch {
	case p.sees(","), p.sees(")"):
	case p.accept("*"):
		o.Kind = OptionStar
	case p.sees("("):
		o.Kind, o.List = OptionList, parenList(p, p.optionWord)
	case p.accept("default"):
		o.Kind, o.Value = OptionString, "default"
	case p.seesNumber():
		o.Kind, o.Value = OptionNumber, p.signedNumber()
	default:
		o.Kind, o.Value = OptionString, p.settingValue()
	}
	return o
}

func (p *parser) optionWord() string {
	p.require(!p.seesNumber())
	return p.settingValue()
}

var oldCopyOptions = wordSet("binary csv freeze header delimiter null quote escape encoding force")

// oldCopyOption translates an option of the syntax without parentheses.
func (p *parser) oldCopyOption() Option {
	word := p.advance()
	o := Option{Name: word.text, Pos: word.pos}
	switch word.text {
	case "freeze", "header":
	case "binary", "csv":
		o.Name, o.Kind, o.Value = "format", OptionString, word.text
	case "force":
		o.Name = "force_not_null"
		if !p.phrase("not", "null") {
			o.Name = "force_" + p.takeAny("quote", "null").text
		}
		o.Kind = OptionStar
		if !p.accept("*") {
			o.Kind, o.List = OptionList, Texts(list(p, p.name))
		}
	case "encoding":
		o.Kind, o.Value = OptionString, p.string()
	default:
		p.accept("as")
		o.Kind, o.Value = OptionString, p.string()
	}
	return o
}
