package pgtype

import (
	"bytes"
	"unicode/utf8"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// Truncate returns the first n characters of text.
func Truncate(text []byte, n int) []byte {
	if len(text) <= n {
		return text
	}
	for i, c := range text {
		if utf8.RuneStart(c) {
			if n == 0 {
				return text[:i]
			}
			n--
		}
	}
	return text
}

// TrimPadding returns a char(n) value without its trailing spaces, which count
// neither in comparisons nor in a cast to text.
func TrimPadding(text []byte) []byte { return bytes.TrimRight(text, " ") }

// FitVarchar limits text to n characters. Only spaces may be cut off.
func FitVarchar(text []byte, n int) ([]byte, error) {
	return cutSpaces(text, n, "character varying")
}

// FitChar brings text to exactly n characters, by adding or removing spaces.
func FitChar(text []byte, n int, a Allocator) ([]byte, error) {
	text, err := cutSpaces(text, n, "character")
	missing := n - utf8.RuneCount(text)
	if err != nil || missing <= 0 {
		return text, err
	}
	padded := a.Alloc(len(text) + missing)
	for i := copy(padded, text); i < len(padded); i++ {
		padded[i] = ' '
	}
	return padded, nil
}

func cutSpaces(text []byte, n int, typeName string) ([]byte, error) {
	kept := Truncate(text, n)
	if len(kept) < len(text) && len(TrimPadding(text)) > len(kept) {
		return nil, pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s(%d)", typeName, n)
	}
	return kept, nil
}
