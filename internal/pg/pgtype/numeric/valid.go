package numeric

import "encoding/binary"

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
	for _, digit := range n.unpack(nil).digits {
		if digit >= base {
			return false
		}
	}
	return true
}
