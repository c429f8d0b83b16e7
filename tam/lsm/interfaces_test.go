package lsm

import "github.com/tamsim/tamsim/tam"

// The kit passes over the rules of an interface that is missing.
var (
	_ tam.Durable   = (*am)(nil)
	_ tam.Indexable = (*am)(nil)
	_ tam.Fetcher   = (*table)(nil)
	_ tam.Sizer     = (*am)(nil)
	_ tam.Checker   = (*am)(nil)
)
