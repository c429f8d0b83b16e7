package profile

import (
	"cmp"
	_ "embed" // for the table of symbols
	"path"
	"strings"
)

// Stage is a step on the way from input to disk.
type Stage string

// The stages that the code must know. symbols.txt has them all.
const (
	Index    Stage = "index"
	Checksum Stage = "checksum"
	IO       Stage = "I/O"
	Other    Stage = "other"
)

// About says what a stage holds.
func (s Stage) About() string { return abouts[s] }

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

// Stages lists the stages in the order that a row meets them.
var Stages, abouts, roles = readSymbols()

func readSymbols() (stages []Stage, abouts map[Stage]string, roles map[string]role) {
	abouts, roles = map[Stage]string{}, map[string]role{}
	for line := range strings.Lines(symbols) {
		row := strings.Split(line, "|")
		cell := func(i int) string { return strings.TrimSpace(row[i]) }
		switch len(row) {
		case 2:
			stages, abouts[Stage(cell(0))] = append(stages, Stage(cell(0))), cell(1)
		case 3:
			roles[cell(0)] = role{Stage(cell(1)), cell(2)}
		}
	}
	return stages, abouts, roles
}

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
		entry := roles[from]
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
