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
			summing("plain", "the page checksum in plain Go", simd.Off),
			summing("simd", "the same with this machine's kernel, which is "+best.String(), best),
		},
		cases: []benchCase{{name: "pages", about: "each the checksum of an 8 kB page", rows: s.scaled(250_000)}},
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

// summing sums pages that stay in cache, as those that a load has just filled do.
func summing(name, about string, level simd.Level) contender {
	const pageSize, distinct = 8192, 32
	return contender{name: name, about: about, open: func(_ context.Context, _ *bench, c benchCase) (trial.Runner, error) {
		pool, sums := make([]byte, distinct*pageSize), make([]uint16, c.rows)
		_, err := rand.NewChaCha8([32]byte{}).Read(pool)
		return trial.Runner{
			Load: func(context.Context) (cost trial.Cost, _ error) {
				for block := range sums {
					sums[block] = checksum.Page(pool[block%distinct*pageSize:][:pageSize], uint32(block), level)
				}
				cost.Counters.BytesChecksummed = int64(c.rows) * pageSize
				return cost, nil
			},
			Rows: func(context.Context) (trial.Digest, error) {
				return trial.DigestOf(func(w io.Writer) error {
					_, err := fmt.Fprintln(w, sums)
					return err
				})
			},
		}, err
	}}
}
