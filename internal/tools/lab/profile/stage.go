package profile

import (
	"cmp"
	_ "embed" // for the table of symbols
	"path"
	"strings"
	"sync"
)

// Stage is a step on the way from input to disk.
type Stage string

// The stages.
const (
	Scan     Stage = "scan"
	Convert  Stage = "convert"
	Buffer   Stage = "buffer"
	Form     Stage = "form"
	Place    Stage = "place"
	Index    Stage = "index"
	LSM      Stage = "LSM"
	WAL      Stage = "WAL"
	Checksum Stage = "checksum"
	IO       Stage = "I/O"
	Other    Stage = "other"
)

// Stages lists the stages in the order that a row meets them.
var Stages = []Stage{Scan, Convert, Buffer, Form, Place, Index, LSM, WAL, Checksum, IO, Other}

// About says what a stage holds.
func (s Stage) About() string {
	return map[Stage]string{
		Scan:     "finding or escaping lines and fields; reading the source table",
		Convert:  "turning text into values, and back",
		Buffer:   "holding rows until the flush, with the copying that it takes",
		Form:     "building tuples, and compressing values",
		Place:    "choosing, pinning, locking and filling the table's pages",
		Index:    "B-trees: their keys, sorting, pages and WAL records",
		LSM:      "the lsm access method",
		WAL:      "assembling and copying the table's WAL records, with their CRC",
		Checksum: "page checksums",
		IO:       "system calls",
		Other:    "the executor, Go's scheduler and its garbage collector",
	}[s]
}

// then returns the stage of a callee, given its own. One that has none, such as
// memmove, takes its caller's. So does all that an index calls, short of writing
// pages out, so that one stage shows what the index costs.
func (s Stage) then(callee Stage) Stage {
	if callee == "" || s == Index && callee != Checksum && callee != IO {
		return s
	}
	return callee
}

// role is what a function does. Either field may be empty.
type role struct {
	stage    Stage
	postgres string
}

//go:embed symbols.txt
var symbols string

// roles returns the table of symbols.
var roles = sync.OnceValue(func() map[string]role {
	table := map[string]role{}
	for line := range strings.Lines(symbols) {
		if row := strings.Split(line, "|"); len(row) == 3 {
			table[strings.TrimSpace(row[0])] = role{Stage(strings.TrimSpace(row[1])), strings.TrimSpace(row[2])}
		}
	}
	return table
})

// function is a function in a profile.
type function struct{ symbol, file string }

// role takes each field from the most exact entry that has it: the function's,
// its type's, its file's, its package's, or a parent package's.
func (f function) role() (r role) {
	key := receiverMarks.Replace(strings.Replace(f.symbol, module+"/", "./", 1))
	// The package's path ends at the first dot after the last slash.
	dir, name := path.Split(key)
	name, _, _ = strings.Cut(name, ".")
	pkg := dir + name
	inherit := func(from string) {
		entry := roles()[from]
		r = role{cmp.Or(r.stage, entry.stage), cmp.Or(r.postgres, entry.postgres)}
	}
	for ; key != ""; key = key[:max(0, strings.LastIndexAny(key, "./"))] {
		if key == pkg {
			inherit(pkg + "/" + path.Base(f.file))
		}
		inherit(key)
	}
	return r
}
