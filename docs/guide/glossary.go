// Package guide gives the explorer the glossary of the guide, so that a word is
// defined in one place.
package guide

import _ "embed"

// Glossary is glossary.md: a table with a word and its meaning in each row.
//
//go:embed glossary.md
var Glossary string
