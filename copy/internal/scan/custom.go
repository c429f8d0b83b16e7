package scan

import "fmt"

// The copy package states the contract of an outsider's scanner.

// skipLine lets the outsider's scanner take the search as far as it can.
func (s *Scanner) skipLine(buf []byte) {
	st := &s.search
	if st.Quoted {
		return
	}
	rest := buf[st.Pos:len(buf):len(buf)]
	n := within(rest, s.Custom.SkipLine(rest))
	st.Pos += n
	st.Skipped += n
	st.Blind = s.CSV
}

// skipField copies to the mirror as much of the field at start as the outsider's
// scanner knows to be plain, and returns where that ends.
func (s *Scanner) skipField(line []byte, start int) int {
	rest := line[start:len(line):len(line)]
	n := within(rest, s.fieldSkipper.SkipField(rest))
	return start + copy(s.in.Buf[s.in.mirror()+start:], rest[:n])
}

func within(input []byte, n int) int {
	if n < 0 || n > len(input) {
		panic(fmt.Sprintf("a COPY scanner skipped %d bytes of %d", n, len(input)))
	}
	return n
}
