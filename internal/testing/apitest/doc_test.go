// Package apitest holds the public packages to two rules: whatever a release's docs and
// examples showed is still there, and every type in a signature can be named from outside.
//
// The file testdata/released.txt lists those names. At a release, rewrite it with go test -update.
package apitest
