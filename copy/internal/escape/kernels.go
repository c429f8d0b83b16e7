//go:build (amd64 || arm64) && !purego

package escape

// The two kernels of Mask take a value of any length. They load its last bytes
// as a whole vector and ignore the excess, which they take from whichever side
// lies in the same page of memory, so the load cannot fault.

// spreadVector escapes value into out and returns the number of bytes written.
//
//go:noescape
func spreadVector(out, value []byte, s *set) int

// copyCleanVector returns what [find] does, and copies at least so many bytes.
//
//go:noescape
func copyCleanVector(out, value []byte, s *set) int

// skipEscapeVector escapes value into out until less than 16 bytes are left.
//
//go:noescape
func skipEscapeVector(out, value []byte, s *set) (read, written int)

// skipFindVector returns what [find] does for value's whole 16-byte vectors.
//
//go:noescape
func skipFindVector(value []byte, s *set) int
