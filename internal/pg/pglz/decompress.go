// Package pglz reads and writes PostgreSQL's own compression format, which
// shrinks long values before the heap considers moving them out of line.
//
// The stream is groups of a control byte and up to eight items, low bit first.
// A clear bit is one literal byte. A set bit is a match, "repeat length bytes
// from offset bytes back", where the two may overlap:
//
//	oooollll oooooooo           length 3 to 17 (llll + 3), offset 1 to 4095
//	oooo1111 oooooooo llllllll  length 18 to 273
//
// Any stream that decodes to the input is right. The search in search.go chooses
// the matches that PostgreSQL's (pg_lzcompress.c) does, and so writes its bytes.
// The one in fast.go chooses others, sooner.
package pglz

import "github.com/tamsim/tamsim/internal/base/pgerr"

// MaxRatio bounds how much a stream expands: three bytes give at most 273.
const MaxRatio = 91

// ErrCorrupt returns the error for a stream that does not decode.
func ErrCorrupt() error {
	return pgerr.New(pgerr.DataCorrupted, "compressed pglz data is corrupt")
}

// Decompress decodes src, which must fill dst exactly.
func Decompress(dst, src []byte) error {
	in, out := 0, 0
	// Matches in a row with one offset are one long run, so copying is put off
	// until something else comes. dst[done:out] repeats what is period back.
	done, period := 0, 0
	// A 1 above the control bits tells when they are used up.
	for control := uint(1); in < len(src) && out < len(dst); control >>= 1 {
		if control == 1 {
			control, in = uint(src[in])|1<<8, in+1
			if in == len(src) {
				break
			}
		}
		if control&1 == 0 {
			if done < out {
				repeat(dst, done, out, period)
			}
			dst[out] = src[in]
			in, out, done = in+1, out+1, out+1
			continue
		}
		offset, length, size := readMatch(src[in:])
		if offset == 0 || offset > out {
			return ErrCorrupt()
		}
		if offset != period {
			repeat(dst, done, out, period)
			done, period = out, offset
		}
		in, out = in+size, min(out+length, len(dst))
	}
	if in != len(src) || out != len(dst) {
		return ErrCorrupt()
	}
	repeat(dst, done, out, period)
	return nil
}

// repeat fills b[start:end] with the bytes that lie period before each. Every
// copy doubles the stretch that the next may read.
func repeat(b []byte, start, end, period int) {
	for from := start - period; start < end; {
		start += copy(b[start:end], b[from:start])
	}
}

// readMatch decodes a match of size bytes. The offset is 0 if it is cut short.
func readMatch(b []byte) (offset, length, size int) {
	length, size = int(b[0]&0x0F)+3, 2
	if length == 18 {
		size++
	}
	if len(b) < size {
		return 0, 0, 0
	}
	if size == 3 {
		length += int(b[2])
	}
	return int(b[0]&0xF0)<<4 | int(b[1]), length, size
}
