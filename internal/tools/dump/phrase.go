package dump

import (
	"regexp"
	"slices"
	"strings"
)

// A phrase is a statement, or a part of one. Our own parser stops at the first
// thing that tamsim lacks, so a dump's statements are only picked apart, which
// pg_dump's regular spelling allows.
type phrase []token

// A token is a word, a quoted name, a string, a mark, or all between two parentheses.
type token struct {
	text  string // as written
	inner phrase
}

var tokenPattern = regexp.MustCompile(`--.*|"(?:[^"]|"")*"|[Ee]'(?:[^'\\]|\\(?s:.)|'')*'|'(?:[^']|'')*'|[\w$[:^ascii:]]+|\S`)

func parsePhrase(text string) phrase {
	var current phrase
	var outer []phrase
	var starts []int
	for _, at := range tokenPattern.FindAllStringIndex(text, -1) {
		switch word, top := text[at[0]:at[1]], len(outer)-1; {
		case word == "(":
			outer, starts, current = append(outer, current), append(starts, at[0]), nil
		case word == ")" && top >= 0:
			current = append(outer[top], token{text[starts[top]:at[1]], current})
			outer, starts = outer[:top], starts[:top]
		case word != ";" && !strings.HasPrefix(word, "--"):
			current = append(current, token{text: word})
		}
	}
	return current
}

// name returns the token as an identifier.
func (t token) name() string {
	if len(t.text) > 1 && t.text[0] == '"' {
		return strings.ReplaceAll(t.text[1:len(t.text)-1], `""`, `"`)
	}
	return strings.ToLower(t.text)
}

// take drops the given words from the start of p, if it starts with them.
func (p *phrase) take(words string) bool {
	list := strings.Fields(words)
	found := slices.EqualFunc((*p)[:min(len(*p), len(list))], list, func(t token, word string) bool { return strings.EqualFold(t.text, word) })
	if found {
		*p = (*p)[len(list):]
	}
	return found
}

// next takes one token, which is empty at the end.
func (p *phrase) next() (t token) {
	if len(*p) > 0 {
		t, *p = (*p)[0], (*p)[1:]
	}
	return t
}

// qualifiedName takes a name, with its schema if it has one.
func (p *phrase) qualifiedName() string {
	name := p.next().name()
	for p.take(".") {
		name += "." + p.next().name()
	}
	return name
}

// cut splits p around the first place, outside parentheses, where it has the given words.
func (p phrase) cut(words string) (before, after phrase, found bool) {
	for i := range p {
		if rest := p[i:]; rest.take(words) {
			return p[:i], rest, true
		}
	}
	return p, nil, false
}

func (p phrase) has(words string) bool {
	_, _, found := p.cut(words)
	return found
}

// after returns the token that follows the given words, or an empty one.
func (p phrase) after(words string) token {
	_, rest, _ := p.cut(words)
	return rest.next()
}

// list splits p at its commas.
func (p phrase) list() (items []phrase) {
	for len(p) > 0 {
		var item phrase
		item, p, _ = p.cut(",")
		items = append(items, item)
	}
	return items
}

// names returns the first name of each item of a list.
func (p phrase) names() (names []string) {
	for _, item := range p.list() {
		names = append(names, item.next().name())
	}
	return names
}

// String spells p as tamsim spells a type: with no quotes, and spaces only between words.
func (p phrase) String() string {
	var text string
	for i, t := range p {
		if i > 0 && !strings.ContainsAny(t.text[:1], ".([]") && p[i-1].text != "." {
			text += " "
		}
		text += t.name()
	}
	return text
}

// first returns the token that next would take.
func (p phrase) first() token { return p.next() }
