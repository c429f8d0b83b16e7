//go:build !linux

package rig

// Only Linux can hold a process to one core.
var runOnOneCore = run
