package pgtype

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/tamsim/tamsim/internal/base/pgerr"
)

// quietNaN is the NaN that PostgreSQL stores. That of package math has other bits.
const quietNaN = 0x7FF8 << 48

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
		if !IsDigit(c) && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return false
		}
	}
	return len(text) <= 32
}

// The unsigned spellings of strtod. A number captures its whole part, its fraction and its exponent.
var (
	decimalFloat = regexp.MustCompile(`^(\d*)(?:\.(\d*))?(?:[Ee]([-+]?\d+))?`)
	hexFloat     = regexp.MustCompile(`^0[Xx]([[:xdigit:]]*)(?:\.([[:xdigit:]]*))?(?:[Pp]([-+]?\d+))?`)
	taggedNaN    = regexp.MustCompile(`^(?i:nan)(?:\((?:(\d+|0[Xx][[:xdigit:]]+)|\w*)\))?$`)
)

// Strtod is [ParseFloat] without its fast path.
func Strtod(text []byte, bitSize int) (float64, error) {
	signed := TrimSpace(text)
	if isPlainFloat(signed) {
		// A zero may have underflowed, but only if it has an exponent.
		if f, err := strconv.ParseFloat(string(signed), bitSize); err == nil && (f != 0 || !bytes.ContainsAny(signed, "eE")) {
			return f, nil
		}
	}
	name := map[int]string{32: "real", 64: "double precision"}[bitSize]
	s, negative := CutSign(signed)
	sign := 1.0
	if negative {
		sign = -1
	}
	if IsWord(s, "inf") || IsWord(s, "infinity") {
		return math.Inf(int(sign)), nil
	}
	if tag := taggedNaN.FindSubmatch(s); tag != nil {
		payload, _ := strconv.ParseUint(string(tag[1]), 0, 64) // a tag that is no number counts as zero
		if bitSize == 32 {
			payload <<= 52 - 23
		}
		return math.Copysign(math.Float64frombits(quietNaN|payload&(1<<52-1)), sign), nil
	}
	parts := hexFloat.FindSubmatch(s)
	isHex := parts != nil
	if !isHex {
		parts = decimalFloat.FindSubmatch(s)
	}
	f, inRange := floatOf(parts[1], parts[2], parts[3], isHex, bitSize)
	switch rest := len(s) - len(parts[0]); {
	case !inRange:
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, string(signed[:len(signed)-rest]), name)
	case rest > 0 || len(parts[1])+len(parts[2]) == 0:
		return 0, SyntaxError(name, text)
	}
	return math.Copysign(f, sign), nil
}

// decisiveDigits is more than any halfway point between two floats has. Of
// the digits after them, it matters only whether all are zero.
const decisiveDigits = 780

// floatOf rounds a number to a float, and reports whether it is in range. It hands
// strconv the form 0.DIGITSeN, of bounded length: strconv wants an exponent
// after hexadecimal digits, and loses count in very long numbers.
func floatOf(whole, fraction, power []byte, isHex bool, bitSize int) (float64, bool) {
	digits := bytes.TrimLeft(slices.Concat(whole, fraction), "0")
	point := int64(len(digits) - len(fraction))
	digits = bytes.TrimRight(digits, "0")
	if len(digits) == 0 {
		return 0, true
	}
	if len(digits) > decisiveDigits {
		digits = append(digits[:decisiveDigits], '1')
	}
	exponent, _ := strconv.ParseInt(string(power), 10, 40) // none gives 0, and too long a one the farthest
	short := fmt.Sprintf("0.%se%d", digits, exponent+point)
	if isHex {
		short = fmt.Sprintf("0x0.%sp%d", digits, exponent+4*point)
	}
	f, err := strconv.ParseFloat(short, bitSize)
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
