package pgtype

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// The word-at-a-time functions hold eight characters in a uint64, the first in
// the lowest byte. Multiplying a byte by eachByte repeats it in all eight.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
	zeros    = '0' * eachByte
)

var intNames = [...]string{16: "smallint", 32: "integer", 64: "bigint"}

// IntName returns the name of the integer type with that many bits.
func IntName(bitSize int) string { return intNames[bitSize] }

// IntFits reports whether v is within the range of an integer of bitSize bits.
func IntFits(v int64, bitSize int) bool {
	spare := uint(64-bitSize) & 63
	return v<<spare>>spare == v
}

// ParseInt reads an integer of 16, 32 or 64 bits.
func ParseInt(text []byte, bitSize int) (int64, error) {
	if v, ok := ShortInt(text); ok && IntFits(v, bitSize) {
		return v, nil
	}
	return parseAnyInt(text, bitSize)
}

// ParseIntByDigit is [ParseInt] in the manner of pg_strtoint32: a digit at a
// time, with a test for overflow before each, and a second try for anything but
// a minus and digits.
func ParseIntByDigit(text []byte, bitSize int) (int64, error) {
	digits, sign := text, int64(1)
	if len(text) > 0 && text[0] == '-' {
		digits, sign = text[1:], -1
	}
	limit := uint64(1) << ((bitSize - 1) & 63)
	var n uint64
	for _, c := range digits {
		if !IsDigit(c) || n > limit/10 {
			return parseAnyInt(text, bitSize)
		}
		n = n*10 + uint64(c-'0')
	}
	if len(digits) == 0 || n >= limit {
		return parseAnyInt(text, bitSize)
	}
	return sign * int64(n), nil
}

// parseAnyInt also knows spaces, a plus, other bases and underscores.
func parseAnyInt(text []byte, bitSize int) (int64, error) {
	s, negative := CutSign(TrimSpace(text))
	s, base := CutRadix(s)
	if len(s) == 0 || base == 10 && s[0] == '_' {
		return 0, SyntaxError(IntName(bitSize), text)
	}
	// Which error wins in "99999999999x"? PostgreSQL notices an overflow one
	// digit late, so it depends on where the junk stands.
	limit := uint64(1) << (bitSize - 1)
	var n uint64
	for i, c := range s {
		if c == '_' && i+1 < len(s) && DigitValue(s[i+1]) < base {
			continue
		}
		if DigitValue(c) >= base {
			return 0, SyntaxError(IntName(bitSize), text)
		}
		if n > limit/uint64(base) {
			return 0, intRangeError(text, bitSize)
		}
		n = n*uint64(base) + uint64(DigitValue(c))
	}
	switch {
	case negative && n <= limit:
		return -int64(n), nil
	case n < limit:
		return int64(n), nil
	}
	return 0, intRangeError(text, bitSize)
}

func intRangeError(text []byte, bitSize int) error {
	return pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, string(text), IntName(bitSize))
}

// ShortInt is the fast path for integers: an optional minus and 1 to 18 digits.
func ShortInt(text []byte) (v int64, ok bool) {
	sign := int64(1)
	if len(text) > 1 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	if len(text) == 0 || len(text) > 18 {
		return 0, false
	}
	// The odd digits go first, so that the rest are whole words.
	head := (len(text)-1)&7 + 1
	n, ok := EightDigits(padDigits(text[:head]))
	for text = text[head:]; ok && len(text) >= 8; text = text[8:] {
		var low uint64
		low, ok = EightDigits(binary.LittleEndian.Uint64(text) ^ zeros)
		n = n*1e8 + low
	}
	return sign * int64(n), ok
}

// padDigits turns 1 to 8 characters into a word of digit values, with leading
// zeros. Overlapping loads cover every length without a loop, and without
// reading past the end.
func padDigits(s []byte) uint64 {
	n := uint(len(s))
	pad := (64 - 8*n) & 63
	if n >= 4 {
		return uint64(binary.LittleEndian.Uint32(s)^zeros>>32)<<pad | uint64(binary.LittleEndian.Uint32(s[n-4:])^zeros>>32)<<32
	}
	return (uint64(s[0]^'0')|uint64(s[n/2]^'0')<<(n/2*8))<<pad | uint64(s[n-1]^'0')<<56
}

// AllDigits reports whether every byte of w is at most 9. Adding 0x76 carries
// any larger one into its top bit.
func AllDigits(w uint64) bool { return (w|(w+0x76*eachByte))&highBits == 0 }

// EightDigits returns the number that a word of digit values spells. Each
// multiplication joins neighbours: digits to pairs, to fours, to all eight.
func EightDigits(w uint64) (n uint64, ok bool) {
	n = (w * (10<<8 + 1) >> 8) & 0x00FF00FF00FF00FF
	n = (n * (100<<16 + 1) >> 16) & 0x0000FFFF0000FFFF
	return n * (10000<<32 + 1) >> 32, AllDigits(w)
}

// fourDigits holds each number's digits, one to a byte, the first lowest.
var fourDigits = func() (table [1e4]uint32) {
	for n := uint32(1); n < 1e4; n++ {
		table[n] = table[n/10]>>8 | n%10<<24
	}
	return table
}()

// spreadDigits is the inverse of EightDigits, for n below 1e8.
func spreadDigits(n uint64) uint64 {
	high := uint32(n) / 1e4
	return uint64(fourDigits[high]) | uint64(fourDigits[uint32(n)-high*1e4])<<32
}

// ShortDigits spells n, which is below 1e8, in the low bytes of a word.
func ShortDigits(n uint64) (w uint64, length int) {
	w = spreadDigits(n)
	leading := bits.TrailingZeros64(w|1<<56) / 8 // the last digit stays, even if zero
	return (w | zeros) >> (8 * leading & 63), 8 - leading
}

// appendWord appends the first n characters of w. It stores all eight, which
// is one instruction, so it may overwrite dst's spare capacity.
func appendWord(dst []byte, w uint64, n int) []byte {
	end := len(dst)
	dst = slices.Grow(dst, 8)
	binary.LittleEndian.PutUint64(dst[end:end+8], w)
	return dst[:end+n]
}

// AppendInt appends v in decimal.
func AppendInt(dst []byte, v int64) []byte {
	if v <= -1e16 || v >= 1e16 {
		return strconv.AppendInt(dst, v, 10)
	}
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	n := uint64(v)
	if n >= 1e8 {
		return appendWord(AppendInt(dst, v/1e8), spreadDigits(n%1e8)|zeros, 8)
	}
	w, length := ShortDigits(n)
	return appendWord(dst, w, length)
}

// AppendMicros appends millionths as a point and up to six digits, without
// trailing zeros. For zero it appends nothing.
func AppendMicros(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	w := spreadDigits(micros) >> 16
	return appendWord(dst, (w|zeros)<<8|'.', 1+(bits.Len64(w)+7)/8)
}
