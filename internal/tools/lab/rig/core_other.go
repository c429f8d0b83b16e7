//go:build !linux

package rig

// CanHoldToOneCore reports whether this system can keep a process on one core.
const CanHoldToOneCore = false

var runOnOneCore = run
