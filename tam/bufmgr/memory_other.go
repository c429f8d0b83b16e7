//go:build !unix

package bufmgr

// Here the pool's memory comes from the Go heap, which does not touch a block this
// large until it is used, but does count it.
func reserve(size int) ([]byte, error) { return make([]byte, size), nil }

func release([]byte) error { return nil }
