// Package sql turns SQL text into a tree.
//
// It knows the part of PostgreSQL's grammar that drives the insert path, and
// enough of the rest to tell two failures apart: text that PostgreSQL would
// refuse too is a syntax error (42601) at the same character, while valid
// PostgreSQL beyond the subset is 0A000 with the feature's name. Nothing is
// accepted and then ignored if it could change a result.
//
// The work is done in three steps, a file or two each:
//
//	text --lexer--> tokens --parser--> [Statement], [Expr]
//	script --[Splitter]--> the text of one statement
//
// The parser descends recursively through statements and climbs precedence
// levels through expressions. It consults no catalog: table, type and function
// names stay names. Its invariant is that no tree is deeper than [MaxDepth], so
// whoever walks one may recurse without fear for the stack.
//
// PostgreSQL's counterparts are scan.l, gram.y and psql's psqlscan.l.
package sql
