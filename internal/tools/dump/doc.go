// Package dump takes one table out of a plain pg_dump, so that the designs can
// be compared on the user's own rows, indexes, keys and triggers.
//
// Few real schemas restore whole, because tamsim lacks most of PostgreSQL. But
// an insert's cost depends on little: how wide the rows are, and what is done
// for each. So whatever tamsim lacks is replaced by what is stored and costs most
// alike, and the invariant is that every such change is reported.
//
// The file is read twice, and no table is ever held in memory:
//
//	file.go    statements, and the rows of each COPY
//	schema.go  first pass: what the dump declares, and each table's number of rows
//	rows.go    second pass: the rows of the table and of its parents
//	types.go   a likeness for each type
//	copy.go    the tables that stand in for those of the dump
//	rules.go   a likeness for each check, index, key and trigger, tried on those rows
//
// PostgreSQL has no counterpart.
package dump
