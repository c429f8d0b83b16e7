//go:build !unix

package pgserver

import "syscall"

// owner is the user that the server runs as, which here is always the caller.
type owner struct{}

func findOwner() (owner, error) { return owner{}, nil }

func (owner) Own(string) error { return nil }

func (owner) attributes() *syscall.SysProcAttr { return nil }
