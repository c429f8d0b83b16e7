package dump

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"hash/fnv"
	"regexp"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/slot"
)

// A likeness is a type of ours that is stored as one of the dump's is.
type likeness struct {
	typ string
	// convert appends our spelling of a value, or is nil if the dump's will do.
	// Equal values stay equal and others distinct, so that keys still hold.
	convert func(dst, value []byte) []byte
}

// fixedWidths are those of PostgreSQL's types that we lack.
var fixedWidths = map[string]int{
	"time": 8, "money": 8, "macaddr": 6, "macaddr8": 8, "pg_lsn": 8, "xid8": 8, "tid": 6,
	"interval": 16, "point": 16, "circle": 24, "line": 24, "lseg": 32, "box": 32, "name": 64,
}

var jsonNumber = regexp.MustCompile(`(: |, |\[)-?\d`)

// likenessOf chooses by the name of a type, since a dump tells no more of it.
func (s *schema) likenessOf(typ string) likeness {
	for range len(s.domains) { // one may be over another
		if base, ok := s.domains[typ]; ok {
			typ = base
		}
	}
	if ours := new(slot.Type); ours.UnmarshalText([]byte(typ)) == nil {
		return likeness{typ: typ}
	}
	if labels := s.enums[typ]; labels != nil { // each new label gets the next number
		return likeness{"integer", func(dst, v []byte) []byte {
			if labels[string(v)] == 0 {
				labels[string(v)] = len(labels) + 1
			}
			return strconv.AppendInt(dst, int64(labels[string(v)]), 10)
		}}
	}
	if element, _, isArray := strings.Cut(typ, "["); isArray {
		return s.arrayOf(element)
	}
	name := baseName.FindStringSubmatch(typ)[1]
	switch width := fixedWidths[name]; {
	case name == "oid", name == "xid":
		return likeness{"integer", func(dst, v []byte) []byte {
			unsigned, _ := strconv.ParseUint(string(v), 10, 32) // the server wrote it
			return strconv.AppendInt(dst, int64(int32(unsigned)), 10)
		}}
	case width == 6, width == 8:
		return likeness{"bigint", func(dst, v []byte) []byte { return strconv.AppendInt(dst, int64(hash(v)), 10) }}
	case width == 16:
		return likeness{"uuid", func(dst, v []byte) []byte { return hex.AppendEncode(dst, resize(v, 16)) }}
	case width > 0:
		return ofWidth(func([]byte) int { return width - 1 })
	case name == "jsonb": // its offsets take the room of the text's punctuation, and a number is a numeric
		return ofWidth(func(v []byte) int { return 4 + len(v) + 8*len(jsonNumber.FindAllIndex(v, -1)) })
	case name == "inet", name == "cidr":
		return ofWidth(func(v []byte) int { return 6 + 12*min(bytes.Count(v, []byte(":")), 1) })
	case name == "vector":
		return ofWidth(func(v []byte) int { return 4 + 4*elements(v) })
	case name == "geometry", name == "geography": // which are dumped in hex
		return ofWidth(func(v []byte) int { return len(v) / 2 })
	case name == "tsrange", name == "tstzrange", name == "int8range":
		return ofWidth(func([]byte) int { return 21 })
	}
	return likeness{typ: "text"}
}

// baseName finds a type's first word after its schema.
var baseName = regexp.MustCompile(`^(?:[^.(]*\.)?(\w*)`)

// arrayOf counts an array's header, and its elements as they are stored.
func (s *schema) arrayOf(element string) likeness {
	const header, lengthAndPadding = 20, 4
	var typ slot.Type
	_ = typ.UnmarshalText([]byte(s.likenessOf(element).typ)) // a likeness is ours
	return ofWidth(func(v []byte) int {
		switch {
		case string(v) == "{}":
			return header - 8 // it has no dimension
		case typ.Len() > 0:
			return header + elements(v)*typ.Len()
		}
		return header + len(v) + elements(v)*lengthAndPadding
	})
}

func elements(list []byte) int { return bytes.Count(list, []byte(",")) + 1 }

// ofWidth stores a value's text in as many bytes as the value would take.
func ofWidth(width func(value []byte) int) likeness {
	return likeness{"bytea", func(dst, v []byte) []byte {
		return hex.AppendEncode(append(dst, `\\x`...), resize(v, width(v)))
	}}
}

// resize pads a value with zeros, or cuts it and ends it with a hash of the whole.
func resize(value []byte, width int) []byte {
	resized := make([]byte, width)
	if copy(resized, value) < len(value) {
		copy(resized[max(width-8, 0):], binary.LittleEndian.AppendUint64(nil, hash(value)))
	}
	return resized
}

func hash(value []byte) uint64 {
	h := fnv.New64a()
	h.Write(value)
	return h.Sum64()
}
