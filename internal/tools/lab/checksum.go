package lab

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"

	"github.com/tamsim/tamsim/checksum"
	"github.com/tamsim/tamsim/internal/base/simd"
	"github.com/tamsim/tamsim/internal/tools/lab/trial"
)

// checksums times the kernel alone, and then a load with checksums on and off.
func checksums(s *session) []plan {
	best := simd.Auto.Resolve()
	kernel := plan{
		part: "kernel", onSweep: ignore, explain: []string{"bytes checksummed"},
		contenders: []contender{
			{name: "plain", about: "the page checksum in plain Go"},
			{name: "simd", about: "the same with this machine's kernel, which is " + best.String()},
		},
		cases: []benchCase{checksumCase(s.scaled(250_000), simd.Off, best)},
	}
	load := insertPlan(s, s.tables()...)
	load.part, load.question = "load", "What share of a tuned INSERT ... SELECT is the page checksum?"
	load.explain = []string{"pages written", "bytes checksummed"}
	load.contenders = []contender{
		{name: "off", about: "data_checksums = off", settings: []setting{{Name: "data_checksums", Value: "off"}}},
		{name: "on", about: "data_checksums = on", settings: []setting{{Name: "data_checksums", Value: "on"}}},
	}
	return []plan{kernel, load}
}

// checksumCase sums pages that stay in cache, as those that a load has just filled do.
func checksumCase(pages int, levels ...simd.Level) benchCase {
	const pageSize, distinct = 8192, 32
	return benchCase{name: "pages", about: "each the checksum of an 8 kB page", rows: pages, open: func(_ context.Context, b *bench) error {
		if b.PostgresBin != "" {
			b.plan.remark("Only tamsim was measured on ", "pages", ", since "+onlyInserts+".")
		}
		pool, sums := make([]byte, distinct*pageSize), make([]uint16, pages)
		for i := range pool {
			pool[i] = byte(rand.Uint32())
		}
		for i, level := range levels {
			b.Runners = append(b.Runners, trial.Runner{
				Name: b.contenders[i].name,
				Load: func(context.Context) (cost trial.Cost, _ error) {
					for block := range sums {
						sums[block] = checksum.Page(pool[block%distinct*pageSize:][:pageSize], uint32(block), level)
					}
					cost.Counters.BytesChecksummed = int64(pages) * pageSize
					return cost, nil
				},
				Rows: func(context.Context) (trial.Digest, error) {
					return trial.DigestOf(func(w io.Writer) error {
						for block, sum := range sums {
							fmt.Fprintln(w, block, sum)
						}
						return nil
					})
				},
			})
		}
		return nil
	}}
}
