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
	for _, way := range []struct {
		statement
		name string
	}{{copyIn, "copy"}, {insertSelect, "insert"}} {
		for _, key := range []struct {
			order, column string
			values        int
		}{{"clustered", "a", file.rows + 1}, {"interleaved", "b", workload.SpreadValues}} {
			p := plan{
				part: way.name + "-" + key.order, axis: "partitions", contenders: flushPolicies(), onSweep: multiply,
				duels:   [][2]string{{"each", "shared"}, {"tuned/each", "tuned/shared"}},
				explain: []string{"WAL records", "WAL bytes", "rows per flush", "most bytes buffered", "partitions opened", "pages extended"},
			}
			for _, count := range []int{1, 4, 16, 32, 64, 256, 1024} {
				d := file.named(strconv.Itoa(count))
				d.about += ", " + key.order
				d.target = inRanges(key.column, key.values, count)
				p.cases = append(p.cases, way.on(d))
			}
			plans = append(plans, p)
		}
	}
	return plans
}

// flushPolicies gives single insert no bulk state, whose stride would carry over
// and add 64 pages to every partition.
func flushPolicies() []contender {
	policy := func(name, about, design, flush string) contender {
		return contender{name: name, about: about, settings: set("design", design, "partition_flush", flush)}
	}
	return []contender{
		{name: "single", about: "a row at a time, as PostgreSQL 18's INSERT", settings: set("design", "pg18", "insert_method", "single", "bulk_state", "off")},
		policy("shared", "formed, with one count for all buffers, as its COPY", "formed", "shared"),
		policy("each", "formed, with a count for each buffer, as proposed", "formed", "each"),
		policy("tuned/shared", "shared, with every shortcut", "tuned", "shared"),
		policy("tuned/each", "each, with every shortcut", "tuned", "each"),
	}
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
