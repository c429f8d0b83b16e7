//go:build !linux

package vfs

import (
	"errors"
	"slices"
)

func (osFile) Allocate(int64, int64) error { return nil }

func (f osFile) WriteVectorAt(parts [][]byte, offset int64) (int, error) {
	return f.WriteAt(slices.Concat(parts...), offset)
}

func (osFS) Free(string) (int64, error) { return 0, errors.ErrUnsupported }
