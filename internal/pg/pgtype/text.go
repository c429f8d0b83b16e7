package pgtype

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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

// CheckUTF8 refuses bytes that a text value cannot hold: bad UTF-8, and NUL.
func CheckUTF8(text []byte) error {
	if n := ValidPrefix(text); n < len(text) {
		return InvalidUTF8(text[n:])
	}
	return nil
}

// ValidPrefix returns the length of the longest prefix of b that is whole
// UTF-8 characters, none of them zero.
func ValidPrefix(b []byte) int {
	n := 0
	for {
		n += ASCIIPrefix(b[n:])
		for n < len(b) && b[n] >= utf8.RuneSelf {
			_, size := utf8.DecodeRune(b[n:])
			if size == 1 {
				return n
			}
			n += size
		}
		if n == len(b) || b[n] == 0 {
			return n
		}
	}
}

// ASCIIPrefix returns how many leading bytes of b lie in 0x01 to 0x7F.
func ASCIIPrefix(b []byte) int {
	n := 0
	for ; n+8 <= len(b); n += 8 {
		// Taking one from a zero sets its top bit. The borrow spoils only later bytes.
		w := binary.LittleEndian.Uint64(b[n : n+8])
		if bad := (w | (w - eachByte)) & highBits; bad != 0 {
			return n + bits.TrailingZeros64(bad)/8
		}
	}
	for n < len(b) && b[n]-1 < 0x7F {
		n++
	}
	return n
}

// CharLen returns how long a UTF-8 character that starts with lead claims to be.
func CharLen(lead byte) int {
	if n := bits.LeadingZeros8(^lead); 2 <= n && n <= utf8.UTFMax {
		return n
	}
	return 1
}

// InvalidUTF8 returns the error for the bad character at the start of b.
func InvalidUTF8(b []byte) *pgerr.Error {
	char := pgerr.BadBytes(b[:min(len(b), CharLen(b[0]))])
	return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": %w`, char)
}
