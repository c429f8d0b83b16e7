package pgtype

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"strconv"
)

// CompareFloat orders floats as PostgreSQL does: NaN equals itself and comes last.
func CompareFloat(a, b float64) int {
	return cmp.Compare(-b, -a) // package cmp puts NaN first
}

// AppendFloat appends the fewest digits that identify f among floats of 32 or
// 64 bits.
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	// A price reads back from a whole number of millionths. No two decimals of 15
	// digits share a float8, so there is then no shorter one to search for.
	abs := math.Abs(f)
	micros := int64(abs*1e6 + 0.5)
	if bitSize != 64 || abs < 1e-4 || abs >= 1e9 || float64(micros)/1e6 != abs {
		return appendAnyFloat(dst, f, bitSize)
	}
	if f < 0 {
		dst = append(dst, '-')
	}
	return AppendMicros(AppendInt(dst, micros/1e6), uint64(micros)%1e6)
}

func appendAnyFloat(dst []byte, f float64, bitSize int) []byte {
	smallestFixed, firstScientific, precision := 1e-4, 1e15, 53
	if bitSize == 32 {
		smallestFixed, firstScientific, precision = float64(float32(1e-4)), 1e6, 24
	}
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case bitSize == 32 && abs == 0x1p-12:
		// Its shortest forms tie, and here alone strconv would not take the even one.
		return strconv.AppendFloat(dst, f, 'f', 11, bitSize)
	case f == 0, abs >= smallestFixed && abs < firstScientific:
		return strconv.AppendFloat(dst, f, 'f', -1, bitSize)
	}
	// Go's shortest form may lie exactly halfway to the next float, trusting
	// the reader to round to even. PostgreSQL's never does: 1e23 prints as
	// 9.999999999999999e+22.
	out := strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	for {
		digits, count, exponent := splitScientific(out[len(dst):])
		if !isHalfway(digits, exponent, f, precision) {
			return out
		}
		out = strconv.AppendFloat(dst, f, 'e', count, bitSize)
	}
}

// splitScientific reads 1.25e+07 as the 3 digits 125, times ten to the 5.
func splitScientific(s []byte) (digits uint64, count, exponent int) {
	e := bytes.IndexByte(s, 'e')
	for _, c := range s[:e] {
		if IsDigit(c) {
			digits, count = digits*10+uint64(c-'0'), count+1
		}
	}
	power, _ := strconv.Atoi(string(s[e+1:])) // strconv wrote it
	return digits, count, power - count + 1
}

// isHalfway reports whether digits × 10^exponent, a decimal close to f, lies
// midway between f and a neighbour. For a significand m those points are
// 2m ± 1 times a power of two, so it is enough to compare odd factors.
func isHalfway(digits uint64, exponent int, f float64, precision int) bool {
	if exponent < 0 {
		return false // f itself has fewer decimals than such a point
	}
	odd := digits >> bits.TrailingZeros64(digits)
	for ; exponent > 0 && odd < 1<<60; exponent-- {
		odd *= 5
	}
	fraction, _ := math.Frexp(math.Abs(f))
	twice := uint64(math.Ldexp(fraction, precision+1))
	return odd == twice-1 || odd == twice+1
}
