package lab

import "github.com/tamsim/tamsim/internal/tools/lab/report"

// Everything in this file was measured on PostgreSQL, on other machines. It is
// shown beside our results, and never used to compute them.

const (
	multiInsertThread = `the pgsql-hackers thread "Introduce new multi insert Table AM"`
	simdThread        = `the pgsql-hackers thread "Speed up COPY FROM text/CSV parsing using SIMD"`

	multiInsertNote = multiInsertThread + " reports 1.5x for v25, and 10% more with a tuplestore. " +
		"Its test SQL is unconfirmed, and so is v25's lack of a byte limit."
	columnsNote = "a tester in " + multiInsertThread + " found multi-insert 2.5x faster with 1 column " +
		"but 2.7x slower with 32, and cured that with a tuplestore. The test's SQL is unconfirmed."
	concurrentNote = multiInsertThread + " reports 3-4% more transactions a second with a tuplestore than " +
		"without, on v22 under pgbench -c 10 -j 4. The test's SQL is unconfirmed."
	checksumNote = "in the profiles of " + multiInsertThread + ", pg_checksum_block has 12.3% of the samples " +
		"without the patch and 8.9% with it."
)

// The caveats on our own figures.
const (
	coresCaveat = "tamsim spreads a load over the cores, and the server mostly uses one: compare the CPU times too."
)

// timeSaved is a table from the SIMD thread: for each machine and each case,
// the percentage of time that a patch saved.
type timeSaved [4][4]float64

func simdFigures(patches map[string]timeSaved, caveat string) published {
	machines := [4]string{"x86 laptop", "EC2 t2 (x86)", "EC2 t4g (Arm)", "Raspberry Pi 5"}
	cases := [4]string{"long-clean/text", "long-special/text", "long-clean/csv", "long-special/csv"}
	p := published{figures: map[[2]string][]report.Figure{}, notes: []string{
		"the figures marked theirs are not from this run. They are speed-ups of patched PostgreSQL on four machines, worked out from the time saved in " +
			simdThread + ". " + caveat,
	}}
	for patch, table := range patches {
		for m, row := range table {
			for c, saved := range row {
				key := [2]string{cases[c], patch}
				p.figures[key] = append(p.figures[key], report.Figure{Source: machines[m], Speedup: 100 / (100 - saved)})
			}
		}
	}
	return p
}

func copyFromFigures() published {
	return simdFigures(map[string]timeSaved{
		"v3":   {{24.7, 8.8, 36.6, 16.4}, {15.2, -0.6, 28.0, 5.3}, {19.7, -9.9, 35.5, -0.8}, {19.3, -0.9, 34.7, -0.7}},
		"v4.2": {{25.7, -9.4, 37.1, -9.5}, {15.5, -10.5, 28.3, -3.5}, {20.0, -2.6, 35.3, -5.3}, {19.6, -2.3, 34.8, -3.8}},
	}, "The tester doubted the x86 gains on special data, and v3's thresholds are unconfirmed.")
}

func copyToFigures() published {
	return simdFigures(map[string]timeSaved{
		"v4": {{27.9, -7.3, 61.0, -4.0}, {47.0, -1.1, 50.7, 0.2}, {51.4, 12.0, 59.3, 12.3}, {37.3, 14.8, 44.7, 13.8}},
	}, "The laptop's own times for special CSV imply 0.91x, not 0.96x, and v4's exact loop is unconfirmed.")
}
