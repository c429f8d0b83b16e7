// Package decode names every byte of a page, a tuple or a WAL record.
//
// It is the one decoder of the tools: the explorer draws its fields, inspect maps
// and prints them, and crosscheck says in which one two databases differ. What lies
// inside a record it learns from the record's resource manager, so an outsider's
// records are shown like ours.
//
// It trusts no byte, since a damaged page is the one that most needs looking at.
//
// PostgreSQL's counterparts are pageinspect and pg_walinspect.
package decode

import (
	"fmt"
	"slices"
	"strconv"
)

// Role is what kind of thing a field is.
type Role string

// The roles.
const (
	Header  Role = "header"
	Pointer Role = "pointer"
	Data    Role = "data"
	Image   Role = "image"
	Special Role = "special"
	Padding Role = "padding"
	Free    Role = "free"
)

// Meaning is what all fields of one name have in common.
type Meaning struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	Note string `json:"note"`
}

// Field is some bytes with one meaning.
type Field struct {
	Meaning
	At, Size int
	Value    string
}

// Part is a run of fields that belong together, such as a tuple.
type Part struct {
	Name   string
	At     int
	Bytes  []byte
	Fields []Field
}

// Find returns the field that holds an offset, and its part.
func Find(parts []Part, at int) (Part, Field) {
	for _, p := range parts {
		for _, f := range p.Fields {
			if at < f.At+f.Size {
				return p, f
			}
		}
	}
	return Part{}, Field{Meaning: Meaning{Name: "the end"}, At: at}
}

// cutter cuts bytes into parts and fields, from front to back. It never reads
// past the end, so bytes of an unknown layout get wrong names at worst.
type cutter struct {
	bytes []byte
	at    int
	parts []Part
}

// begin starts a part, to which the fields that follow belong.
func (c *cutter) begin(name string) {
	c.parts = append(c.done(), Part{Name: name, At: c.at})
}

// done returns the parts, without a last one that has no field.
func (c *cutter) done() []Part {
	if n := len(c.parts); n > 0 && len(c.parts[n-1].Fields) == 0 {
		return c.parts[:n-1]
	}
	return c.parts
}

// take adds a field, unless it is empty.
func (c *cutter) take(m Meaning, size int, value string) {
	size = min(size, len(c.bytes)-c.at)
	if size <= 0 {
		return
	}
	c.at += size
	p := &c.parts[len(c.parts)-1]
	p.Bytes, p.Fields = c.bytes[p.At:c.at], append(p.Fields, Field{m, c.at - size, size, value})
}

// until adds a field that reaches to an offset.
func (c *cutter) until(m Meaning, end int) { c.take(m, end-c.at, "") }

// peek returns the little-endian number in the next bytes.
func (c *cutter) peek(size int) (n uint64) {
	for _, b := range slices.Backward(c.bytes[c.at:min(c.at+size, len(c.bytes))]) {
		n = n<<8 | uint64(b)
	}
	return n
}

// number adds a field that reads best in decimal, and returns its value.
func (c *cutter) number(m Meaning, size int) int {
	n := c.peek(size)
	c.take(m, size, strconv.FormatUint(n, 10))
	return int(n)
}

// bits adds a field that reads best in hex, and returns its value.
func (c *cutter) bits(m Meaning, size int) int {
	n := c.peek(size)
	c.take(m, size, fmt.Sprintf("0x%0*X", 2*size, n))
	return int(n)
}

// tid adds a row's address: the two halves of a block number, and an item.
func (c *cutter) tid(m Meaning) {
	n := c.peek(6)
	c.take(m, 6, fmt.Sprintf("(%d,%d)", n&0xFFFF<<16|n>>16&0xFFFF, n>>32))
}

var alignment = Meaning{"padding", Padding, "It brings what follows to a multiple of its alignment."}
