package bufmgr

import "golang.org/x/sys/unix"

// adviseHugePages asks for one page fault every 2 MB rather than every 4 KB. The
// first 2 MB are left out, so that a small database stays small. It is only
// advice: a kernel may refuse it.
func adviseHugePages(memory []byte) {
	if len(memory) > hugePage {
		_ = unix.Madvise(memory[hugePage:], unix.MADV_HUGEPAGE)
	}
}

// prefault takes the page faults of memory without writing to it, so it is safe
// while that memory is in use. It too is only advice.
func prefault(memory []byte) { _ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE) }
