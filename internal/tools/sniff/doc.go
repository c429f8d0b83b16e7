// Package sniff is the front door for files that people actually have. It works
// out how a delimited file is written, and reads it as the clean CSV that an
// ordinary COPY FROM STDIN takes.
//
//	bytes    gzip, encoding                          source.go
//	records  delimiter, quotes, line ends            split.go, dialect.go
//	table    title rows, header, names               header.go, names.go
//	values   types, decimal marks, order of dates    column.go, spelling.go
//	CSV      a clean line as it is, others rewritten clean.go, rewrite.go
//
// The invariant is that nothing the file says is changed or dropped. A column is
// converted only if that is its only reading and nothing is rounded. Otherwise it
// stays text, or an error names the line and the flag that settles it. A line is
// skipped only if it cannot be a row. Guesses come from a sample, and every later
// value is checked against them. COPY alone would not do: it takes 007 for 7, and
// 05/04/2022 for the 4th of May.
//
// PostgreSQL has no counterpart.
package sniff
