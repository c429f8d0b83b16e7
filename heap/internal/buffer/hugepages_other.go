//go:build unix && !linux

package buffer

func adviseHugePages([]byte) {}
