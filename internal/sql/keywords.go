package sql

import (
	_ "embed"
	"strings"
)

//go:embed words.txt
var wordsFile string

// The sections of words.txt, which says what each is.
var (
	reserved         = wordSet(section("reserved"))
	funcWords        = wordSet(section("funcWords"))
	columnWords      = wordSet(section("columnWords"))
	needsAs          = wordSet(section("needsAs"))
	keywordCalls     = wordSet(section("keywordCalls"))
	listSettings     = wordSet(section("listSettings"))
	otherAlterations = wordSet(section("otherAlterations"))

	otherStatements  = featuresOf(section("otherStatements"))
	otherObjects     = featuresOf(section("otherObjects"))
	otherConstraints = featuresOf(section("otherConstraints"))
	otherSets        = featuresOf(section("otherSets"))
	otherClauses     = featuresOf(section("otherClauses"))
	joins            = featuresOf(section("joins"))
	otherPrimaries   = featuresOf(section("otherPrimaries"))
	otherTests       = featuresOf(section("otherTests"))
)

func section(name string) string {
	_, text, _ := strings.Cut(wordsFile, "["+name+"]\n")
	text, _, _ = strings.Cut(text, "\n\n")
	return text
}

func wordSet(words string) map[string]bool {
	set := make(map[string]bool)
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

func featuresOf(text string) features {
	all := features{}
	for line := range strings.SplitSeq(text, "\n") {
		words, name, _ := strings.Cut(line, " = ")
		for w := range strings.FieldsSeq(words) {
			all[w] = name
		}
	}
	return all
}

// QuoteIdent returns name as it must be written in SQL, as quote_ident does.
func QuoteIdent(name string) string {
	plain := name != "" && !isDigit(name[0]) &&
		strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == ""
	if plain && !reserved[name] && !funcWords[name] && !columnWords[name] {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// QuoteLiteral returns a string constant whose value is s.
func QuoteLiteral(s string) string {
	return "'" + strings.ReplaceAll(s, "'", "''") + "'"
}
