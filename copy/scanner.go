package copy

import (
	"cmp"
	"slices"

	"github.com/tamsim/tamsim/copy/internal/charset"
	"github.com/tamsim/tamsim/copy/internal/scan"
	"github.com/tamsim/tamsim/internal/base/pgerr"
	"github.com/tamsim/tamsim/tam"
)

// Scanner names a way to find the lines and fields of text and CSV:
//
//	scalar  PostgreSQL 18: a byte-wise search for the line's end, then a pass to split it
//	v3      skips 16 bytes at a time to the next special; backs off where they are dense
//	v4.2    the same, but samples the start of the input and decides once
//	pg19    the same, but stops for good at the first special or short line
//	mask    finds all ends, 64 bytes at a time, by arithmetic on bit masks
type Scanner string

// Scanners lists the built-in scanners.
func Scanners() []Scanner { return []Scanner{"scalar", "v3", "v4.2", "pg19", "mask"} }

// Thresholds are the numbers in the rules by which v3 and v4.2 choose between
// vectors and bytes.
type Thresholds struct {
	MinSkip  int // v3 backs off after a line on which a vector skipped fewer bytes, on average,
	MaxPause int // for a doubling number of lines, up to this

	SampleSteps    int // v4.2 decides after so many steps of its loop,
	SpecialPercent int // and takes vectors if at most this share of them met a special
}

// DefaultThresholds returns the patches' own.
func DefaultThresholds() Thresholds {
	return Thresholds{MinSkip: 5, MaxPause: 1024, SampleSteps: 100_000, SpecialPercent: 25}
}

// A LineSkipper is a scanner of your own. Like the proposed patches, it runs ahead
// of the scalar scanner, which takes over wherever it stops, and which keeps every
// rule about line ends, errors and line numbers. So to skip nothing is always right.
//
// It serves one COPY, on one goroutine at a time. It must not change or keep its
// input, which is valid UTF-8 without a zero byte. Package scantest checks it.
type LineSkipper interface {
	// SkipLine returns how many leading bytes the search for the line's end may
	// pass over. The input starts at the line's start, or where the last search
	// ran out of input, and never within quotes or after an escape. It may hold
	// many lines, or only part of one. A line may be offered more than once.
	//
	// The bytes skipped must hold no CR or LF but quoted or escaped ones, and in
	// text no `\.` whose backslash acts. They must not end within quotes, nor
	// between an escape and the byte that it protects.
	SkipLine(input []byte) int
}

// A FieldSkipper is a [LineSkipper] that also speeds up the splitting of a line.
type FieldSkipper interface {
	// SkipField is given a line from the start of a field on. It returns how many
	// leading bytes may be taken as they are, which must hold no delimiter, and no
	// quote in CSV or backslash in text.
	SkipField(input []byte) int
}

// NewScanner makes the scanner for one COPY in text or CSV.
type NewScanner func(ScannerEnv) LineSkipper

// ScannerEnv is what a scanner is made with.
type ScannerEnv struct {
	Options  Options
	Settings tam.Settings // the statement's, with any of your own
}

// scanning returns the configuration of the scanner.
func (cfg *ReaderConfig) scanning(columns []inputColumn) (scan.Config, error) {
	o := cfg.Options
	encoding, err := charset.Lookup(o.Encoding)
	s := scan.Config{
		CSV: o.Format == CSV, Binary: o.Format == Binary, Delimiter: o.Delimiter, Quote: o.Quote, Escape: o.Escape,
		Null: o.Null, Default: o.Default, HasDefault: o.HasDefault, Charset: encoding,
		MaxRowBytes: cfg.MaxRowBytes, SIMD: cfg.SIMD, Counters: cfg.Counters, Observer: cfg.Observer,
		Thresholds: scan.Thresholds(cmp.Or(cfg.Thresholds, DefaultThresholds())),
	}
	for _, c := range columns {
		s.Columns = append(s.Columns, scan.Column{Name: c.Name, HasDefault: c.byDefault != nil})
	}
	name := cmp.Or(cfg.Scanner, "mask")
	switch {
	case cfg.NewScanner == nil && !slices.Contains(Scanners(), name):
		return s, pgerr.New(pgerr.InvalidParameterValue, `COPY scanner "%s" not recognized`, cfg.Scanner)
	case s.Binary:
	case cfg.NewScanner == nil:
		s.Method = string(name)
	default:
		s.Custom = cfg.NewScanner(ScannerEnv{Options: o, Settings: cfg.Settings})
	}
	return s, err
}
