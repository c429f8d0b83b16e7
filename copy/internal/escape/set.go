package escape

// set is a set of ASCII bytes, and how to escape them. The assembly finds the
// fields by their offsets, so their order and sizes matter.
type set struct {
	// Bit h of nibbles[l] says whether byte h<<4|l belongs: a table that one
	// vector shuffle looks up for every byte at once.
	nibbles [16]byte
	// shift[c] is what to add to the control character c to get its letter.
	shift  [16]byte
	prefix byte

	member   [256]uint8 // 1 or 0
	spelling [256]byte  // what follows the prefix
}

func newSet(prefix byte, members ...byte) *set {
	s := &set{prefix: prefix}
	for c := range s.spelling {
		s.spelling[c] = byte(c)
	}
	for _, c := range members {
		s.member[c] = 1
		s.nibbles[c&15] |= 1 << (c >> 4)
	}
	return s
}

// newTextSet returns the bytes that the text format escapes.
func newTextSet(delimiter byte) *set {
	const controls, letters = "\b\t\n\v\f\r", "btnvfr"
	s := newSet('\\', append([]byte(controls), '\\', delimiter)...)
	for i, c := range []byte(controls) {
		s.spelling[c] = letters[i]
		s.shift[c] = letters[i] - c
	}
	return s
}

func (s *set) has(c byte) bool { return s.member[c] != 0 }

// spread[m] is the shuffle for eight bytes of which those in m are special.
// It picks from a vector that has the bytes in its low half and the prefix in
// its high half.
var spread = func() (table [256][16]byte) {
	const prefix = 8
	for m := range table {
		shuffle := table[m][:0]
		for i := range byte(8) {
			if m>>i&1 != 0 {
				shuffle = append(shuffle, prefix)
			}
			shuffle = append(shuffle, i)
		}
	}
	return table
}()
