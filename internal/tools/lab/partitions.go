package lab

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tamsim/tamsim/internal/tools/lab/workload"
)

// sweepPartitions loads one file into more and more partitions. Partitioned by its
// ascending column, it fills one after another; by its random one, all at once.
func sweepPartitions(s *session) (plans []plan) {
	file := s.data(workload.Spread(), workload.CSV)
	for _, st := range []statement{copyIn, insertSelect} {
		for _, key := range []struct {
			order, column string
			values        int
		}{{"clustered", "a", file.rows + 1}, {"interleaved", "b", workload.SpreadValues}} {
			p := plan{
				part: strings.TrimSuffix(string(st), "-from") + "-" + key.order, axis: "partitions",
				contenders: listed("flushes"), onSweep: multiply,
				duels:   [][2]string{{"each", "shared"}, {"tuned/each", "tuned/shared"}},
				explain: []string{"WAL records", "WAL bytes", "rows per flush", "most bytes buffered", "partitions opened", "pages extended"},
			}
			for _, count := range []int{1, 4, 16, 32, 64, 256, 1024} {
				d := file.named(strconv.Itoa(count))
				d.about += ", " + key.order
				d.target = inRanges(key.column, key.values, count)
				p.cases = append(p.cases, st.on(d))
			}
			plans = append(plans, p)
		}
	}
	return plans
}

// inRanges returns the end of the target's CREATE TABLE, and then the statements that share
// so many values of a column, from 0 on, evenly among so many partitions.
func inRanges(column string, values, partitions int) string {
	var text strings.Builder
	fmt.Fprintf(&text, " PARTITION BY RANGE (%s)", column)
	width := (values + partitions - 1) / partitions
	for i := range partitions {
		fmt.Fprintf(&text, "; CREATE TABLE target_%d PARTITION OF target FOR VALUES FROM (%d) TO (%d)", i, i*width, (i+1)*width)
	}
	return text.String()
}
