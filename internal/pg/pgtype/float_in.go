package pgtype

import (
	"bytes"
	"math"
	"strconv"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// FloatName returns the name of the floating-point type with that many bits.
func FloatName(bitSize int) string {
	if bitSize == 32 {
		return "real"
	}
	return "double precision"
}

// NaN returns the NaN that PostgreSQL stores. That of package math has other bits.
func NaN() float64 { return math.Float64frombits(0x7FF8 << 48) }

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// ShortDecimal is the fast path for floats and numerics. It reads an optional
// minus, then up to 15 characters of digits and one point: 12.34 is the digits
// 1234, of which 2 are decimals.
func ShortDecimal(text []byte) (digits int64, decimals int, negative, ok bool) {
	negative = len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > 15 {
		return 0, 0, false, false
	}
	decimals = -1
	for i, c := range text {
		switch {
		case IsDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == '.' && decimals < 0 && len(text) > 1:
			decimals = len(text) - i - 1
		default:
			return 0, 0, false, false
		}
	}
	return digits, max(decimals, 0), negative, true
}

// ParseFloat reads a float of 32 or 64 bits, in the spellings of C's strtod.
func ParseFloat(text []byte, bitSize int) (float64, error) {
	// If the digits and the power of ten are both exact as floats, then their
	// quotient is the float nearest to the text: IEEE division rounds once.
	digits, decimals, negative, ok := ShortDecimal(text)
	var f float64
	switch {
	case ok && bitSize == 64:
		f = float64(digits) / powersOfTen[decimals]
	case ok && digits <= 1<<24 && decimals <= 10:
		f = float64(float32(digits) / float32(powersOfTen[decimals]))
	default:
		return Strtod(text, bitSize)
	}
	if negative {
		f = -f
	}
	return f, nil
}

// isPlainFloat reports whether text is short, and has only characters on which
// strconv and strtod agree.
func isPlainFloat(text []byte) bool {
	for _, c := range text {
		if !IsDigit(c) && c != '.' && c != '-' && c != '+' && c != 'e' {
			return false
		}
	}
	return len(text) <= 32
}

// Strtod is [ParseFloat] without its fast path.
func Strtod(text []byte, bitSize int) (float64, error) {
	if isPlainFloat(text) {
		if f, err := strconv.ParseFloat(string(text), bitSize); err == nil && f != 0 {
			return f, nil
		}
	}
	signed := TrimSpace(text)
	s, negative := CutSign(signed)
	f, ok := parseFloatWord(s, bitSize)
	if !ok {
		literal, rest, ok := scanFloat(s)
		if !ok {
			return 0, SyntaxError(FloatName(bitSize), text)
		}
		f, ok = literal.value(bitSize)
		if !ok {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`,
				string(signed[:len(signed)-len(rest)]), FloatName(bitSize))
		}
		if len(rest) > 0 {
			return 0, SyntaxError(FloatName(bitSize), text)
		}
	}
	if negative {
		f = math.Copysign(f, -1)
	}
	return f, nil
}

// parseFloatWord reads inf, infinity, nan and nan(payload).
func parseFloatWord(s []byte, bitSize int) (float64, bool) {
	switch {
	case IsWord(s, "inf"), IsWord(s, "infinity"):
		return math.Inf(1), true
	case IsWord(s, "nan"):
		return NaN(), true
	case len(s) < 5 || !IsWord(s[:3], "nan") || s[3] != '(' || s[len(s)-1] != ')':
		return 0, false
	}
	tag := s[4 : len(s)-1]
	for _, c := range tag {
		if !IsDigit(c) && !IsLetter(c) && c != '_' {
			return 0, false
		}
	}
	var payload uint64
	if _, base := CutRadix(tag); base >= 10 && bytes.IndexByte(tag, '_') < 0 {
		payload, _ = strconv.ParseUint(string(tag), 0, 64) // a tag that is no number counts as zero
	}
	if bitSize == 32 {
		payload <<= 52 - 23
	}
	return math.Float64frombits(math.Float64bits(NaN()) | payload&(1<<52-1)), true
}

// floatLiteral is an unsigned number, taken apart.
type floatLiteral struct {
	hex             bool
	whole, fraction []byte
	exponent        int64 // of ten, or of two if hex
}

// scanFloat takes the longest number from the start of s.
func scanFloat(s []byte) (l floatLiteral, rest []byte, ok bool) {
	base, marker := byte(10), byte('e')
	if digits, radix := CutRadix(s); radix == 16 {
		l.hex, s, base, marker = true, digits, 16, 'p'
	}
	l.whole, s = cutDigits(s, base)
	if len(s) > 0 && s[0] == '.' {
		l.fraction, s = cutDigits(s[1:], base)
	}
	if len(s) > 0 && s[0]|0x20 == marker {
		unsigned, negative := CutSign(s[1:])
		if digits, after := cutDigits(unsigned, 10); len(digits) > 0 {
			for _, c := range digits {
				l.exponent = min(l.exponent*10+int64(c-'0'), 1<<40)
			}
			if negative {
				l.exponent = -l.exponent
			}
			s = after
		}
	}
	return l, s, len(l.whole)+len(l.fraction) > 0
}

func cutDigits(s []byte, base byte) (digits, rest []byte) {
	n := 0
	for n < len(s) && DigitValue(s[n]) < base {
		n++
	}
	return s[:n], s[n:]
}

// decisiveDigits is more than any halfway point between two floats has. Of
// the digits after them, it matters only whether all are zero.
const decisiveDigits = 780

// value rounds l to a float, and reports whether it is in range. It hands
// strconv the form 0.DIGITSeN, of bounded length: strconv wants an exponent
// after hexadecimal digits, and loses count in very long numbers.
func (l floatLiteral) value(bitSize int) (float64, bool) {
	whole, fraction := bytes.TrimLeft(l.whole, "0"), l.fraction
	point := len(whole)
	if point == 0 {
		fraction = bytes.TrimLeft(fraction, "0")
		point = len(fraction) - len(l.fraction)
	}
	if len(whole)+len(fraction) == 0 {
		return 0, true
	}
	prefix, marker, exponent := "0.", byte('e'), l.exponent+int64(point)
	if l.hex {
		prefix, marker, exponent = "0x0.", 'p', l.exponent+4*int64(point)
	}
	buf := append(append(append(make([]byte, 0, 32), prefix...), whole...), fraction...)
	buf = bytes.TrimRight(buf, "0")
	if len(buf) > decisiveDigits {
		buf = append(buf[:decisiveDigits], '1')
	}
	buf = strconv.AppendInt(append(buf, marker), exponent, 10)
	f, err := strconv.ParseFloat(string(buf), bitSize)
	return f, err == nil && f != 0
}

// WidenFloat4 returns the float64 that stands for a stored float4. A plain conversion
// would make a signalling NaN quiet, and so change its bits.
func WidenFloat4(bits uint32) float64 {
	if f := float64(math.Float32frombits(bits)); !math.IsNaN(f) {
		return f
	}
	return math.Float64frombits(uint64(bits>>31)<<63 | 0x7FF<<52 | uint64(bits<<9)<<20)
}

// Float4Bits is the inverse of [WidenFloat4].
func Float4Bits(f float64) uint32 {
	if bits := math.Float64bits(f); math.IsNaN(f) && uint32(bits>>20)>>9 != 0 {
		return uint32(bits>>63)<<31 | 0xFF<<23 | uint32(bits>>20)>>9
	}
	return math.Float32bits(float32(f))
}
