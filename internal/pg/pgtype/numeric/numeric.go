package numeric

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/internal/pg/pgtype"
)

// Numeric is a number in its stored form, without a varlena header.
type Numeric []byte

// class is a number's sign, or its special value, coded as in a long header.
type class uint16

const (
	positive      class = 0x0000
	negative      class = 0x4000
	notANumber    class = 0xC000
	plusInfinity  class = 0xD000
	minusInfinity class = 0xF000
)

func (c class) special() bool { return c >= notANumber }

func (c class) valid() bool {
	return c == positive || c == negative || c == notANumber || c == plusInfinity || c == minusInfinity
}

const (
	base      = 10000
	perDigit  = 4 // decimal places in one digit
	maxScale  = 1<<14 - 1
	maxWeight = 1<<15 - 1

	shortFlag     = 0x8000
	shortNegative = 0x2000
	maxShort      = 63 // the largest scale and weight of a short header

	// usualDigits is the room that functions keep on their stack.
	usualDigits = 16
)

var powersOfTen = [...]int64{1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

// decimal is a number taken apart.
type decimal struct {
	class  class
	weight int
	scale  int
	digits []uint16
}

// unpack takes n apart, appending its digits to buf.
func (n Numeric) unpack(buf []uint16) decimal {
	var d decimal
	header, body := binary.LittleEndian.Uint16(n), n[2:]
	switch {
	case class(header).special():
		return decimal{class: class(header)}
	case header&shortFlag != 0:
		d = decimal{class: class(header & shortNegative << 1), scale: int(header >> 7 & maxShort), weight: int(int8(header<<1) >> 1)}
	default:
		d = decimal{class: class(header) & negative, scale: int(header & maxScale), weight: int(int16(binary.LittleEndian.Uint16(body)))}
		body = body[2:]
	}
	for ; len(body) >= 2; body = body[2:] {
		buf = append(buf, binary.LittleEndian.Uint16(body))
	}
	d.digits = buf
	return d
}

// Valid reports whether bytes of unknown origin may be used as a number.
func (n Numeric) Valid() bool {
	if len(n) < 2 || len(n)%2 != 0 {
		return false
	}
	switch header := class(binary.LittleEndian.Uint16(n)); {
	case header.special():
		return len(n) == 2 && header.valid()
	case header&shortFlag == 0 && len(n) < 4:
		return false
	}
	return !slices.ContainsFunc(n.unpack(nil).digits, func(digit uint16) bool { return digit >= base })
}

// pack returns the stored form of a trimmed d.
func (d *decimal) pack(a pgtype.Allocator) (Numeric, error) {
	var n Numeric
	switch {
	case d.class.special():
		return d.class.numeric(), nil
	case d.scale <= maxShort && d.weight <= maxShort && d.weight >= -maxShort-1:
		n = a.Alloc(2 + 2*len(d.digits))
		binary.LittleEndian.PutUint16(n, shortFlag|uint16(d.class)>>1|uint16(d.scale)<<7|uint16(d.weight)&0x7F)
	case d.scale <= maxScale && d.weight <= maxWeight:
		n = a.Alloc(4 + 2*len(d.digits))
		binary.LittleEndian.PutUint16(n, uint16(d.class)|uint16(d.scale))
		binary.LittleEndian.PutUint16(n[2:], uint16(d.weight))
	default:
		return nil, overflowError()
	}
	body := n[len(n)-2*len(d.digits):]
	for i, digit := range d.digits {
		binary.LittleEndian.PutUint16(body[2*i:], digit)
	}
	return n, nil
}

func overflowError() error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
}

func (c class) numeric() Numeric { return binary.LittleEndian.AppendUint16(nil, uint16(c)) }

