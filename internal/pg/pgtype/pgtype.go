package pgtype

import (
	"bytes"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Allocator supplies the memory for a result. The bytes need not be zero.
type Allocator interface {
	Alloc(n int) []byte
}

// GoHeap is the Allocator for results that the garbage collector should own.
type GoHeap struct{}

// Alloc returns n new bytes.
func (GoHeap) Alloc(n int) []byte { return make([]byte, n) }

// SyntaxError reports text that is no spelling of the named type.
func SyntaxError(typeName string, text []byte) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, typeName, string(text))
}

// LengthError reports a binary value of got bytes where want were needed.
func LengthError(got, want int) error {
	if got < want {
		return pgerr.New(pgerr.ProtocolViolation, "insufficient data left in message")
	}
	return pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")
}

// IsSpace reports whether c is white space in the C locale.
func IsSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

// IsDigit reports whether c is a decimal digit.
func IsDigit(c byte) bool { return c-'0' <= 9 }

// IsLetter reports whether c is an ASCII letter.
func IsLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// DigitValue returns the value of a hexadecimal digit, or 16 for another byte.
func DigitValue(c byte) byte {
	switch {
	case IsDigit(c):
		return c - '0'
	case (c|0x20)-'a' < 6:
		return (c | 0x20) - 'a' + 10
	}
	return 16
}

// TrimSpace returns text without the white space around it. Unlike
// bytes.TrimSpace, it leaves Unicode's other spaces alone.
func TrimSpace(text []byte) []byte {
	for len(text) > 0 && IsSpace(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && IsSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// CutSign removes a leading plus or minus.
func CutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// CutRadix removes a leading 0x, 0o or 0b, and returns the base that applies.
func CutRadix(text []byte) (rest []byte, base byte) {
	if len(text) >= 2 && text[0] == '0' {
		switch text[1] | 0x20 {
		case 'x':
			return text[2:], 16
		case 'o':
			return text[2:], 8
		case 'b':
			return text[2:], 2
		}
	}
	return text, 10
}

// IsWord reports whether text is word, a run of lower-case letters, in any case.
func IsWord(text []byte, word string) bool {
	return len(text) == len(word) && abbreviates(text, word)
}

// abbreviates reports whether word starts with text, in any case.
func abbreviates(text []byte, word string) bool {
	return len(text) <= len(word) && bytes.EqualFold(text, []byte(word[:len(text)]))
}

// ParseBool reads 1, 0, or any unambiguous start of true, false, yes, no, on
// and off.
func ParseBool(text []byte) (bool, error) {
	if len(text) == 1 && (int(text[0])-'t')*(int(text[0])-'f') == 0 { // either, with no branch on which
		return text[0] == 't', nil
	}
	switch s := TrimSpace(text); {
	case len(s) == 0:
	case string(s) == "1", abbreviates(s, "true"), abbreviates(s, "yes"), IsWord(s, "on"):
		return true, nil
	case string(s) == "0", abbreviates(s, "false"), abbreviates(s, "no"), len(s) > 1 && abbreviates(s, "off"):
		return false, nil
	}
	return false, SyntaxError("boolean", text)
}
