//go:build !unix

package bufmgr

// arena is the pool's memory. Here it comes from the Go heap, which does not
// touch a block this large until it is used, but does count it.
type arena struct{ bytes []byte }

func reserve(size int) (arena, error) { return arena{make([]byte, size)}, nil }

func (arena) release() error { return nil }
