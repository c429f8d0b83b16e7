package numeric

import (
	"bytes"
	"math"
	"math/big"
	"strconv"

	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Parse reads a number and fits it to typmod. Beside decimals with an optional
// exponent, it knows NaN, the infinities, and integers in base 16, 8 and 2.
func Parse(text []byte, typmod int32, a pgtype.Allocator) (Numeric, error) {
	if w, ok := parseWord(text, typmod); ok {
		return w.pack(a), nil
	}
	signed := pgtype.TrimSpace(text)
	s, minus := pgtype.CutSign(signed)
	switch infinite := pgtype.IsWord(s, "inf") || pgtype.IsWord(s, "infinity"); {
	case pgtype.IsWord(signed, "nan"):
		return notANumber.numeric().Fit(typmod, a)
	case infinite && minus:
		return minusInfinity.numeric().Fit(typmod, a)
	case infinite:
		return plusInfinity.numeric().Fit(typmod, a)
	}
	l, rest, err := scanLiteral(s)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 || len(l.whole)+len(l.fraction) == 0 {
		return nil, pgtype.SyntaxError("numeric", text)
	}
	d := l.decimal(minus, make([]uint16, 0, usualDigits))
	return d.fit(typmod, a)
}

// AppendParsed appends what [Parse] returns, and reports whether the text was good.
func AppendParsed(dst, text []byte, typmod int32) ([]byte, bool) {
	if w, ok := parseWord(text, typmod); ok && w.below(wordDigits*perDigit) {
		return w.appendTo(dst), true
	}
	n, err := Parse(text, typmod, pgtype.GoHeap{})
	return append(dst, n...), err == nil
}

// parseWord reads a short decimal that fits typmod without rounding.
func parseWord(text []byte, typmod int32) (word, bool) {
	digits, decimals, minus, ok := pgtype.ShortDecimal(text)
	if minus {
		digits = -digits
	}
	last, unit := locate(-decimals)
	w, fits := word{digits * int64(unit), last, decimals}.fit(typmod)
	return w, ok && fits
}

// literal is an unsigned number as it was written, underscores aside.
type literal struct {
	whole, fraction []byte
	exponent        int
}

// scanLiteral takes the longest number from the start of s.
func scanLiteral(s []byte) (l literal, rest []byte, err error) {
	if digits, radix := pgtype.CutRadix(s); radix != 10 {
		digits, rest = cutDigits(bytes.TrimPrefix(digits, []byte("_")), radix)
		l.whole, err = toBase10(digits, radix)
		return l, rest, err
	}
	l.whole, s = cutDigits(s, 10)
	if len(s) > 0 && s[0] == '.' {
		l.fraction, s = cutDigits(s[1:], 10)
	}
	if len(s) == 0 || s[0]|0x20 != 'e' || len(l.whole)+len(l.fraction) == 0 {
		return l, s, nil
	}
	unsigned, minus := pgtype.CutSign(s[1:])
	digits, rest := cutDigits(unsigned, 10)
	if len(digits) == 0 {
		return l, s, nil
	}
	l.exponent, _ = strconv.Atoi(string(digits)) // too many give the largest int
	if l.exponent > math.MaxInt32/2 {
		return l, nil, overflowError()
	}
	if minus {
		l.exponent = -l.exponent
	}
	return l, rest, nil
}

// cutDigits takes digits from the start of s, dropping any single underscore
// that stands between two of them.
func cutDigits(s []byte, radix byte) (digits, rest []byte) {
	isDigit := func(i int) bool { return i >= 0 && i < len(s) && pgtype.DigitValue(s[i]) < radix }
	n := 0
	for isDigit(n) || isDigit(n-1) && isDigit(n+1) && s[n] == '_' {
		n++
	}
	if bytes.IndexByte(s[:n], '_') >= 0 {
		return bytes.ReplaceAll(s[:n], []byte("_"), nil), s[n:]
	}
	return s[:n], s[n:]
}

// toBase10 converts the digits of an integer. That takes more than linear time,
// so a number that cannot fit is refused by its length.
func toBase10(digits []byte, radix byte) ([]byte, error) {
	places := float64(len(bytes.TrimLeft(digits, "0"))-1) * math.Log10(float64(radix))
	if places > (maxWeight+1)*perDigit {
		return nil, overflowError()
	}
	if n, ok := new(big.Int).SetString(string(digits), int(radix)); ok {
		return n.Append(nil, 10), nil
	}
	return nil, nil // there were no digits
}

// decimal regroups l's digits in fours around the point, appending to buf.
func (l literal) decimal(minus bool, buf []uint16) decimal {
	power := len(l.whole) - 1 + l.exponent // of the next decimal place
	d := decimal{scale: max(len(l.fraction)-l.exponent, 0)}
	d.weight, _ = locate(power)
	var digit uint16
	for _, part := range [...][]byte{l.whole, l.fraction} {
		for _, c := range part {
			_, unit := locate(power)
			digit += uint16(c-'0') * unit
			if unit == 1 {
				buf, digit = append(buf, digit), 0
			}
			power--
		}
	}
	d.digits = append(buf, digit)
	if minus {
		d.class = negative
	}
	d.trim()
	return d
}

// AppendText appends n with as many decimals as its scale.
func (n Numeric) AppendText(dst []byte) []byte {
	d := n.unpack(make([]uint16, 0, usualDigits))
	if d.sign() < 0 {
		dst = append(dst, '-')
	}
	switch d.class {
	case notANumber:
		return append(dst, "NaN"...)
	case plusInfinity, minusInfinity:
		return append(dst, "Infinity"...)
	}
	weight := max(d.weight, 0)
	dst = pgtype.AppendInt(dst, int64(d.digit(weight)))
	for weight--; weight >= 0; weight-- {
		dst = appendDigit(dst, d.digit(weight))
	}
	if d.scale == 0 {
		return dst
	}
	dst = append(dst, '.')
	end := len(dst) + d.scale
	for ; len(dst) < end; weight-- {
		dst = appendDigit(dst, d.digit(weight))
	}
	return dst[:end]
}

func appendDigit(dst []byte, digit uint16) []byte {
	return append(dst, '0'+byte(digit/1000), '0'+byte(digit/100%10), '0'+byte(digit/10%10), '0'+byte(digit%10))
}

// String returns n as text.
func (n Numeric) String() string { return string(n.AppendText(nil)) }