// trim drops the zero digits at both ends. Zero has no sign and no weight.
func (d *decimal) trim() {
	first, end := 0, len(d.digits)
	for first < end && d.digits[first] == 0 {
		first++
	}
	for first < end && d.digits[end-1] == 0 {
		end--
	}
	d.digits = d.digits[first:end]
	d.weight -= first
	if first == end {
		d.class, d.weight = positive, 0
	}
}

// lastWeight returns the weight of the last digit.
func (d *decimal) lastWeight() int { return d.weight - len(d.digits) + 1 }

// digit returns the digit that counts multiples of 10,000 to the given power.
func (d *decimal) digit(weight int) uint16 {
	if i := d.weight - weight; i >= 0 && i < len(d.digits) {
		return d.digits[i]
	}
	return 0
}

// locate finds the decimal place of ten to the power: in which digit it lies,
// and what one unit of it is worth there.
func locate(power int) (weight int, unit uint16) {
	return power >> 2, uint16(powersOfTen[power&3]) // unlike / and %, these round down
}

// truncate drops what lies beyond scale decimals.
func (d *decimal) truncate(scale int) {
	weight, unit := locate(-scale)
	if last := d.weight - weight; last < len(d.digits) {
		d.digits = d.digits[:max(last+1, 0)]
		if last >= 0 {
			d.digits[last] -= d.digits[last] % unit
		}
	}
	d.scale = max(scale, 0)
	d.trim()
}

// round rounds half away from zero to scale decimals.
func (d *decimal) round(scale int) {
	weight, unit := locate(-scale - 1)
	if d.digit(weight)/unit%10 >= 5 {
		carry := 5 * unit
		for i := d.weight - weight; i >= 0; i-- {
			sum := d.digits[i] + carry
			d.digits[i], carry = sum%base, sum/base
		}
		if carry > 0 { // all that is kept was nines
			d.digits = d.digits[:1]
			d.digits[0] = carry
			d.weight++
		}
	}
	d.truncate(scale)
}

// sign returns -1, 0 or 1. It is 0 for NaN.
func (d *decimal) sign() int {
	switch {
	case d.class == negative, d.class == minusInfinity:
		return -1
	case d.class == plusInfinity, len(d.digits) > 0:
		return 1
	}
	return 0
}

// Compare orders numbers by value. NaN equals itself and comes last.
func Compare(a, b Numeric) int {
	if x, y, ok := words(a, b); ok {
		if left, right, _, ok := align(x, y); ok {
			return cmp.Compare(left, right)
		}
	}
	x, y := a.unpack(make([]uint16, 0, usualDigits)), b.unpack(make([]uint16, 0, usualDigits))
	if x.class.special() || y.class.special() || x.sign() != y.sign() {
		return cmp.Compare(x.rank(), y.rank())
	}
	if x.weight != y.weight {
		return x.sign() * cmp.Compare(x.weight, y.weight)
	}
	return x.sign() * slices.Compare(x.digits, y.digits)
}

// rank orders -Infinity, the negative numbers, zero, the positive numbers, Infinity and NaN.
func (d *decimal) rank() byte {
	switch {
	case d.class == notANumber:
		return 5
	case d.class.special():
		return byte(2 + 2*d.sign())
	}
	return byte(2 + d.sign())
}

// AppendKey appends a form of n that sorts bytewise and ignores the scale: a
// rank, the weight, the digits and an end mark. All but the rank are inverted
// for a negative number.
func (n Numeric) AppendKey(dst []byte) []byte {
	d := n.unpack(make([]uint16, 0, usualDigits))
	dst = append(dst, d.rank())
	if len(d.digits) == 0 {
		return dst
	}
	var invert uint16
	if d.class == negative {
		invert = 0xFFFF
	}
	dst = binary.BigEndian.AppendUint16(dst, uint16(d.weight)^0x8000^invert)
	for _, digit := range d.digits {
		dst = binary.BigEndian.AppendUint16(dst, (digit+1)^invert)
	}
	return binary.BigEndian.AppendUint16(dst, invert)
}
