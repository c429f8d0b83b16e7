package wal

// Describer tells what the records of some resource managers hold. With one, the
// viewers of the log show each field by name. PostgreSQL: rm_identify and rm_desc.
type Describer interface {
	// Kind names a record, such as "MULTI_INSERT+INIT", or returns "".
	Kind(rec *Record) string
	// Describe takes a record apart, or says why it is malformed.
	Describe(rec *Record) (Description, error)
}

// Description is a record's contents. Each list of fields starts at the front of
// its bytes, and may stop short of their end.
type Description struct {
	Summary string    // for a listing, such as "ntuples: 3, flags: 0x02"
	Main    []Field   // of [Record.Main]
	Data    [][]Field // of the Data of each of [Record.Blocks]
}

// Field is some bytes of a record.
type Field struct {
	Name string
	Size int
	Form Form
	Note string // a sentence on what it is for
	// Group, unless it is "", starts a run of fields that belong together.
	Group string
}

// Form is how to read a field.
type Form uint8

// The forms.
const (
	Number    Form = iota // little-endian
	Bits                  // a number that reads best in hex
	Padding               // means nothing
	Local                 // a number that two databases need not agree on, such as a file's
	TupleBody             // a heap tuple of the first block's table, from infomask2 on
)
