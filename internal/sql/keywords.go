package sql

import "strings"

func wordSet(words string) map[string]bool {
	set := make(map[string]bool)
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

// PostgreSQL's classes of keyword, as pg_get_keywords() lists them. Any other
// word may name anything.
var (
	// reserved words name nothing.
	reserved = wordSet(`all analyse analyze and any array as asc asymmetric both case cast check
		collate column constraint create current_catalog current_date current_role current_time
		current_timestamp current_user default deferrable desc distinct do else end except false
		fetch for foreign from grant group having in initially intersect into lateral leading limit
		localtime localtimestamp not null offset on only or order placing primary references
		returning select session_user some symmetric system_user table then to trailing true union
		unique user using variadic when where window with`)

	// funcWords may name a function or a type, but no table or column.
	funcWords = wordSet(`authorization binary collation concurrently cross current_schema freeze
		full ilike inner is isnull join left like natural notnull outer overlaps right similar
		tablesample verbose`)

	// columnWords may name a table or a column; as functions and types they
	// have a syntax of their own.
	columnWords = wordSet(`between bigint bit boolean char character coalesce dec decimal exists
		extract float greatest grouping inout int integer interval json json_array json_arrayagg
		json_exists json_object json_objectagg json_query json_scalar json_serialize json_table
		json_value least merge_action national nchar none normalize nullif numeric out overlay
		position precision real row setof smallint substring time timestamp treat trim values
		varchar xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi
		xmlroot xmlserialize xmltable`)

	// needsAs are the words that label an output column only after AS.
	needsAs = wordSet(`array as char character create day except fetch filter for from grant group
		having hour intersect into isnull limit minute month notnull offset on order over overlaps
		precision returning second to union varying where window with within without year`)
)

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
