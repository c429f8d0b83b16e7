//go:build !(amd64 || arm64) || purego

package escape

// Without assembly no Escaper chooses a kernel; these let the choice compile.

func spreadVector(out, value []byte, s *set) int { return spreadPlain(out, value, s) }

func copyCleanVector(out, value []byte, s *set) int { return copy(out, value[:find(value, s)]) }

func skipEscapeVector(out, value []byte, s *set) (read, written int) {
	return skipEscapePlain(out, value, s)
}

func skipFindVector(value []byte, s *set) int { return find(value[:len(value)&^(skipWidth-1)], s) }
